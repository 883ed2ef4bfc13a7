package day_test

import (
	"net/http"
	"testing"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/test/rig"
)

// eastAndWest adds 500 readers in each of two zones. In each, a higher id was active later.
func eastAndWest(r *rig.Rig, limit int64) {
	r.Add(500, "Asia/Tokyo")
	r.Add(500, "America/New_York")
	r.Exec(`UPDATE users SET last_active_at = datetime(last_active_at, (id - 1000) || ' minutes')`)
	r.Edit(func(s *spec) { s.Safety.MaxSendsPerDay = limit })
}

// wantMailed checks that exactly some of the 1,000 readers have one mail.
func wantMailed(r *rig.Rig, chosen func(id int) bool) {
	r.Helper()
	for id := 1; id <= 1000; id++ {
		if got := len(r.MailsTo(id)); got > 1 || (got == 1) != chosen(id) {
			r.Fatalf("reader %d has %d of the %d mails", id, got, len(r.Mails()))
		}
	}
}

func TestADailyLimitIsSharedBetweenZonesAndGoesToTheMostRecentlyActive(t *testing.T) {
	rig.Run(t, "2027-01-11 16:00", func(r *rig.Rig) {
		eastAndWest(r, 500)
		r.Start()
		r.Until("2027-01-12 13:10")
		wantMailed(r, func(id int) bool { return (id-1)%500 >= 250 })
		d := r.Day("2027-01-12")
		if d.Phase != v1alpha1.PhaseComplete || d.Expected != 1000 || d.OnTime != 500 ||
			d.Skipped["dailyLimit"] != 500 {
			r.Errorf("the day shows %+v", d)
		}
		if len(r.Asks()) != 500 {
			r.Errorf("the recommender was asked about %d readers", len(r.Asks()))
		}
	})
}

func TestReadersWithNothingLeaveTheirPlacesToTheNextMostRecent(t *testing.T) {
	rig.Run(t, "2027-01-12 13:00", func(r *rig.Rig) {
		eastAndWest(r, 200)
		r.Exec(`UPDATE users SET time_zone = 'America/New_York'`)
		r.Recommend = func(id int) (int, string) {
			if id%2 == 1 {
				return http.StatusOK, `{"items":[]}`
			}
			return rig.OneItem(id)
		}
		r.Start()
		for range 2 {
			if !sendNow(r, time.Now().Add(5*time.Minute)) {
				r.Error("the run did not end")
			}
			wantMailed(r, func(id int) bool { return id > 600 && id%2 == 0 })
		}
		for _, ask := range r.Asks() {
			if ask.ID <= 600 {
				r.Fatalf("the recommender was asked about reader %d", ask.ID)
			}
		}
	})
}

func TestSendNowKeepsAShareForZonesThatHaveNotReachedTheDate(t *testing.T) {
	rig.Run(t, "2027-01-11 16:00", func(r *rig.Rig) { // It is the 12th in Tokyo.
		eastAndWest(r, 100)
		r.Start()
		sendNow(r, time.Now().Add(5*time.Minute))
		wantMailed(r, func(id int) bool { return id > 900 || (id > 450 && id <= 500) })
	})
}

func TestEveryDateOfALongOutageIsAccountedFor(t *testing.T) {
	rig.Run(t, "2027-01-12 01:00", func(r *rig.Rig) {
		r.Add(20, "UTC")
		r.Start()
		r.Until("2027-01-12 09:00")
		r.Stop()
		r.Until("2027-01-18 00:10")
		r.Start()
		r.Until("2027-01-18 00:40")
		for _, date := range []string{"2027-01-13", "2027-01-15", "2027-01-17"} {
			if d := r.Day(date); d.Phase != v1alpha1.PhaseComplete || d.Expired != 20 {
				r.Errorf("%s shows %+v", date, d)
			}
		}
	})
}

func TestReadersBeyondADailyLimitAreNotForecastAsLoad(t *testing.T) {
	rig.Run(t, "2027-01-12 01:00", func(r *rig.Rig) {
		r.Add(10_000, "UTC") // Nearly three hours of sending.
		r.Edit(func(s *spec) { s.Safety.MaxSendsPerDay, s.RateLimits.SendPerSecond = 100, 1 })
		r.Start()
		for _, at := range []string{"01:10", "03:00"} {
			r.Until("2027-01-12 " + at)
			if c := r.Condition(v1alpha1.ConditionOnSchedule); c.Status != "True" {
				r.Errorf("at %s: %+v", at, c)
			}
		}
	})
}
