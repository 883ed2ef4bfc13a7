package audience

import "testing"

func TestTheMostRecentlyActiveAreSelectedFirst(t *testing.T) {
	onEach(t, func(f fixture) {
		f.table("recent", "id integer, seen date",
			"VALUES (1, NULL), (2, '2027-01-05'), (3, '2027-01-05'), (4, '2027-01-05'), (5, '2027-01-09')")
		first := func(db *DB, n int64) []string {
			cutoff, err := db.Cutoff(f.Context(), when, utc, n)
			f.ok(err)
			return f.selected(db, Range{Cutoff: cutoff}, utc, 2)
		}
		query := "SELECT id, seen AS last_active_at, " + others + " FROM recent"
		f.equal("a tie", first(f.openAt(f.URL, query, 45), 3), "[2 3 5]")
		f.equal("NULL is last", first(f.open(query), 4), "[2 3 4 5]")
		f.equal("too few", first(f.open(query), 9), "[1 2 3 4 5]")
		f.equal("no column", first(f.open("SELECT id, "+others+" FROM recent"), 2), "[1 2]")

		cutoff, err := f.open(query).Cutoff(f.Context(), when, utc, 3)
		f.ok(err)
		for id, want := range map[string]string{"3": "true", "4": "false"} {
			within, err := f.open(query).Within(f.Context(), when, cutoff, id)
			f.ok(err)
			f.equal("reader "+id, within, want)
		}
	})
}

func TestAddressesThatDifferOnlyInCaseAreCounted(t *testing.T) {
	onEach(t, func(f fixture) {
		f.table("namesakes", "id integer, email varchar(40)", `VALUES (1, 'a@example.com'), (2, 'A@Example.com'),
			(3, 'b@example.com'), (4, 'b@example.com '), (5, 'e@example.com'), (6, 'é@example.com'), (7, ''), (8, '')`)
		db := f.open("SELECT id, email, 'UTC' AS time_zone, false AS unsubscribed, false AS suspended FROM namesakes")
		addresses, example, err := db.SharedAddresses(f.Context(), when)
		f.ok(err)
		f.equal("shared", []any{addresses, example}, "[2 [1 2]]")
	})
}
