package generate

import (
	"context"

	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/workers/worker"
)

// skipIfSpent skips a chunk's readers without asking the recommender, if there are
// digests enough. Those who have had one, and need it again, are counted already.
func (g *generator) skipIfSpent(ctx context.Context, j worker.Job) error {
	quotas := g.Quotas(j)
	if quotas == nil {
		return nil
	}
	if _, left, err := g.Ledger.Spend(ctx, quotas[0], 0); left > 0 || err != nil {
		return err
	}
	return g.UpdateChunk(ctx, j.Chunk, func(e *ledger.Entry) bool {
		over := worker.Outcomes{}
		for at, p := range e.Readers {
			if !p.HadItems {
				over[at] = worker.Skip(outcome.ReasonDailyLimit)
			}
		}
		return over.Apply(e, outcome.Selected, g.Broker.Now())
	})
}
