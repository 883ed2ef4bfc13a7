package call

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"daybreak.email/daybreak/internal/model/errs"
)

var errHeld = errors.New("held")

func newBreaker(reports *[]string) *Breaker {
	return &Breaker{
		Reason: "Down", Ignore: errHeld, Measure: func(string, time.Time, error) {},
		Report: func(_ context.Context, problem *errs.Problem) {
			if problem == nil {
				problem = &errs.Problem{Reason: "up"}
			}
			*reports = append(*reports, problem.Reason)
		},
	}
}

func TestBreakerWaitsAndReports(t *testing.T) {
	const ms = time.Millisecond
	doubt := &InDoubt{errDown}
	for name, c := range map[string]struct {
		results []error
		waited  time.Duration
		reports string
	}{
		"health is said once":     {[]error{nil, nil}, 0, "up"},
		"one failure is routine":  {[]error{errDown, nil}, 0, "up"},
		"so is one in four":       {slices.Repeat([]error{errDown, nil, nil, nil}, 5), 0, "up"},
		"half is an outage":       {[]error{errDown, nil, errDown, nil, errDown, nil}, 250 * ms, "up Down up"},
		"costly probes grow rare": {[]error{doubt, doubt, doubt, nil, nil}, 1750 * ms, "Down Down up"},
		"a person must act":       {[]error{errs.NewStalling("BadKey", "no"), nil}, 2000 * ms, "BadKey up"},
		"told when to come back":  {[]error{&Throttled{9 * time.Second, errDown}, nil}, 9000 * ms, "up"},
		"told to stay away a day": {[]error{&Throttled{24 * time.Hour, errDown}, nil}, time.Minute, "up"},
		"not its doing":           {[]error{errHeld, errHeld}, 0, ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			var reports []string
			b, start := newBreaker(&reports), time.Now()
			for _, result := range c.results {
				_ = b.Call(t.Context(), func() error { return result })
			}
			if got := strings.Join(reports, " "); time.Since(start) != c.waited || got != c.reports || b.Down() {
				t.Errorf("%s: waited %s, and reported %q", name, time.Since(start), got)
			}
		})
	}
}

func TestTryNeverWaitsAndOnlyOneProbes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBreaker(new([]string))
		wantOutage := func(lasted time.Duration) {
			t.Helper()
			if err := b.Try(t.Context(), func() error { return nil }); !errors.Is(err, Outage{lasted}) {
				t.Errorf("got %v, want an outage of %s", err, lasted)
			}
		}
		_ = b.Try(t.Context(), func() error { return &InDoubt{errDown} })
		wantOutage(0)
		time.Sleep(time.Second)
		if err := b.Try(t.Context(), func() error { wantOutage(time.Second); return nil }); err != nil || b.Down() {
			t.Errorf("the probe did not end the outage: %v", err)
		}
	})
}

func TestCallsResumeSoonAfterAnOutage(t *testing.T) {
	for lasts := time.Second; lasts < 2*time.Hour; lasts = lasts * 3 / 2 {
		synctest.Test(t, func(t *testing.T) {
			b, mended, calls := newBreaker(new([]string)), time.Now().Add(lasts), 0
			for err := errDown; err != nil; calls++ {
				err = b.Call(t.Context(), func() error {
					if time.Now().Before(mended) {
						return errDown
					}
					return nil
				})
			}
			late := time.Since(mended)
			if late > min(max(time.Second, lasts/5), 10*time.Second) || calls > 50+int(lasts.Seconds()/5) {
				t.Errorf("an outage of %s took %d calls, and %s more", lasts, calls, late)
			}
		})
	}
}
