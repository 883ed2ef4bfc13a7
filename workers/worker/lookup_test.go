package worker

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"daybreak.email/daybreak/internal/call"
	"daybreak.email/daybreak/internal/model/errs"
)

func TestLookupsFillADatabaseThatHasATailAndErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const connections, lasts = 8, 10 * time.Minute
		w := &Worker{lookups: &call.Limit{Most: maxLookups, Timeout: LongestRead}, Database: &call.Breaker{
			Measure: func(string, time.Time, error) {}, Report: func(context.Context, *errs.Problem) {},
		}}
		var mu sync.Mutex
		var useful time.Duration
		pool, random := make(chan struct{}, connections), rand.New(rand.NewPCG(1, 2))
		query := func() (err error) {
			pool <- struct{}{}
			defer func() { <-pool }()
			mu.Lock()
			takes := time.Duration(float64(300*time.Millisecond) * math.Exp(0.8*random.NormFloat64()))
			if random.IntN(100) == 0 {
				err = errors.New("reset")
			} else {
				useful += takes
			}
			mu.Unlock()
			time.Sleep(takes)
			return err
		}
		ctx, stop := context.WithTimeout(t.Context(), lasts)
		defer stop()
		var callers sync.WaitGroup
		for range 12 {
			callers.Go(func() {
				for ctx.Err() == nil {
					_ = w.LookUp(ctx, query)
				}
			})
		}
		callers.Wait()
		if share := float64(useful) / float64(connections*lasts); share < 0.9 {
			t.Errorf("got %.0f%% of what the database can carry", 100*share)
		}
	})
}
