package audience

import (
	"strings"
	"testing"
	"time"

	"daybreak.email/daybreak/internal/model/sqltext"
	"daybreak.email/daybreak/internal/source/database"
)

func TestQueriesAsPeopleTypeThem(t *testing.T) {
	onEach(t, func(f fixture) {
		f.table("typed", "id int PRIMARY KEY", "VALUES (1), (2)")
		const text = "a :b ? $1 ; -- /* it's"
		const quoted = "'a :b ? $1 ; -- /* it''s'"
		for _, query := range []string{
			"\uFEFF-- who's :here?\r\nSELECT id, " + quoted + " AS note,\r\n" + others + "\r\nFROM typed; -- done\r\n",
			"/* :x ; */ WITH people AS (SELECT id FROM typed) SELECT id, " + quoted + " AS note, " + others +
				" FROM people ORDER BY id DESC -- no newline",
			"SELECT ID, " + quoted + " AS NOTE, " + strings.ToUpper(others) + " FROM typed ;;",
			`SELECT id AS "Id", ` + quoted + ` AS "NOTE", 1 AS "odd :name?", ` + others + " FROM typed",
			"SELECT id, " + quoted + " AS note, " + others +
				" FROM typed WHERE id = 1 UNION ALL SELECT 2, '', 'b', 'UTC', false, false",
			f.pick(
				"SELECT id::int, $x$"+text+"$x$ AS note, E'\\':y' AS e, (ARRAY[1])[1:id] AS a, '{}'::jsonb ? 'k' AS "+
					"j, /* /* :z */ */ "+others+" FROM typed",
				"SELECT `id`, 'a :b ? $1 ; -- /* it\\'s' AS note, 1--1 AS `:two`, # :z\n"+others+" FROM typed",
				"SELECT [id], "+quoted+" AS `note`, 1 AS [:one], "+others+" FROM typed"),
		} {
			db := f.open(query)
			f.equal(query, []any{
				f.selected(db, Range{}, utc, 10), f.census(db, 2).Bounds, db.Dated(), f.read(db, "1")[0].Fields["note"],
			}, "[[1 2] [2] false "+text+"]")
		}
	})
}

func TestCadenceParametersNeedNoCasts(t *testing.T) {
	onEach(t, func(f fixture) {
		f.table("cadence", "id int, weekday int, last_on date, last_digest_at timestamp",
			"VALUES (1, 2, '2027-01-11', '2027-01-05 13:00:00'), (2, 3, '2027-01-12', '2027-01-05 12:59:59')")
		for due, want := range map[string]string{
			"last_digest_at < " + f.pick(":target_at - interval '7 days'", ":target_at - INTERVAL 7 DAY",
				"datetime(:target_at, '-7 days')"): "[2]",
			"weekday = " + f.pick("extract(dow from :local_date)", "dayofweek(:local_date) - 1",
				"CAST(strftime('%w', :local_date) AS INTEGER)"): "[1]",
			"last_on < :local_date AND :LOCAL_DATE > last_on AND last_digest_at < :target_at": "[1]",
			"last_on = " + f.pick(":local_date::date - 1", ":local_date - INTERVAL 1 DAY",
				"date(:local_date, '-1 day')"): "[1]",
		} {
			db := f.open("SELECT id, " + due + " AS due, " + others + " FROM cadence")
			f.equal(due, []any{
				db.Dated(), f.selected(db, Range{}, utc,
					10), f.census(db, 1).Counts[0].Filtered, f.read(db, "1")[0].Skip,
			}, "[true "+want+" map[notDue:1] ]")
		}

		// The instant counts, not the zone that it is given in.
		local := when
		local.TargetAt = when.TargetAt.In(time.FixedZone("", -5*3600))
		ids, err := f.open("SELECT 1 AS id, :target_at = '2027-01-12 13:00:00' AS due, "+others).Sample(f.Context(),
			local, 1)
		f.ok(err)
		f.equal("in another zone", ids, "[1]")
	})
}

