// Package send owns the role that rechecks readers, renders their mail and hands it to the provider, once.
package send

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"daybreak.email/daybreak/internal/call"
	"daybreak.email/daybreak/internal/compose"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/provider"
	"daybreak.email/daybreak/internal/provider/providers"
	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/source/recommender"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/workers/worker"
)

const (
	// sendSlice is how much of the rate limit one round usually takes, so that no second sees much more than its share.
	sendSlice = 100 * time.Millisecond
	// roundLasts is how long the calls of one round may be expected to take, if it is more than a batch.
	// A round holds all its readers meanwhile, so with maxSending this allows 9,600 mails a second or more.
	roundLasts = 250 * time.Millisecond
	// maxSending bounds the readers whose mail one replica holds.
	maxSending = 24 * campaign.Batch
)

// Run is the send role.
func Run(ctx context.Context, w *worker.Worker) error {
	s := newSender(w)
	defer s.provider.Close()
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { s.watchProvider(ctx) })
	w.Consume(ctx, campaign.Send, s.slots(), w.WithChunk(s.send))
	return nil
}

// sender is the send stage.
type sender struct {
	*worker.Worker
	provider provider.Provider
	breaker  *call.Breaker
	valve    *valve
	sending  *semaphore.Weighted
	// perCall is how many mails the provider takes at once.
	perCall  int
	composer *compose.Composer
	signing  *call.Breaker
	// lastCall is how long the provider took over the last call that it answered.
	lastCall atomic.Int64
	// keepItems is true if write-back needs to know what each reader was sent.
	keepItems bool
}

func newSender(w *worker.Worker) *sender {
	s := &sender{
		Worker: w, provider: providers.New(w.Config, w.Secrets), breaker: w.NewBreaker("provider", "ProviderUnavailable"),
		composer: compose.New(w.Config, w.Templates, w.DB), signing: w.NewBreaker("keys", "SecretInvalid"),
		sending:   semaphore.NewWeighted(maxSending),
		keepItems: audience.WantsItems(w.Config.Spec.WriteBack),
	}
	if w.Config.Shadow() {
		s.provider = shadow{s.provider}
	}
	calls, perCall := s.provider.Capacity()
	s.valve, s.perCall = &valve{most: calls}, perCall
	return s
}

// slots lets the next chunks load while the provider is busy with others.
func (s *sender) slots() int { return s.valve.most + 2 }

// send works through a chunk's generated readers, as many at a time as the rate limit allows.
func (s *sender) send(ctx context.Context, j worker.Job) error {
	if len(j.In(outcome.Generated)) == 0 {
		return j.Queue(ctx, campaign.Generate) // The last attempt may have found its replies missing, and died.
	}
	if err := s.WaitFor(ctx, j.SendAt); err != nil {
		return err
	}
	d := &delivery{sender: s, Job: j, deferred: map[int]bool{}, replies: make([]recommender.Reply, len(j.IDs))}
	for {
		waiting := slices.DeleteFunc(j.In(outcome.Generated), func(at int) bool { return d.deferred[at] })
		switch {
		case len(waiting) == 0:
			return d.postpone(ctx)
		case j.Mark != nil: // Another sender has the chunk, or had it and died.
			return broker.Postponed{At: s.Broker.Now().Add(2 * broker.Early)}
		}
		if err := d.round(ctx, waiting); err != nil {
			return err
		}
	}
}

// delivery is one sender's time with one chunk.
type delivery struct {
	*sender
	worker.Job
	// replies holds the stored replies by position, from those of the chunk's Digests that are loaded.
	replies []recommender.Reply
	loaded  []uint64
	// deferred holds the readers that the provider asked to be tried later.
	deferred map[int]bool
	// regenerate is true if some readers lost their stored reply, and go back a stage.
	regenerate bool
	// termsAt is when the job's terms were read.
	termsAt time.Time
}

// round takes a rate slot, reads the rows again, renders, and hands over. All
// waiting comes before the read, so that the answer is fresh when the mail leaves.
func (d *delivery) round(ctx context.Context, waiting []int) error {
	probe, err := d.breaker.Await(ctx)
	if err != nil {
		return err
	}
	defer d.breaker.Release(probe)
	if probe { // If this is lost too, it costs one reader. It is not always the same one, whose mail may be the cause.
		waiting = waiting[rand.IntN(len(waiting)):][:1]
	}
	waiting = waiting[:min(len(waiting), d.roundSize())]
	if err := d.sending.Acquire(ctx, int64(len(waiting))); err != nil {
		return err
	}
	defer d.sending.Release(int64(len(waiting)))
	if err := d.valve.enter(ctx); err != nil {
		return err
	}
	defer d.valve.leave()
	outage := func() bool { return !probe && d.breaker.Down() }
	if outage() {
		return nil
	}
	slot, err := d.TakeSlot(ctx, d.Permit, len(waiting), d.slice())
	if err != nil || outage() || !d.valve.pass() {
		return err
	}
	defer d.valve.passed()
	began := time.Now()
	d.Permit, d.termsAt, waiting = slot.Permit, began, waiting[:slot.Readers]
	if err := d.load(ctx, waiting); err != nil {
		return err
	}
	checked, err := d.recheck(ctx, waiting)
	if err != nil {
		return err
	}
	if err := d.handOver(ctx, checked, began); err != nil {
		return err
	}
	d.unload(waiting)
	if d.regenerate {
		d.regenerate = false
		return d.Queue(ctx, campaign.Generate)
	}
	return nil
}

// nextLetters composes a batch, and makes sure that it may still go.
func (d *delivery) nextLetters(ctx context.Context, c *recheck, into *batch) (*letters, error) {
	l := d.compose(c, into)
	if time.Since(d.termsAt) > time.Second { // The campaign may have been stopped since.
		slot, err := d.TakeSlot(ctx, d.Permit, 0, 0)
		if err != nil {
			return &letters{}, err
		}
		d.Permit, d.termsAt = slot.Permit, time.Now()
	}
	if err := d.charge(ctx, l); err != nil {
		return &letters{}, err
	}
	return l, nil
}

// slice returns how much of the rate limit a round takes. Where few calls may run at
// once and each is slow, as over SMTP, sendSlice for each would not reach the limit.
func (d *delivery) slice() time.Duration {
	return min(max(sendSlice, time.Duration(d.lastCall.Load())*3/2/time.Duration(d.valve.most)), time.Second)
}

// roundSize returns how many readers to recheck together. A quick provider gets
// several batches in a round, where one write settles a call and marks the next.
func (d *delivery) roundSize() int {
	size := d.perCall * d.valve.callsIn(roundLasts)
	if limit := d.Permit.PerSecond; limit > 0 {
		size = min(size, int(float64(limit)*sendSlice.Seconds()))
	}
	return max(size, campaign.Batch)
}

// postpone sets a later time for the readers that the provider deferred, if any.
func (d *delivery) postpone(ctx context.Context) error {
	tries := 0
	for _, at := range d.In(outcome.Generated) {
		tries = max(tries, d.Readers[at].Tries)
	}
	if tries == 0 {
		return nil
	}
	again := d.Broker.Now().Add(min(time.Second<<min(tries, 10), 15*time.Minute))
	err := d.UpdateChunk(ctx, d.Chunk, func(e *ledger.Entry) bool {
		e.SendAt = again
		return true
	})
	if err != nil {
		return err
	}
	return broker.Postponed{At: again}
}
