package audience

import (
	"fmt"
	"strings"
	"testing"

	"daybreak.email/daybreak/internal/model/sqltext"
	"daybreak.email/daybreak/internal/source/database"
)

func TestAdvice(t *testing.T) {
	onEach(t, func(f fixture) {
		const readers = smallAudience + 1000
		f.table("people",
			"id "+f.pick("bigint", "bigint",
				"integer")+" PRIMARY KEY, number int, plan_id int, time_zone varchar(20), uid varchar(40) UNIQUE",
			"SELECT n, n, n % 3, concat('zone', n % 50), concat('u', n) FROM "+f.series(readers))
		f.table("visits", "user_id bigint, day int", "SELECT id, 1 FROM people")
		f.table("plans", "id int, name text", "VALUES (0, 'free'), (1, 'paid'), (2, 'team')")
		f.exec("CREATE INDEX visits_user ON visits (user_id, day)")
		analyze := func() {
			f.exec("%s", f.pick("ANALYZE people, visits, plans", "ANALYZE TABLE people, visits, plans", "ANALYZE"))
		}
		analyze()

		const grouped = "people.id, v.last, %s FROM people LEFT JOIN (SELECT user_id, max(day) AS last FROM visits " +
			"GROUP BY user_id) v ON v.user_id = people.id"
		for query, cause := range map[string]string{
			"id, %s FROM people":                                                                                    "",
			"uid AS id, %s FROM people":                                                                             "",
			"id, %s FROM people WHERE number > 0 ORDER BY uid":                                                      "",
			"people.id, name, %s FROM people JOIN plans ON plans.id = plan_id":                                      "",
			"id, (SELECT name FROM plans WHERE plans.id = plan_id) AS plan, %s FROM people":                         "",
			"id, (SELECT max(day) FROM visits WHERE user_id = people.id) AS last, %s FROM people":                   "",
			"id, %s FROM people WHERE EXISTS (SELECT 1 FROM visits WHERE user_id = people.id)":                      "",
			"id, (SELECT day FROM visits WHERE user_id = people.id ORDER BY day DESC LIMIT 1) AS d, %s FROM people": "",
			// Small.
			"CAST(id AS char(20)) AS id, %s FROM people WHERE id < 1000": "",

			"CAST(id AS " + f.pick("text", "char", "text") + ") AS id, %s FROM people": "id is cast",
			"id, %s FROM people ORDER BY id LIMIT 1000000":                             "LIMIT",
			"id, row_number() OVER (ORDER BY number) AS place, %s FROM people":         "window function",
			"number AS id, %s FROM people":                                             "no index",
			grouped:                                                                    "grouped subquery",
		} {
			advice := strings.Join(f.census(f.open("SELECT "+fmt.Sprintf(query, others)), 1).Advice, "\n")
			if (advice == "") != (cause == "") || !strings.Contains(advice, cause) {
				f.Errorf("%s:\ngot %q, want %q", query, advice, cause)
			}
		}

		db := f.open(
			"SELECT id, time_zone, 'a@example.com' AS email, false AS unsubscribed, false AS suspended FROM people")
		census := f.census(db, 1)
		f.equal("a modest audience", census.Advice, "[]")
		v := db.current.Load()
		f.equal("an audience in few zones", v.adviseIndex(f.Context(), when, readers, census.Counts[:manyZones-1]),
			"[]")
		f.equal("an audience in many zones", v.adviseIndex(f.Context(), when, readers, census.Counts),
			"["+OptionalIndex+"]")
		f.exec("CREATE INDEX people_zone_id ON people (time_zone, id)")
		analyze()
		f.census(db, 1) // SQLite's EXPLAIN sees a new index only after a query has.
		f.equal("with the index", v.adviseIndex(f.Context(), when, readers, census.Counts), "[]")
	})
}

func TestLikelyCause(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT id::text, email FROM users":                                       "cast",
		"SELECT u.id::text AS id FROM users u":                                    "cast",
		"SELECT BIN_TO_UUID(id) id, email FROM users":                             "cast",
		"SELECT id, 'GROUP BY' /* LIMIT 5 */, (SELECT 1 LIMIT 1) AS x FROM users": "no index",
		"SELECT id, a IS DISTINCT FROM b AS suspended FROM users LIMIT 100":       "LIMIT",
		"SELECT DISTINCT id, email FROM users":                                    "grouped",
	} {
		statement, err := sqltext.Parse(database.Postgres, "", query)
		if err != nil {
			t.Fatal(err)
		}
		if got := (&view{query: statement}).likelyCause(); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}
