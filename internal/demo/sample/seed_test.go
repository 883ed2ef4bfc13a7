package sample

import (
	"database/sql"
	"errors"
	"testing"
	"time"

	"daybreak.email/daybreak/test/rig/testenv"
)

func TestSeed(t *testing.T) {
	for name, start := range map[string]func(testing.TB) *testenv.Database{
		"PostgreSQL": testenv.Postgres, "MySQL": testenv.MySQL, "SQLite": testenv.SQLite,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			database := start(t)
			database.DB.SetMaxIdleConns(0) // A prepared statement would outlive its table.
			for _, a := range []Audience{{Size: 1003}, {Size: 1003, UUIDs: true}} {
				if err := errors.Join(a.Seed(t.Context(), database.URL),
					a.SeedRecommendations(t.Context(), database.URL)); err != nil {
					t.Fatal(err)
				}
				if a.Seed(t.Context(), database.URL) == nil {
					t.Error("an existing table was seeded again")
				}
				checkUsers(t, database.DB, a)
				if got := count(t, database.DB,
					"recommendations r JOIN users u ON u.id = r.user_id"); got != a.CountEligible()*ItemsPerReader {
					t.Errorf("%d recommendations", got)
				}
				if _, err := database.DB.Exec("DROP TABLE users; DROP TABLE recommendations"); err != nil {
					t.Fatal(err)
				}
			}
			if err := SeedPosts(t.Context(), database.URL); err != nil || count(t, database.DB,
				"posts") != CatalogueSize {
				t.Errorf("the catalogue is not all there: %v", err)
			}
		})
	}
}

func count(t *testing.T, db *sql.DB, from string) (n int) {
	if err := db.QueryRow("SELECT count(*) FROM " + from).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}

func checkUsers(t *testing.T, db *sql.DB, a Audience) {
	rows, err := db.Query(AudienceQuery)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	seen := 0
	for ; rows.Next(); seen++ {
		var got Reader
		var name sql.NullString
		var lastActive time.Time
		if err := rows.Scan(&got.ID, &got.Email, &name, &got.Zone, &got.UnsubscribeToken, &lastActive,
			&got.Unsubscribed, &got.Suspended); err != nil {
			t.Fatal(err)
		}
		got.Name, got.Inactive = name.String, time.Since(lastActive) > 45*24*time.Hour
		if want := a.Reader(Number(got.ID)); got != want || name.Valid != (want.Name != "") {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
	if rows.Err() != nil || seen != a.Size {
		t.Errorf("read %d readers: %v", seen, rows.Err())
	}
}
