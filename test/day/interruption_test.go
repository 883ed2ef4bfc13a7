package day_test

import (
	"net/http"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/test/rig"
)

// These tests have so many readers in UTC, whose lead window opens at 02:00 on today.
const (
	today   = "2027-01-12"
	readers = 450
)

func runToday(t *testing.T, test func(*rig.Rig)) {
	t.Helper()
	rig.Run(t, today+" 01:00", func(r *rig.Rig) {
		r.Poll = 2 * time.Minute
		r.Add(readers, "UTC")
		test(r)
	})
}

func wantEveryoneOnce(r *rig.Rig) {
	r.Helper()
	for id := 1; id <= readers && !r.Failed(); id++ {
		wantDigests(r, id, digest{today, today + " 08:00"})
	}
}

func wantAllExpired(r *rig.Rig) {
	r.Helper()
	if d := r.Day(today); d.Phase != v1alpha1.PhaseComplete || d.Selected != readers || d.Expired != readers {
		r.Errorf("want %d readers, all expired; the status has %+v", readers, d)
	}
	if mails := r.Mails(); len(mails) > 0 {
		r.Errorf("%d stale digests were sent, the first at %s", len(mails), mails[0].At)
	}
	r.WantCondition(v1alpha1.ConditionLastDayDelivered, metav1.ConditionFalse, "ReadersMissed")
}

func TestADigestExpiresAtLocalMidnight(t *testing.T) {
	rig.Run(t, today+" 14:30", func(r *rig.Rig) {
		r.Add(readers, "Europe/Berlin")
		r.Edit(func(s *spec) { s.Schedule.TargetHour = 22 })
		r.Accept = func() int {
			if time.Now().Before(rig.At("2027-01-13 00:00")) { // 01:00 in Berlin, an hour short of expireAfter.
				return http.StatusServiceUnavailable
			}
			return 0
		}
		r.Start()
		r.Until(today + " 22:59")
		if d := r.Day(today); d.Generated != readers || d.Expired+d.Failed+d.Unknown > 0 {
			r.Errorf("a minute before midnight every reader should still wait; the status has %+v", d)
		}
		r.WantCondition(v1alpha1.ConditionOnSchedule, metav1.ConditionFalse, "ProviderUnavailable")
		r.Until(today + " 23:02")
		wantAllExpired(r)
		r.Until("2027-01-13 01:30")
		wantAllExpired(r)
	})
}

func TestTwoOperatorsSendOneDigestEach(t *testing.T) {
	runToday(t, func(r *rig.Rig) {
		r.Start()
		r.StartScheduler() // Started in the same instant, the two take every step together.
		r.StartWorkers()
		r.Until(today + " 09:00")
		wantEveryoneOnce(r)
		wantAllOnTime(r, today, readers)
	})
}

func TestAnOperatorThatMissesATickCatchesUp(t *testing.T) {
	runToday(t, func(r *rig.Rig) {
		r.Start()
		r.Until(today + " 01:30")
		r.StopSchedulers()
		r.Until(today + " 03:00")
		if asks := r.Asks(); len(asks) > 0 {
			r.Fatalf("the cohort was planned before the operator stopped: %v", asks[0])
		}
		r.StartScheduler()
		r.Until(today + " 08:01")
		wantEveryoneOnce(r)
		wantAllOnTime(r, today, readers)
	})
}

func TestAnOutagePastExpiryLeavesEveryoneExpired(t *testing.T) {
	for name, times := range map[string][2]string{
		"before the cohort is planned": {today + " 01:30", today + " 12:30"},
		"during generation":            {today + " 04:00", today + " 12:30"},
		"for the rest of the date":     {today + " 01:30", "2027-01-13 01:00"},
	} {
		t.Run(name, func(t *testing.T) {
			runToday(t, func(r *rig.Rig) {
				r.Start()
				r.Until(times[0])
				r.Stop()
				asked := len(r.Asks())
				r.Until(times[1])
				r.Start()
				time.Sleep(20 * time.Minute)
				wantAllExpired(r)
				if more := len(r.Asks()) - asked; more > 0 {
					r.Errorf("the recommender was asked about %d readers whose digest had expired", more)
				}
			})
		})
	}
}

func TestAnEditInTheDayMailsNobodyTwice(t *testing.T) {
	for name, c := range map[string]struct {
		at   string
		edit func(*spec)
	}{
		"a later hour during delivery":  {"07:30", func(s *spec) { s.Schedule.TargetHour = 10 }},
		"a later hour after delivery":   {"08:10", func(s *spec) { s.Schedule.TargetHour = 10 }},
		"more shards during selection":  {"02:03", func(s *spec) { s.Shards = 7 }},
		"fewer shards during selection": {"02:03", func(s *spec) { s.Shards = 1 }},
	} {
		t.Run(name, func(t *testing.T) {
			runToday(t, func(r *rig.Rig) {
				r.Start()
				r.Until(today + " " + c.at)
				r.Edit(c.edit)
				r.Until(today + " 08:10")
				// A new spelling makes a new cohort, which selects these readers again.
				r.Exec(`UPDATE users SET time_zone = 'Etc/UTC' WHERE id % 2 = 0`)
				r.Until(today + " 11:30")
				wantEveryoneOnce(r)
				wantAllOnTime(r, today, readers)
			})
		})
	}
}

func TestANewCampaignSendsNoSurprise(t *testing.T) {
	rig.Run(t, today+" 07:05", func(r *rig.Rig) {
		opened, coming := r.Add(1, "UTC"), r.Add(1, "Atlantic/Azores")
		r.Start()
		r.Until(today + " 09:01")
		wantDigests(r, opened)
		wantDigests(r, coming, digest{today, today + " 09:00"})
	})
}

func TestTheSweepMakesUpForLostEvents(t *testing.T) {
	runToday(t, func(r *rig.Rig) {
		r.Start()
		for _, at := range []string{"02:01", "04:00", "07:10"} { // While each stage in turn has events to come.
			r.Until(today + " " + at)
			for _, stage := range campaign.Stages {
				if err := r.Broker().Clear(r.Context(), stage); err != nil {
					r.Fatal(err)
				}
			}
		}
		r.Until(today + " 08:01")
		wantEveryoneOnce(r)
		wantAllOnTime(r, today, readers)
		if asks := len(r.Asks()); asks != readers {
			r.Errorf("the recommender was asked %d times", asks)
		}
	})
}
