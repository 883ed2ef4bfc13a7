// Package day_test runs whole days through the real scheduler, workers and broker, in virtual time.
package day_test

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/inbox"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/test/rig"
)

type spec = v1alpha1.DigestCampaignSpec

// digest is a mail of a local date, which the provider gets in the hour up to a target in UTC.
type digest struct{ date, target string }

// wantDigests checks every mail that a reader has had.
func wantDigests(r *rig.Rig, id int, want ...digest) {
	r.Helper()
	mails := r.MailsTo(id)
	if !slices.EqualFunc(mails, want, func(m inbox.Mail, d digest) bool {
		return m.Subject == d.date && inWindow(m.At, rig.At(d.target))
	}) {
		var got []digest
		for _, m := range mails {
			got = append(got, digest{m.Subject, m.At.UTC().Format(time.DateTime)})
		}
		r.Errorf("reader %d got %v, want one in the hour up to each of %v", id, got, want)
	}
}

func inWindow(at, target time.Time) bool {
	return !at.Before(target.Add(-time.Hour)) && !at.After(target)
}

// wantAllOnTime checks that a date is complete, with so many readers and every one sent on time.
func wantAllOnTime(r *rig.Rig, date string, readers int) {
	r.Helper()
	d, n := r.Day(date), int64(readers)
	if d.Phase != v1alpha1.PhaseComplete || d.Selected != n || d.Generated != n || d.Sent != n || d.OnTime != n {
		r.Errorf("%s: want %d readers, all on time; the status has %+v", date, n, d)
	}
}

// eightOClock is the default target. No zone changes its clocks at that hour, so time.Date is a fair witness.
func eightOClock(t testing.TB, date, zone string) time.Time {
	t.Helper()
	location, err := time.LoadLocation(zone)
	if err != nil {
		t.Fatal(err)
	}
	day := rig.At(date)
	return time.Date(day.Year(), day.Month(), day.Day(), 8, 0, 0, 0, location)
}

func TestEveryZoneGetsOneDigestADayOnTime(t *testing.T) {
	for _, c := range []struct {
		name  string
		dates []string
	}{
		{"ordinary days", []string{"2027-01-12", "2027-01-13"}},
		{"North America springs forward", []string{"2027-03-13", "2027-03-14"}},
		{"Europe springs forward", []string{"2027-03-28"}},
		{"the south falls back", []string{"2027-04-03", "2027-04-04"}},
		{"Australia springs forward", []string{"2027-10-03"}},
		{"Europe falls back", []string{"2027-10-31"}},
		{"North America falls back", []string{"2027-11-06", "2027-11-07"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			// The first lead window opens in Kiritimati, and the last target is in Pago Pago.
			start := eightOClock(t, c.dates[0], "Pacific/Kiritimati").Add(-7 * time.Hour)
			end := eightOClock(t, c.dates[len(c.dates)-1], "Pacific/Pago_Pago").Add(time.Minute)
			rig.Run(t, start.UTC().Format(time.DateTime), func(r *rig.Rig) {
				r.Poll = 5 * time.Minute
				const each = 2
				zones := sample.Zones()
				for range each { // Twice round, so that every zone is in both shards.
					for _, zone := range zones {
						r.Add(1, zone.Name)
					}
				}
				r.Start()
				for time.Now().Before(end) {
					time.Sleep(min(time.Hour, time.Until(end)))
					r.WantCondition(v1alpha1.ConditionOnSchedule, metav1.ConditionTrue, "OnSchedule")
				}

				for id := 1; id <= each*len(zones); id++ {
					zone, got := zones[(id-1)%len(zones)].Name, map[string]int{}
					for _, m := range r.MailsTo(id) {
						got[m.Subject]++
						if target := eightOClock(r, m.Subject, zone); !inWindow(m.At, target) || got[m.Subject] > 1 {
							r.Errorf("%s: digest %d of %s came at %s", zone, got[m.Subject], m.Subject,
								m.At.In(target.Location()))
						}
					}
					for _, date := range c.dates {
						if got[date] == 0 {
							r.Errorf("%s: no digest on %s", zone, date)
						}
					}
				}
				for _, date := range c.dates {
					wantAllOnTime(r, date, each*len(zones))
				}
				r.WantCondition(v1alpha1.ConditionLastDayDelivered, metav1.ConditionTrue, "Delivered")
			})
		})
	}
}
