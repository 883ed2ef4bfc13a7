package virtual_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/ledger"
)

func TestPoisonedReadersHoldUpNobody(t *testing.T) {
	for name, c := range map[string]struct {
		poisoned  func(reader int) bool
		count     int64
		perReader bool
	}{
		"one in a batch":        {func(n int) bool { return n == 250 }, 1, false},
		"one alone":             {func(n int) bool { return n == 250 }, 1, true},
		"the very first":        {func(n int) bool { return n == 1 }, 1, false},
		"a whole chunk":         {func(n int) bool { return n > 200 && n <= 300 }, 100, false},
		"the whole first chunk": {func(n int) bool { return n <= 100 }, 100, true},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, 1000, func(r *rig) {
				if r.Poisoned = c.poisoned; c.perReader {
					r.edit(perReader)
				}
				r.start()
				if day, _ := r.audit(); day.Failed != c.count || day.OnTime != int64(r.Readers)-c.count {
					r.Errorf("want %d failed, and the rest on time; the status has %+v", c.count, day)
				}
			})
		})
	}
}

func TestAReaderWhoLooksLikeAnOutageOfTheProviderKeepsNobodyFromTheirMail(t *testing.T) {
	run(t, 20, func(r *rig) {
		r.Unwelcome = 1
		r.edit(func(s *spec) { s.Shards, s.Schedule.ExpireAfter.Duration = 1, 3*time.Minute })
		r.start()
		if day, _ := r.audit(); day.Sent != 19 || day.Expired != 1 {
			r.Errorf("want all sent but one; the status has %+v", day)
		}
	})
}

// SQLite refuses so large a blob, as PostgreSQL does a bad cast.
const failsWherePoisoned = `SELECT *, length(zeroblob(iif(name = 'poison', 2e9, 1))) AS size FROM users`

func TestARowThatTheQueryFailsOnHoldsUpNobody(t *testing.T) {
	for name, c := range map[string]struct {
		at    time.Time
		where string
		count int64
	}{
		"one, before generating": {lead.Add(tick), "id = 250", 1},
		"one, before sending":    {opens.Add(-tick), "id = 1", 1},
		"a whole chunk":          {opens.Add(-tick), "id BETWEEN 201 AND 300", 100},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, 1000, func(r *rig) {
				r.edit(func(s *spec) { s.Audience.Query = failsWherePoisoned })
				r.start()
				until(c.at)
				r.Exec(`UPDATE users SET name = 'poison' WHERE ` + c.where)
				if day, _ := r.audit(); day.Reasons["rowRejected"] != c.count ||
					day.OnTime != int64(r.Readers)-c.count {
					r.Errorf("want %d failed, and the rest on time; the status has %+v", c.count, day)
				}
			})
		})
	}
}

func TestAQueryThatFailsOnEveryRowUsesUpNoReader(t *testing.T) {
	run(t, 300, func(r *rig) {
		r.edit(func(s *spec) { s.Audience.Query, s.RateLimits.SendPerSecond = failsWherePoisoned, 10 })
		r.start()
		until(opens.Add(5 * time.Second))
		r.Exec(`UPDATE users SET name = 'poison'`)
		time.Sleep(3 * time.Minute)
		r.WantCondition(v1alpha1.ConditionStalled, metav1.ConditionTrue, "ValueRejected")
		r.Exec(`UPDATE users SET name = 'mended'`)
		r.wantAllSent()
	})
}

func TestDamageInTheBrokerHoldsUpNobody(t *testing.T) {
	run(t, 1000, func(r *rig) {
		r.start()
		until(opens.Add(-10 * time.Second))
		b := r.Broker()
		defer b.Close()
		// One chunk's replies are garbage, another's are gone, and the queues get events that lead nowhere.
		garbled, err := ledger.New(b).Chunk(r.Context(), ledger.Key{Date: date, N: 1})
		r.must(err)
		garbage, err := b.Digests.Put(r.Context(),
			broker.Record{Key: garbled.Key.String(), Data: []byte("garbage"), Sequence: broker.AnySequence})
		r.must(err)
		r.must(garbled.Update(r.Context(), func(e *ledger.Entry) bool { e.Digests = []uint64{garbage}; return true }))
		r.must(b.Digests.Purge(r.Context(), ledger.Key{Date: date, N: 2}.String()))
		for _, stage := range campaign.Stages {
			r.must(b.Publish(r.Context(), stage, broker.Event{Date: date, Shard: 99, N: 99}, time.Now()))
		}
		if day := r.wantAllSent(); day.OnTime != day.Sent {
			r.Errorf("%d of %d were on time", day.OnTime, day.Sent)
		}
	})
}

func TestLostEventsAreAskedForAgain(t *testing.T) {
	for stage, at := range map[campaign.Role]time.Time{
		campaign.Shard: lead, campaign.Generate: lead.Add(time.Minute), campaign.Send: opens,
	} {
		t.Run(string(stage), func(t *testing.T) {
			run(t, 1000, func(r *rig) {
				r.start()
				until(at)
				b := r.Broker()
				defer b.Close()
				r.must(b.Clear(r.Context(), stage))
				r.wantAllSent()
			})
		})
	}
}
