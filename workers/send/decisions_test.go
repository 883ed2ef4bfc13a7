package send

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/semaphore"

	"daybreak.email/daybreak/internal/call"
	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/internal/store/permit"
	"daybreak.email/daybreak/workers/worker"
)

func TestOneWriteSettlesEndsExpiresAndMarksInThatOrder(t *testing.T) {
	for name, c := range map[string]struct {
		before func(*ledger.Entry, *write)
		states string
		mark   markState
	}{
		"the first call": {func(*ledger.Entry, *write) {}, "sending sending generated generated", markHeld},
		"after a call": {func(e *ledger.Entry, w *write) {
			w.previous = &attempt{token: "previous", results: eachOutcome}
			w.previous.mark(e, w.batch, 1, targetTime)
		}, "sent sending generated generated", markHeld},
		"a reader has left": {func(_ *ledger.Entry, w *write) {
			w.batch.ended = worker.Outcomes{0: worker.Skip("gone")}
		}, "skipped/gone sending generated generated", markHeld},
		"another sender has the chunk": {func(e *ledger.Entry, w *write) {
			(&attempt{token: "other"}).mark(e, w.batch, 1, targetTime)
		}, "sending generated generated generated", notMarked},
		"too late": {func(e *ledger.Entry, _ *write) {
			e.Expires = targetTime.Add(-time.Second)
		}, "expired/notSent expired/notSent expired/notSent expired/notSent", notMarked},
		"nothing to send": {func(_ *ledger.Entry, w *write) {
			w.count = 0
		}, "generated generated generated generated", notMarked},
	} {
		t.Run(name, func(t *testing.T) {
			e, batch := fourWaiting()
			e.Expires = targetTime.Add(time.Hour)
			w := &write{previous: &attempt{}, next: &attempt{token: "next"}, batch: batch, count: 2}
			c.before(e, w)
			w.apply(e, "2027-01-12", permit.Permit{}, targetTime)
			if w.apply(e, "2027-01-12", permit.Permit{}, targetTime) {
				t.Error("the same write changed the entry a second time")
			}
			if wantStates(t, e, c.states); w.next.markIn(e) != c.mark {
				t.Errorf("the mark's state is %d, want %d", w.next.markIn(e), c.mark)
			}
		})
	}
}

func TestPreparePicksNoMailOnceTheRoundMustEnd(t *testing.T) {
	down := errors.New("down")
	for name, c := range map[string]struct {
		age   time.Duration
		err   error
		count int
	}{
		"fresh":                {0, nil, 3},
		"a stale recheck":      {freshFor, nil, 0},
		"the last call failed": {0, down, 0},
	} {
		_, batch := fourWaiting()
		d, w := &delivery{sender: &sender{perCall: 3}}, &write{previous: &attempt{err: c.err}, batch: batch, count: 1}
		err := d.prepare(t.Context(), &recheck{at: time.Now().Add(-c.age)}, w, nil)
		if !errors.Is(err, c.err) || w.count != c.count {
			t.Errorf("%s: picked %d, want %d: %v", name, w.count, c.count, err)
		}
	}
}

func TestADailyLimitKeepsThoseChargedAlreadyAndThenTheFirst(t *testing.T) {
	for granted, want := range [][]int{{2}, {0, 2}, {0, 1, 2}, {0, 1, 2, 3}} {
		e, b := fourWaiting()
		e.Readers[2].Charged, b.ended = true, worker.Outcomes{}
		b.keepWithin(granted, e.Readers)
		if !slices.Equal(b.at, want) || len(b.messages) != len(want) || len(b.ended) != 4-len(want) {
			t.Errorf("with %d granted, %v are kept and %v ended", granted, b.at, b.ended)
		}
	}
}

func TestChargesAreNotedOnlyUnderALimitAndForThoseStillWaiting(t *testing.T) {
	for _, limited := range []bool{false, true} {
		e, b := fourWaiting()
		e.Readers[0].State, b.charged = outcome.Sending, limited
		if b.noteCharged(e) != limited || e.Readers[0].Charged || e.Readers[1].Charged != limited || b.noteCharged(e) {
			t.Errorf("limited %t: the readers are %+v", limited, e.Readers)
		}
	}
}

func TestRoundSize(t *testing.T) {
	for _, c := range []struct{ takes, perSecond, want int }{
		{0, 0, 100}, {800, 0, 800}, {800, 3000, 300}, {800, 10, 100}, {200, 50_000, 200},
	} {
		if got := roundSize(c.takes, float64(c.perSecond)); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestRateSliceGrowsWithSlowCalls(t *testing.T) {
	const ms = time.Millisecond
	sliceAfter := map[time.Duration]time.Duration{0: 100 * ms, 400 * ms: 300 * ms, time.Minute: 1000 * ms}
	for lastCall, want := range sliceAfter {
		if got := rateSlice(lastCall, 2); got != want {
			t.Errorf("after a call of %s: got %s, want %s", lastCall, got, want)
		}
	}
}

func TestAdmission(t *testing.T) {
	for name, c := range map[string]struct {
		downBefore, downDuringWait bool
		rateAllows, want           int
	}{
		"a batch at first":            {false, false, 1000, 100},
		"the rate limit allows fewer": {false, false, 7, 7},
		"one probe in an outage":      {true, false, 1000, 1},
		"an outage begins meanwhile":  {false, true, 1000, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			l := &limits{
				breaker: &call.Breaker{Report: func(context.Context, *errs.Problem) {}},
				held:    semaphore.NewWeighted(maxHeld), inFlight: &inFlightLimit{most: 2}, perCall: 100,
			}
			failIf := func(down bool) {
				if down {
					l.Observe(t.Context(), time.Now(), time.Now(), errs.NewStalling("Down", "down"))
				}
			}
			l.takeSlot = func(_ context.Context, _ permit.Permit, n int, _ time.Duration) (permit.Slot, error) {
				failIf(c.downDuringWait)
				return permit.Slot{Readers: min(n, c.rateAllows)}, nil
			}
			failIf(c.downBefore)
			var got grant
			err := l.Admit(t.Context(), permit.Permit{}, 500, func(g grant) error { got = g; return nil })
			if err != nil || got.Readers != c.want || got.probe != c.downBefore {
				t.Errorf("%s: got %d readers, probe %t: %v", name, got.Readers, got.probe, err)
			}
			if l.inFlight.inside != 0 || l.inFlight.calling != 0 || !l.held.TryAcquire(maxHeld) {
				t.Errorf("%s: not everything was released", name)
			}
		})
	}
}
