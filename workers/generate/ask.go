package generate

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/source/recommender"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/workers/worker"
)

// paceStep is how far ahead calls for single readers reserve their rate slots.
const paceStep = 100 * time.Millisecond

// failure is a call that failed in a way that may be its readers' doing.
type failure struct {
	questions []question
	err       error
}

// ask gets answers to as many questions as it can. A failure counts against a
// reader only once the recommender has shown that it answers for others.
func (g *generator) ask(ctx context.Context, j worker.Job, questions []question, makeRoom func()) error {
	start := time.Now()
	wait := g.startCalls(ctx, j, questions)
	if !g.source.Batched() { // One slow reader in hundreds must not keep the next chunks waiting.
		makeRoom()
	}
	failures, err := wait()
	for err == nil && len(failures) > 0 {
		if err = g.probe(ctx, j); err == nil {
			failures, err = g.narrow(ctx, j, failures)
		}
	}
	if len(questions) > 0 && !errors.As(err, new(otherError)) {
		g.recommender.Observe(ctx, start, err)
	}
	return err
}

// otherError is an error met while asking that is not the recommender's.
type otherError struct{ error }

func (e otherError) Unwrap() error { return e.error }

// narrow blames single readers for their failures, and asks again for each half of a batch.
func (g *generator) narrow(ctx context.Context, j worker.Job, failures []failure) (left []failure, err error) {
	for _, f := range failures {
		if len(f.questions) == 1 {
			f.questions[0].answered, f.questions[0].reply = true, recommender.Reply{Err: f.err}
			continue
		}
		for half := range slices.Chunk(f.questions, (len(f.questions)+1)/2) {
			failed, err := g.askAll(ctx, j, half)
			if err != nil {
				return nil, err
			}
			left = append(left, failed...)
		}
	}
	return left, nil
}

// askAll is startCalls, and waits.
func (g *generator) askAll(ctx context.Context, j worker.Job, questions []question) ([]failure, error) {
	return g.startCalls(ctx, j, questions)()
}

// startCalls starts each call at its time in the chunk's span, or at the rate
// limit if that has passed. The caller must then wait for them.
func (g *generator) startCalls(ctx context.Context, j worker.Job, questions []question) (wait func() ([]failure, error)) {
	// An outage stops new calls. Those under way finish, since their answers are paid for.
	starting, stop := context.WithCancelCause(ctx)
	var calls sync.WaitGroup
	var mu sync.Mutex
	var failures []failure
	err := g.pace(starting, j, len(questions), func(from, to int) {
		calls.Go(func() {
			defer func() { <-g.calls }()
			failed, err := g.call(ctx, j, questions[from:to])
			if err != nil {
				stop(err)
			} else if failed != nil {
				mu.Lock()
				defer mu.Unlock()
				failures = append(failures, failed...)
			}
		})
	})
	return func() ([]failure, error) {
		defer stop(nil)
		calls.Wait()
		if cause := context.Cause(starting); cause != nil {
			return nil, cause
		}
		if err != nil {
			return nil, otherError{err}
		}
		return failures, nil
	}
}

// pace calls start for each call's share of n readers when its time has come, holding a place in g.calls for it.
func (g *generator) pace(ctx context.Context, j worker.Job, n int, start func(from, to int)) error {
	planned := func(i int) time.Time { return j.Generate.At(float64(i) / float64(n)) }
	for i := 0; i < n; {
		if err := g.Broker.SleepUntil(ctx, planned(i)); err != nil {
			return err
		}
		// A batch is one call, unless that would be over a second's worth of the rate limit.
		due, longest, perCall := min(n-i, campaign.Batch), time.Second, campaign.Batch
		if !g.source.Batched() {
			due, longest, perCall = 1, paceStep, 1
			for soon := g.Broker.Now().Add(paceStep); i+due < n && planned(i+due).Before(soon); {
				due++
			}
		}
		slot, err := g.TakeSlot(ctx, j.Permit, due, longest)
		if err != nil {
			return err
		}
		for k := 0; k < slot.Readers; k += perCall {
			if err := g.Broker.SleepUntil(ctx, schedule.Latest(planned(i+k), slot.At(float64(k)/float64(slot.Readers)))); err != nil {
				return err
			}
			select {
			case g.calls <- struct{}{}:
			case <-ctx.Done():
				return ctx.Err()
			}
			start(i+k, i+min(k+perCall, slot.Readers))
		}
		i += slot.Readers
	}
	return nil
}