func TestABadQueryIsAFaultWithItsFix(t *testing.T) {
	onEach(t, func(f fixture) {
		const seen = "current_timestamp AS last_active_at, "
		cases := map[string][]string{
			"SELECT 1 AS id, " + seen + strings.TrimSuffix(others, ", false AS suspended"): {
				"no column suspended", "`false AS suspended` is fine",
			},
			"SELECT 1 AS id, " + others: {
				"no column last_active_at", "activeWithinDays",
			},
			"SELECT 1 AS ident": {
				"no column id", "no column email", "no column unsubscribed",
			},
			"SELECT 1 AS id, 2 AS id, " + seen + others:          {"uplicate column", "id"},
			"SELECT 1 AS id, " + seen + others + " FROM nowhere": {"nowhere"},
			"SELECT 1 AS id, " + seen + others + " WHERE":        {"syntax"},
			"SELECT 1 AS id, " + seen + others + " WHERE :today IS NULL": {
				":today", ":local_date, :target_at",
			},
			"SELECT 1 AS id, " + seen + others + " WHERE :_ids IS NULL": {":_ids"},
			"SELECT 1 AS id, " + seen + others + "; SELECT 2":           {"more than one statement"},
			"SELECT 1 AS id,\n 'open":                                   {"quote", "line 2"},
			"SELECT 1.5 AS id, " + seen + others: {
				"returns id as", "an integer, a UUID or text",
			},
			"SELECT " + f.pick("$1", "?", "?") + " AS id, " + seen + others:             {"named"},
			"SELECT " + f.pick(`"oops"`, "oops", `"oops"`) + " AS id, " + seen + others: {"oops"},
			"-- nothing": {"one SELECT"},
		}
		if f.dialect != database.SQLite {
			cases["SELECT 1 AS id, 5 AS last_active_at, "+others] = []string{"returns last_active_at as", "a timestamp"}
			cases["SELECT 1 AS id, "+seen+strings.Replace(others, "false", "current_date", 1)] = []string{
				"returns unsubscribed as date", "IS NOT NULL",
			}
		}
		for query, words := range cases {
			_, err := f.openAt(f.URL, query, 45).Census(f.Context(), when, 1)
			f.fault(err, database.QueryInvalid, append(words, "spec.audience.query")...)
		}
	})
}

func TestNoQueryWrites(t *testing.T) {
	onEach(t, func(f fixture) {
		f.table("precious", "id int", "VALUES (1)")
		queries := []string{
			"DELETE FROM precious",
			"SELECT 1; DELETE FROM precious",
			"SELECT * INTO elsewhere FROM precious",
			"SET SESSION TRANSACTION READ WRITE",
			f.pick("WITH gone AS (DELETE FROM precious RETURNING id) SELECT id FROM gone",
				"WITH x AS (SELECT 1) DELETE FROM precious", "WITH x AS (SELECT 1) DELETE FROM precious RETURNING id"),
		}
		if f.dialect != database.SQLite {
			f.exec("CREATE FUNCTION wipe() RETURNS int %s",
				f.pick("LANGUAGE sql AS 'DELETE FROM precious; SELECT 1'",
					"DETERMINISTIC BEGIN DELETE FROM precious; RETURN 1; END", ""))
			defer f.exec("DROP FUNCTION wipe")
			queries = append(queries, "SELECT wipe() AS id, "+others)
		}
		db := f.open("SELECT 1 AS id, " + others)
		for _, query := range queries {
			_, err := f.open(query).Census(f.Context(), when, 1)
			f.fault(err, database.QueryInvalid)
			_, err = db.Rows(f.Context(), when, "spec.recommender.sql.query", query, nil, "", false)
			f.fault(err, database.QueryInvalid)
		}

		// The database itself refuses, even what this package's own checks never let through.
		conn, err := db.pool.Conn()
		f.ok(err)
		statement, err := sqltext.Parse(f.dialect, "field", "DELETE FROM precious")
		f.ok(err)
		_, err = conn.Query(f.Context(), database.Query{Statement: statement, Timeout: time.Minute}, nil)
		f.fault(err, database.QueryInvalid, "read-only")

		f.equal("rows left", f.selected(f.open("SELECT id, "+others+" FROM precious"), Range{}, utc, 10), "[1]")
	})
}

func TestUsesIDs(t *testing.T) {
	for query, want := range map[string]bool{
		"SELECT 1 WHERE id IN (:ids)":               true,
		"SELECT 'it\\'s' WHERE id IN (:ids)":        true,
		"SELECT 1 # it's\nWHERE id IN (:ids)":       true,
		"SELECT ':ids', x::ids, :idsx -- IN (:ids)": false,
	} {
		if sqltext.Mentions(query, "ids") != want {
			t.Errorf("whether %q has :ids is %v", query, !want)
		}
	}
}
