package sample

import (
	"context"
	"time"
)

// Queries over the seeded tables. Each runs on all three databases.
const (
	// AudienceQuery reads the table that Audience.Seed fills.
	AudienceQuery = `SELECT id, email, name, time_zone, unsubscribe_token, last_active_at, unsubscribed, suspended ` +
		`FROM users`
	// ItemQuery is an itemQuery over the table that SeedPosts fills.
	ItemQuery = `SELECT id, author, url, title, summary, topic, minutes, image FROM posts WHERE id IN (:ids)`
	// TopPostsQuery is a recommender.sql that gives everyone the items 1 to 10.
	TopPostsQuery = `SELECT id, author, url, title, summary, topic, minutes, image FROM posts ORDER BY id LIMIT 10`
	// RecommendationsQuery is a recommender.sql that gives reader n the items ItemIDs(n).
	// It needs both SeedPosts and Audience.SeedRecommendations.
	RecommendationsQuery = `SELECT r.user_id, p.id, p.author, p.url, p.title, p.summary, p.topic, p.minutes, p.image
FROM recommendations r JOIN posts p ON p.id = r.post_id
WHERE r.user_id IN (:ids) ORDER BY r.user_id, r.place`
)

// Seed creates and fills the table users, in the database at a URL of the kind
// that a campaign takes. It never replaces a table that is already there.
func (a Audience) Seed(ctx context.Context, databaseURL string) error {
	now := a.Now
	if now.IsZero() {
		now = time.Now()
	}
	now = now.UTC().Truncate(time.Second)
	return seed(ctx, databaseURL, table{
		name: "users", key: "id",
		columns: []column{
			{"id", a.idType()}, {"email", "varchar(254)"}, {"name", "varchar(100)"}, {"time_zone", "varchar(64)"},
			{"unsubscribe_token", "varchar(64)"}, {"last_active_at", instantType}, {"unsubscribed", "boolean"}, {
				"suspended", "boolean",
			},
		},
		rows: func(yield func([]any) bool) {
			for n := 1; n <= a.Size; n++ {
				r := a.Reader(n)
				idleHours := draw(n, "idle", 30*24)
				if r.Inactive {
					idleHours += 60 * 24
				}
				var name any
				if r.Name != "" {
					name = r.Name
				}
				lastActive := now.Add(-time.Duration(idleHours) * time.Hour)
				if !yield([]any{
					a.idValue(n), r.Email, name, r.Zone, r.UnsubscribeToken, lastActive, r.Unsubscribed, r.Suspended,
				}) {
					return
				}
			}
		},
	})
}

// SeedPosts creates the table posts and fills it with the catalogue.
func SeedPosts(ctx context.Context, databaseURL string) error {
	return seed(ctx, databaseURL, table{
		name: "posts", key: "id",
		columns: []column{
			{"id", integerType}, {"author", "text"}, {"url", "text"}, {"title", "text"},
			{"summary", "text"}, {"topic", "text"}, {"minutes", "integer"}, {"image", "text"},
		},
		rows: func(yield func([]any) bool) {
			for id := 1; id <= CatalogueSize; id++ {
				item := ItemByID(id)
				if !yield([]any{
					id, item.Author, item.URL, item.Title, item.Summary, item.Topic, item.Minutes, item.Image,
				}) {
					return
				}
			}
		},
	})
}

// SeedRecommendations creates the table recommendations, with each eligible reader's ItemIDs.
func (a Audience) SeedRecommendations(ctx context.Context, databaseURL string) error {
	return seed(ctx, databaseURL, table{
		name: "recommendations", key: "user_id, place",
		columns: []column{{"user_id", a.idType()}, {"place", "integer"}, {"post_id", integerType}},
		rows: func(yield func([]any) bool) {
			for n := 1; n <= a.Size; n++ {
				if !a.Eligible(n) {
					continue
				}
				reader := a.idValue(n)
				for place, id := range ItemIDs(n) {
					if !yield([]any{reader, place + 1, id}) {
						return
					}
				}
			}
		},
	})
}

func (a Audience) idType() string {
	if a.UUIDs {
		return uuidType
	}
	return integerType
}

func (a Audience) idValue(n int) any {
	if a.UUIDs {
		return a.ID(n)
	}
	return n
}
