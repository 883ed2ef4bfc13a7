package day_test

import (
	"strings"
	"testing"
	"time"

	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/test/rig"
)

// withColumn adds a column to the audience query.
func withColumn(column string) func(*spec) {
	return func(s *spec) {
		s.Audience.Query = strings.Replace(sample.AudienceQuery, " FROM", ", "+column+" FROM", 1)
	}
}

// runBetween runs the campaign between two times, and lets the rest pass with everything stopped.
func runBetween(r *rig.Rig, from, to string) {
	r.Until(from)
	r.Start()
	r.Until(to)
	r.Stop()
}

func TestSendHourOverridesTheTarget(t *testing.T) {
	rig.Run(t, "2027-01-11 22:30", func(r *rig.Rig) {
		r.Poll = 5 * time.Minute
		r.Add(6, "UTC")
		r.Exec(`UPDATE users SET send_hour = CASE id WHEN 1 THEN 5 WHEN 2 THEN 5 WHEN 3 THEN 13 WHEN 4 THEN 24 WHEN ` +
			`5 THEN 5 END`)
		r.Edit(withColumn("send_hour"))
		r.Start()
		r.Until(today + " 05:01")
		r.Exec(`UPDATE users SET send_hour = 13 WHERE id = 2`) // Joins a cohort that is yet to be selected.
		r.Exec(`UPDATE users SET send_hour = 12 WHERE id = 5`) // Makes a new one.
		r.Until(today + " 13:01")

		for id, target := range map[int]string{1: "05:00", 2: "05:00", 3: "13:00", 4: "08:00", 5: "05:00", 6: "08:00"} {
			wantDigests(r, id, digest{today, today + " " + target})
		}
		wantAllOnTime(r, today, 6)
	})
}

func TestDueGivesEachReaderTheirOwnCadence(t *testing.T) {
	rig.Run(t, "2027-01-10 12:00", func(r *rig.Rig) {
		r.Poll = 5 * time.Minute
		// In Auckland the local date is not the one in UTC when the digest is due.
		daily, everyOther, mondays, never := r.Add(1, "Pacific/Auckland"), r.Add(1, "Pacific/Auckland"), r.Add(1,
			"Pacific/Auckland"), r.Add(1, "Pacific/Auckland")
		r.Exec(`UPDATE users SET every_days = CASE id WHEN 1 THEN 1 WHEN 2 THEN 2 WHEN 3 THEN 7 END`)
		r.Edit(withColumn(`CAST(julianday(:local_date) - julianday('2027-01-04') AS integer) % every_days = 0 AS due`))
		runBetween(r, "2027-01-10 12:30", "2027-01-10 19:01")
		runBetween(r, "2027-01-11 12:30", "2027-01-11 19:01")

		monday, tuesday := digest{"2027-01-11", "2027-01-10 19:00"}, digest{"2027-01-12", "2027-01-11 19:00"}
		wantDigests(r, daily, monday, tuesday)
		wantDigests(r, everyOther, tuesday)
		wantDigests(r, mondays, monday)
		wantDigests(r, never)
		for _, date := range []string{monday.date, tuesday.date} {
			wantAllOnTime(r, date, 2)
			if d := r.Day(date); d.Expected != 2 || d.Filtered["notDue"] != 1 || d.Filtered["dueIsNull"] != 1 {
				r.Errorf("%s: want 2 expected, 1 notDue and 1 dueIsNull; the status has %+v", date, d)
			}
		}
		if asks := r.Asks(); len(asks) != 4 {
			r.Errorf("the recommender was asked %v, want only about the 4 who were due", asks)
		}
	})
}

func TestTargetAtIsEachCohortsOwnTarget(t *testing.T) {
	rig.Run(t, today+" 00:30", func(r *rig.Rig) {
		r.Poll = 5 * time.Minute
		early, late := r.Add(1, "Europe/Berlin"), r.Add(1, "Atlantic/Azores")
		r.Edit(withColumn(`:target_at > '2027-01-12 08:30:00' AS due`))
		r.Start()
		r.Until(today + " 09:01")
		wantDigests(r, early)
		wantDigests(r, late, digest{today, today + " 09:00"})
		wantAllOnTime(r, today, 1)
	})
}
