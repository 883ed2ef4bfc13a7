package generate

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"daybreak.email/daybreak/internal/compose"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/workers/worker"
)

// awaitRecommender waits out an outage, taking its turn as the probe.
func (g *generator) awaitRecommender(ctx context.Context, j worker.Job) error {
	start := time.Now()
	probe, err := g.recommender.Await(ctx)
	defer g.recommender.Release(probe)
	if err != nil {
		return err
	}
	if probe {
		if err = g.probe(ctx, j); errors.Is(err, errNobodyToAsk) { // The chunk needs no call to be finished.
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
		_, err := compose.Screen(&r)
		return err != nil
	}), err
}

// probe returns nil if the recommender answers for anyone, and tells the breaker. It tries readers
// that have had an answer before, and then one that has not.
func (g *generator) probe(ctx context.Context, j worker.Job) error {
	var ids []string
	if id := g.lastAnswered.Load(); id != nil {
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
		return err
	}
	if len(readers) == 0 {
		return errNobodyToAsk
	}
	start := time.Now()
	var failures []failure
	for _, reader := range readers {
		// It does not wait for a place among g.calls, where each call ahead of it may take the whole timeout.
		err := g.pace(ctx, j, 1, func(int, int) (err error) {
			failures, err = g.askOnce(ctx, j, []question{{reader: reader}})
			return err
		})
		if len(failures) == 0 || err != nil {
			return err
		}
	}
	g.recommender.Observe(ctx, start, failures[0].Err)
	return failures[0].Err
}
