package database

import (
	"fmt"
	"testing"
	"time"

	"daybreak.email/daybreak/internal/model/sqltext"
)

// What needs a server is in the conformance suite of package audience.

func TestBindKeepsValuesOutOfTheSQL(t *testing.T) {
	params := Params{"day": Date("2027-01-12"), "name": "'; --", "ids": List{int64(1), `a"\`}}
	const sql = "SELECT :day, :name, ':name', :day, :name WHERE id not in ( :ids ) -- :gone"
	for dialect, want := range map[Dialect]string{
		Postgres: `SELECT $1, $2, ':name', $1, $3 WHERE id  <> ALL($4 )  [2027-01-12 '; -- '; -- [1 a"\]]`,
		SQLite: `SELECT ?, ?, ':name', ?, ? WHERE id not in ( SELECT iif(type = 'array', unhex(value ->> 0), value) ` +
			`FROM json_each(?) )  ` +
			`[2027-01-12 '; -- 2027-01-12 '; -- [1,"a\"\\"]]`,
	} {
		s, err := sqltext.Parse(dialect, "field", sql)
		if err != nil {
			t.Fatal(err)
		}
		if b, err := bind(s, "field", params); err != nil || b.sql+fmt.Sprint(b.args) != want {
			t.Errorf("%s:\n got %s%v, %v\nwant %s", dialect, b.sql, b.args, err, want)
		}
	}
}

func TestMentionsSeesThroughEachDialectsComments(t *testing.T) {
	for sql, want := range map[string]bool{
		"SELECT id # the reader's picks\nFROM p WHERE uid IN (:ids) # that aren't read": true,
		"SELECT id FROM p # not :ids":                                      false,
		"SELECT a # 1, b #>> '{c}' FROM p WHERE uid IN (:ids) -- isn't it": true,
	} {
		if got := sqltext.Mentions(sql, "ids"); got != want {
			t.Errorf("%q gives %t", sql, got)
		}
	}
}

func TestMySQLListsHaveFewLengths(t *testing.T) {
	lengths := map[int]bool{}
	for n := 1; n <= 8192; n += 1 + n/100 {
		var b bound
		if b.addMySQL(make(List, n)); len(b.args) < n || len(b.args) > n*5/4+16 {
			t.Fatalf("%d values became %d", n, len(b.args))
		}
		lengths[len(b.args)] = true
	}
	if len(lengths) > maxPrepared*2/3 {
		t.Errorf("%d lengths", len(lengths))
	}
}

func TestTimeLimitKeepsOtherHints(t *testing.T) {
	for sql, want := range map[string]string{
		"\n select 1":              "SELECT /*+ MAX_EXECUTION_TIME(2000) */ 1",
		"SELECT /*+ NO_ICP(t) */1": "SELECT /*+ MAX_EXECUTION_TIME(2000)  NO_ICP(t) */1",
		"EXPLAIN SELECT 1":         "EXPLAIN SELECT 1",
	} {
		if got := withTimeLimit(sql, 2*time.Second); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// Whatever Parse accepts has lost its comments and semicolons, so the SQL that is put after it stays SQL.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"SELECT 1 -- x", "SELECT $a$ :b $a$, E'\\'', :c;", "/* /* */ */ a[1:b] #", "`:a` [:b] \"\\\"\" --", "/*/", "$$",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		for _, dialect := range []Dialect{Postgres, MySQL, SQLite} {
			s, err := sqltext.Parse(dialect, "field", sql)
			if err != nil {
				continue
			}
			if len(s.Text) != len(s.Names)+1 {
				t.Fatalf("%s: %d pieces around %d parameters", dialect, len(s.Text), len(s.Names))
			}
			again, err := sqltext.Parse(dialect, "field", "("+s.Text[len(s.Names)]+") :after")
			if err != nil || !again.Uses("after") {
				t.Fatalf("%s: %q swallows what follows it: %v", dialect, s.Text, err)
			}
		}
	})
}
