package broker

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
)

func TestReplicasShareOneRateLimit(t *testing.T) {
	withServer(t, func(t *testing.T, connect func() *Broker) {
		const perSecond, seconds = 100, 10
		must(connect().SetPermit(t.Context(), campaign.Send, Permit{PerSecond: perSecond}))
		start := time.Now()
		var mu sync.Mutex
		var bySecond [2 * seconds]int
		var byReplica [4]int
		var running sync.WaitGroup
		for replica := range byReplica {
			pacer := connect().Pacer(campaign.Send)
			for range 3 {
				running.Go(func() {
					for time.Since(start) < seconds*time.Second {
						slot := must(pacer.Take(t.Context(), 100, 100*time.Millisecond))
						mu.Lock()
						bySecond[time.Since(start)/time.Second] += slot.Readers
						byReplica[replica] += slot.Readers
						mu.Unlock()
					}
				})
			}
		}
		running.Wait()
		if !slices.Equal(bySecond[:seconds], slices.Repeat([]int{perSecond}, seconds)) {
			t.Errorf("each second had %v readers", bySecond)
		}
		if slices.Min(byReplica[:]) < perSecond*seconds/5 {
			t.Errorf("the replicas had %v readers, want about a quarter each", byReplica)
		}
	})
}

func TestASlotHasAtLeastOneReader(t *testing.T) {
	withServer(t, func(t *testing.T, connect func() *Broker) {
		b := connect()
		must(b.SetPermit(t.Context(), campaign.Send, Permit{PerSecond: 2}))
		if slot := must(b.Pacer(campaign.Send).Take(t.Context(), 100, 100*time.Millisecond)); slot.Readers != 1 || slot.Length() != 500*time.Millisecond {
			t.Errorf("got %+v", slot)
		}
	})
}

func TestNoTermsNoSlot(t *testing.T) {
	withServer(t, func(t *testing.T, connect func() *Broker) {
		b, ctx, pacer := connect(), t.Context(), connect().Pacer(campaign.Send)
		first, second := b.Now(), b.Now().Add(time.Second)
		set := func(terms Permit) bool { return must(b.SetPermit(ctx, campaign.Send, terms)) }
		wantHeld := func(when string, want bool) {
			t.Helper()
			time.Sleep(termsLife)
			if _, err := pacer.Take(ctx, 1, time.Second); errors.Is(err, ErrHeld) != want || (err == nil) == want {
				t.Errorf("%s, taking a slot gives %v", when, err)
			}
		}

		wantHeld("before there are terms", true)
		set(Permit{Since: first})
		wantHeld("under terms", false)
		set(Permit{Since: first, Held: true})
		wantHeld("while suspended", true)
		check(b.Doubt(ctx, first))
		if !set(Permit{Since: first}) {
			t.Error("the scheduler was not told of the doubt")
		}
		wantHeld("while the ledger is doubted", true)
		set(Permit{Since: second})
		wantHeld("under a new identity", false)
		check(b.Doubt(ctx, first))
		set(Permit{Since: first, Held: true})
		wantHeld("after news of the old identity", false)
	})
}

func TestAHoldStopsASlotThatWasReservedBeforeIt(t *testing.T) {
	withServer(t, func(t *testing.T, connect func() *Broker) {
		b, ctx := connect(), t.Context()
		must(b.SetPermit(ctx, campaign.Send, Permit{PerSecond: 1}))
		pacer := b.Pacer(campaign.Send)
		must(pacer.Take(ctx, 1, time.Second))
		time.AfterFunc(500*time.Millisecond, func() { must(b.SetPermit(ctx, campaign.Send, Permit{PerSecond: 1, Held: true})) })
		if _, err := pacer.Take(ctx, 1, time.Second); !errors.Is(err, ErrHeld) {
			t.Errorf("got %v", err)
		}
	})
}
