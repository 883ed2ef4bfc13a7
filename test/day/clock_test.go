package day_test

import (
	"maps"
	"testing"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/test/rig"
)

func TestAwkwardClocks(t *testing.T) {
	for _, c := range []struct {
		name, zone   string
		hour, minute int32
		day          v1alpha1.Weekday
		want         digest
		// after is how long past the target a second digest is watched for.
		after time.Duration
	}{
		{
			"the lead window spans a gap", "America/New_York", 8, 0, "", digest{"2027-03-14", "2027-03-14 12:00"},
			2 * time.Hour,
		},
		{
			"the target happens twice", "America/New_York", 1, 30, "", digest{"2027-11-07", "2027-11-07 05:30"},
			2 * time.Hour,
		},
		{
			"the target is skipped", "America/New_York", 2, 30, "", digest{"2027-03-14", "2027-03-14 07:30"},
			2 * time.Hour,
		},
		{"midnight is skipped", "America/Santiago", 0, 0, "", digest{"2027-09-05", "2027-09-05 04:00"}, 2 * time.Hour},
		{
			"New Zealand springs forward", "Pacific/Chatham", 8, 0, "", digest{"2027-09-26", "2027-09-25 18:15"},
			2 * time.Hour,
		},
		{
			"the lead window opens between ticks", "Asia/Kathmandu", 8, 0, "", digest{
				"2027-01-12", "2027-01-12 02:15",
			}, time.Minute,
		},
		{
			"it is Monday only locally", "Pacific/Auckland", 8, 0, "Monday", digest{
				"2027-01-11", "2027-01-10 19:00",
			}, 24 * time.Hour,
		},
		{
			"the lead window opens the evening before", "America/New_York", 3, 0, "Tuesday", digest{
				"2027-01-12", "2027-01-12 08:00",
			}, 24 * time.Hour,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			target := rig.At(c.want.target)
			lead := target.Add(-6 * time.Hour)
			rig.Run(t, lead.Add(-37*time.Minute).Format(time.DateTime), func(r *rig.Rig) {
				r.Poll = 5 * time.Minute
				r.Add(1, c.zone)
				r.Edit(func(s *spec) {
					s.Schedule.TargetHour, s.Schedule.TargetMinute = c.hour, c.minute
					if c.day != "" {
						s.Schedule.Days = []v1alpha1.Weekday{c.day}
					}
				})
				r.Start()
				time.Sleep(2 * r.Poll)
				if next := r.Status().NextTarget; next == nil || !next.Time.Equal(target) {
					r.Errorf("nextTarget is %v, want %s", next, target)
				}
				time.Sleep(time.Until(target.Add(c.after)))

				wantDigests(r, 1, c.want)
				wantAllOnTime(r, c.want.date, 1)
				if asks := r.Asks(); len(asks) != 1 || asks[0].At.Before(lead) ||
					asks[0].At.After(lead.Add(10*time.Minute)) {
					r.Errorf("the recommender was asked %v, want once, within a tick of %s", asks, lead)
				}
			})
		})
	}
}

func TestZonesAsApplicationsStoreThem(t *testing.T) {
	const fallback = "2027-01-12 11:00" // Sao Paulo
	targets := []struct {
		zone   any
		target string
	}{
		{"Europe/Kiev", "2027-01-12 06:00"},
		{"Europe/Kyiv", "2027-01-12 06:00"},
		{"US/Eastern", "2027-01-12 13:00"},
		{"america/new_york", "2027-01-12 13:00"},
		{" Asia/Tokyo ", "2027-01-11 23:00"},
		{"+05:30", "2027-01-12 02:30"},
		{"Eastern Time (US & Canada)", "2027-01-12 13:00"},
		{"Tokyo", "2027-01-11 23:00"},
		{nil, fallback},
		{"", fallback},
		{"Mars/Olympus", fallback},
		{"Mars/Olympus", fallback},
	}
	rig.Run(t, "2027-01-11 16:00", func(r *rig.Rig) {
		r.Poll = 5 * time.Minute
		for _, c := range targets {
			r.Add(1, c.zone)
		}
		r.Edit(func(s *spec) { s.Audience.DefaultTimeZone = "America/Sao_Paulo" })
		r.Start()
		r.Until("2027-01-12 13:01")

		for i, c := range targets {
			wantDigests(r, i+1, digest{"2027-01-12", c.target})
		}
		wantAllOnTime(r, "2027-01-12", len(targets))
		if got, want := r.Status().Audience.UnreadableZones, map[string]int64{"Mars/Olympus": 2}; !maps.Equal(got,
			want) {
			r.Errorf("the unreadable zones are %v, want %v", got, want)
		}
	})
}

func TestAReaderWhoMovesWestGetsNoSecondDigest(t *testing.T) {
	rig.Run(t, "2027-01-12 01:30", func(r *rig.Rig) {
		r.Poll = 5 * time.Minute
		toChicago, toNowhere, local := r.Add(1, "Europe/London"), r.Add(1, "Europe/London"), r.Add(1, "America/Chicago")
		r.Start()
		r.Until("2027-01-12 07:58") // London's mail has gone, and Chicago's lead window is about to open.
		r.Exec(`UPDATE users SET time_zone = 'America/Chicago' WHERE id = ?`, toChicago)
		r.Exec(`UPDATE users SET time_zone = 'America/Denver' WHERE id = ?`, toNowhere) // No census has seen this zone.
		r.Until("2027-01-12 15:01")

		wantDigests(r, toChicago, digest{"2027-01-12", "2027-01-12 08:00"})
		wantDigests(r, toNowhere, digest{"2027-01-12", "2027-01-12 08:00"})
		wantDigests(r, local, digest{"2027-01-12", "2027-01-12 14:00"})
		wantAllOnTime(r, "2027-01-12", 3)
	})
}
