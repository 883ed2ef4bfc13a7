package schedule

import (
	"archive/zip"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
)

var defaults = v1alpha1.Schedule{
	TargetHour: 8, LeadWindow: metav1.Duration{Duration: 6 * time.Hour},
	DeliveryWindow: metav1.Duration{Duration: time.Hour}, ExpireAfter: metav1.Duration{Duration: 4 * time.Hour},
}

func utc(text string) time.Time {
	t, err := time.Parse(time.DateTime[:len(text)], text)
	if err != nil {
		panic(err)
	}
	return t
}

func location(t testing.TB, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// everyZone returns the zones that Go itself ships.
func everyZone(t *testing.T) (zones []*time.Location) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.OpenReader(filepath.Join(strings.TrimSpace(string(root)), "lib", "time", "zoneinfo.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	for _, file := range archive.File {
		zones = append(zones, location(t, file.Name))
	}
	return zones
}

// The witness watches a zone's clock a quarter of an hour at a time, around each of its changes.
func TestAtAgreesWithTheClocksOfEveryZone(t *testing.T) {
	const step = 15 * time.Minute
	gaps := 0
	for _, zone := range everyZone(t) {
		for change := utc("2026-01-01"); !change.IsZero() &&
			change.Year() < 2030; _, change = change.In(zone).ZoneBounds() {
			shown := func(at time.Time) time.Time {
				_, offset := at.In(zone).Zone()
				return at.UTC().Add(time.Duration(offset) * time.Second)
			}
			next := shown(change.Add(-26 * time.Hour)) // The earliest reading that the clock has yet to show.
			for at := change.Add(-26 * time.Hour); at.Before(change.Add(26 * time.Hour)); at = at.Add(step) {
				for skipped := time.Duration(0); !next.After(shown(at)); next, skipped = next.Add(step), skipped+step {
					want := at
					if next.Before(shown(at)) {
						want, gaps = at.Add(skipped), gaps+1
					}
					if got := DateOf(next).At(next.Hour(), next.Minute(), zone); !got.Equal(want) {
						t.Fatalf("%s in %s is %s, want %s", next.Format(time.DateTime), zone, got.UTC(), want.UTC())
					}
				}
			}
			if _, end := change.In(zone).ZoneBounds(); !end.IsZero() && !end.After(change) {
				change = change.Add(48 * time.Hour) // ZoneBounds can stand still on the last day of a leap year.
			}
		}
	}
	if gaps < 1000 {
		t.Errorf("only %d skipped times were tried", gaps)
	}
}

func TestWindowOf(t *testing.T) {
	for _, c := range []struct {
		name, zone      string
		date            Date
		hour            int
		target, expires string
	}{
		{"the schedule's hour", "America/New_York", "2027-03-14", -1, "2027-03-14 12:00", "2027-03-14 16:00"},
		{
			"midnight comes before expireAfter", "Europe/Berlin", "2027-01-12", 22, "2027-01-12 21:00",
			"2027-01-12 23:00",
		},
		{"the date has no midnight", "America/Santiago", "2027-09-05", 0, "2027-09-05 04:00", "2027-09-05 08:00"},
		{"the next date has no midnight", "America/Santiago", "2027-09-04", 23, "2027-09-05 03:00", "2027-09-05 04:00"},
		{"the last hour happens twice", "America/Santiago", "2027-04-03", 23, "2027-04-04 02:00", "2027-04-04 04:00"},
		{"the last hour is skipped", "America/Nuuk", "2027-03-27", 23, "2027-03-28 01:00", "2027-03-28 01:00"},
	} {
		target := utc(c.target)
		want := Window{
			Lead: target.Add(-6 * time.Hour), Opens: target.Add(-time.Hour), Target: target, Expires: utc(c.expires),
		}
		if got := WindowOf(defaults, c.date, location(t, c.zone), c.hour); got != want {
			t.Errorf("%s: got %v, want %v", c.name, got, want)
		}
	}
}

func TestSendNowTakesTheLocalDateAndEndsWithIt(t *testing.T) {
	now := utc("2027-01-12 10:00")
	for zone, want := range map[string][2]string{
		"UTC":                {"2027-01-12", "2027-01-12 20:00"},
		"Pacific/Kiritimati": {"2027-01-13", "2027-01-12 20:00"},
		"Pacific/Pago_Pago":  {"2027-01-11", "2027-01-12 11:00"},
	} {
		date, w := SendNow(defaults, now, location(t, zone))
		if end := utc(want[1]); date != Date(want[0]) ||
			w != (Window{Lead: now, Opens: now, Target: end, Expires: end}) {
			t.Errorf("%s: got %s and %v, want %v", zone, date, w, want)
		}
	}
}

func TestEachStageEndsWithAReserve(t *testing.T) {
	for _, c := range []struct{ lead, delivery, generateBy, sendBy time.Duration }{
		{6 * time.Hour, time.Hour, 90 * time.Minute, 5 * time.Minute},
		{30 * time.Second, 5 * time.Second, 7500 * time.Millisecond, 2500 * time.Millisecond},
		{time.Hour, 58 * time.Minute, 59 * time.Minute, 290 * time.Second},
	} {
		target := utc("2027-01-12 08:00")
		w := Window{Lead: target.Add(-c.lead), Opens: target.Add(-c.delivery), Target: target}
		if target.Sub(w.GenerateBy()) != c.generateBy ||
			w.Sending() != (Span{From: w.Opens, To: target.Add(-c.sendBy)}) {
			t.Errorf("%+v: generation ends at %s, and sending takes %v", c, w.GenerateBy(), w.Sending())
		}
	}
}

func TestDates(t *testing.T) {
	for _, text := range []string{"", "today", "2027-1-2", "2027-02-29", "2027-01-12.>"} {
		if date, err := ParseDate(text); err == nil {
			t.Errorf("%q was read as %s", text, date)
		}
	}
	date, err := ParseDate("2028-02-28")
	if err != nil || date.Add(1) != "2028-02-29" || date.Add(-59) != "2027-12-31" {
		t.Errorf("got %s (%v), then %s", date, err, date.Add(1))
	}
	if end := date.Add(1).At(0, 0, location(t, "Etc/GMT+12")); !date.Over().Equal(end) {
		t.Errorf("the date is over at %s, and ends in the last zone at %s", date.Over(), end)
	}
	mondays := v1alpha1.Schedule{Days: []v1alpha1.Weekday{"Monday"}}
	if !Runs(mondays, date) || Runs(mondays, date.Add(1)) || !Runs(defaults, date.Add(1)) {
		t.Error("a schedule runs on its days, or on all if it names none")
	}
}
