package audience

import (
	"testing"
	"time"

	"daybreak.email/daybreak/internal/render"
	"daybreak.email/daybreak/internal/source/database"
)

// wantInRowAndItem runs actions on a table's row with the id 1, first as a reader and then as an item.
func (f fixture) wantInRowAndItem(table string, cases map[string]string) {
	f.Helper()
	db := f.open("SELECT " + table + ".*, " + others + " FROM " + table)
	query := "SELECT * FROM " + table + " WHERE id IN (:ids)"
	rows, err := db.Rows(f.Context(), when, "itemQuery", query, []string{"1"}, "id", false)
	f.ok(err)
	in := render.Input{
		User: f.read(db, "1")[0].Fields, Items: []string{rows[0].JSON},
		Date: when.TargetAt.In(time.FixedZone("", -8*3600)),
	}
	for actions, want := range cases {
		for _, row := range []string{".User", "index .Items 0"} {
			line, err := render.JSON("body", "[{{ with "+row+" }}"+actions+"{{ end }}]")
			f.ok(err)
			got, err := line.Execute(in)
			f.ok(err)
			f.equal(row+": "+actions, got, "["+want+"]")
		}
	}
}

func TestAColumnIsTheSameInARowAndInAnItem(t *testing.T) {
	onEach(t, func(f fixture) {
		json := f.pick("jsonb", "json", "json")
		f.table("alike", "id int, unread decimal(9,2), km decimal(9,2), goal decimal(9,2), code text, born date, "+
			"starts "+f.pick("timestamptz", "datetime", "datetime")+", no_tags "+json+", prefs "+json+", word "+json,
			`VALUES (1, 0, 9.50, 12.00, '007', '2027-01-06', '2027-01-06 03:00:00', '[]', '{"tags": ["a", "b"]}', `+
				`'"hi"')`)
		f.wantInRowAndItem("alike", map[string]string{
			`{{ not .unread }},{{ ge .km .goal }},{{ eq .km 9.5 }},{{ eq .code "7" }}`: `true,false,true,false`,
			`{{ .km }},{{ .code }},{{ .prefs }},{{ .born }},{{ .starts }}`: f.pick("9.50", "9.50", "9.5") +
				`,"007",{"tags":["a","b"]},"2027-01-06","2027-01-06T03:00:00Z"`,
			`{{ not .no_tags }},{{ len .prefs.tags }},"{{ range .prefs.tags }}{{ . }}{{ end }}"`: `true,2,"ab"`,

			`{{ (fromJSON .prefs).tags }},{{ fromJSON .no_tags }},{{ fromJSON .word }}`: `["a","b"],[],"hi"`,

			`{{ date "Mon 2" .born }},{{ date "Mon 15:04" .starts }},{{ .born.Year }}`: `"Wed 6","Tue 19:00",2027`,

			`{{ .born.AddDate 0 0 1 | date "2" }},{{ .born.UTC | date "2" }},{{ lt .born $.Date }}`: `"7","6",true`,
		})
	})
}

func TestMySQLZeroDatesAreNeverAnotherMonth(t *testing.T) {
	f := newFixture(t, database.MySQL)
	f.table("zeros", "id int, no_day date, no_month datetime, never datetime", "")
	f.exec("SET @mode = @@sql_mode, sql_mode = ''; " +
		"INSERT INTO zeros VALUES (1, '2027-06-00', '2027-00-00 00:00:00', '0000-00-00 00:00:00'); SET sql_mode " +
		"= @mode")
	f.wantInRowAndItem("zeros", map[string]string{
		`{{ date "January 2006" .no_day }},{{ date "2 January" .no_day }}`: `"June 2027",""`,
		`"{{ .no_day.Month }}{{ .no_day.Day }}"`:                           `"June"`,
		`{{ date "2006" .no_month }},{{ date "January" .no_month }}`:       `"2027",""`,
		`{{ .no_month.Format "January" }}`:                                 `null`,
		`{{ .never }},{{ date "2006" .never }}`:                            `null,""`,
	})
}