// call asks once. It returns an error only for what cannot be the readers' doing.
func (g *generator) call(ctx context.Context, j worker.Job, questions []question) (failures []failure, err error) {
	readers := make([]audience.Reader, len(questions))
	for i := range questions {
		readers[i] = questions[i].reader
	}
	start := time.Now()
	replies, err := g.source.Recommend(ctx, g.When(j), readers)
	g.Metrics.Called(g.recommender.Name, start, err)
	if _, refused := errors.AsType[*errs.Refusal](err); refused && ctx.Err() == nil {
		return []failure{{questions, err}}, nil
	}
	if err != nil {
		return nil, err
	}
	var witness *string
	for i, reply := range replies {
		if reply.Err != nil {
			failures = append(failures, failure{questions[i : i+1], reply.Err})
		} else {
			questions[i].answered, questions[i].reply, witness = true, reply, &readers[i].ID
		}
	}
	if witness != nil {
		g.witness.Store(witness)
	}
	return failures, nil
}

// awaitRecommender waits out an outage, taking its turn as the probe.
func (g *generator) awaitRecommender(ctx context.Context, j worker.Job) error {
	start := time.Now()
	probe, err := g.recommender.Await(ctx)
	defer g.recommender.Release(probe)
	if err != nil {
		return err
	}
	if probe {
		asked := time.Now()
		if err = g.probe(ctx, j); !errors.As(err, new(otherError)) {
			g.recommender.Observe(ctx, asked, err)
		}
		if errors.Is(err, errNobodyToAsk) { // The chunk needs no call to be finished.
			return nil
		}
	}
	if err == nil && time.Since(start) > time.Second { // The chunk may have expired meanwhile.
		return broker.ErrHeld
	}
	return err
}

// errNobodyToAsk is a probe's answer when it has learnt nothing.
var errNobodyToAsk = errors.New("no reader is left to ask the recommender about")

// askable returns those of some readers who still want mail.
func (g *generator) askable(ctx context.Context, j worker.Job, ids []string) ([]audience.Reader, error) {
	readers, _, err := g.Read(ctx, j, ids)
	return slices.DeleteFunc(readers, func(r audience.Reader) bool {
		_, _, ok := worker.Screen(&r)
		return !ok
	}), err
}

// probe returns nil if the recommender answers for anyone. It tries readers
// that have had an answer before, and then one that has not.
func (g *generator) probe(ctx context.Context, j worker.Job) error {
	var ids []string
	if id := g.witness.Load(); id != nil {
		ids = append(ids, *id)
	}
	var had []int
	for i, p := range j.Readers {
		if p.HadItems {
			had = append(had, i)
		}
	}
	for _, among := range [][]int{had, j.In(outcome.Selected)} {
		if len(among) > 0 {
			ids = append(ids, j.IDs[among[rand.IntN(len(among))]])
		}
	}
	readers, err := g.askable(ctx, j, slices.Compact(ids))
	if err == nil && len(readers) == 0 { // They have left since.
		readers, err = g.askable(ctx, j, j.IDsAt(j.In(outcome.Selected)))
		readers = readers[:min(len(readers), 1)]
	}
	if err != nil {
		return otherError{err}
	}
	var last error = otherError{errNobodyToAsk}
	for _, reader := range readers {
		failures, err := g.askAll(ctx, j, []question{{reader: reader}})
		if len(failures) == 0 {
			return err
		}
		last = failures[0].err
	}
	return last
}
