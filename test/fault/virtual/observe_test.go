package virtual_test

import (
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/test/rig/world"
)

func (r *rig) day() v1alpha1.Day { return r.World.Day(r.Status()) }

func until(t time.Time) { time.Sleep(time.Until(t)) }

// complete waits for the day's end.
func (r *rig) complete() v1alpha1.Day {
	r.Helper()
	r.Await("the day to end", max(time.Until(world.Target), 0)+20*time.Minute, func() bool {
		return r.day().Phase == v1alpha1.PhaseComplete
	})
	return r.day()
}

// audit waits for the day's end, and checks the promises.
func (r *rig) audit() (v1alpha1.Day, []ledger.Progress) {
	r.Helper()
	day := r.complete()
	b := r.Broker()
	defer b.Close()
	return day, r.Audit(r, ledger.New(b), day)
}

// wantAllSent is audit for a day on which no reader may be lost.
func (r *rig) wantAllSent() v1alpha1.Day {
	r.Helper()
	day, _ := r.audit()
	if day.Sent != int64(r.Readers) {
		r.Errorf("want all %d readers sent; the status has %+v", r.Readers, day)
	}
	return day
}
