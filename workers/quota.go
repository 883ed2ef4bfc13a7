package workers

import (
	"context"
	"math"

	"daybreak.email/daybreak/internal/campaign"
	"daybreak.email/daybreak/internal/ledger"
	"daybreak.email/daybreak/internal/schedule"
)

const reasonDailyLimit = "dailyLimit"

// quota returns this stage's allowance for a chunk's date, if there is a limit.
func (w *worker) quota(j job) (ledger.Quota, bool) {
	limit, limited := schedule.DailyLimit(j.terms.Safety, j.Date)
	if limited && w.role == campaign.Generate {
		// The limit is kept when sending. Here it only spares the recommender, with a margin for readers who leave meanwhile.
		limit += min(limit/10+1, math.MaxInt64-limit)
	}
	return ledger.Quota{Date: j.Date, Stage: w.role, Limit: limit, Used: j.terms.Mailed[j.Date]}, limited
}

// spend returns how many of some readers fit in the allowance, and counts them.
func (w *worker) spend(ctx context.Context, j job, readers int) (int, error) {
	quota, limited := w.quota(j)
	if !limited || readers == 0 {
		return readers, nil
	}
	granted, _, err := w.ledger.Spend(ctx, quota, readers)
	return granted, err
}

// skipIfSpent skips a chunk's readers without asking the recommender, if the date
// has digests enough. Those who have had one, and need it again, are counted already.
func (g *generator) skipIfSpent(ctx context.Context, j job) error {
	quota, limited := g.quota(j)
	if !limited {
		return nil
	}
	if _, left, err := g.ledger.Spend(ctx, quota, 0); left > 0 || err != nil {
		return err
	}
	return g.update(ctx, j.Chunk, func(e *ledger.Entry) bool {
		over := verdicts{}
		for at, p := range e.Readers {
			if !p.HadItems {
				over[at] = skip(reasonDailyLimit)
			}
		}
		return over.apply(e, ledger.Selected, g.broker.Now())
	})
}

// charge counts letters against the date's limit, and skips the readers who do not fit.
func (d *delivery) charge(ctx context.Context, l *letters) error {
	fresh := 0
	for _, at := range l.at {
		if !d.Readers[at].Charged {
			fresh++
		}
	}
	_, l.charged = d.quota(d.job)
	granted, err := d.spend(ctx, d.job, fresh)
	if granted == fresh || err != nil {
		return err
	}
	kept := 0
	for i, at := range l.at {
		if !d.Readers[at].Charged {
			if granted--; granted < 0 {
				l.ended[at] = skip(reasonDailyLimit)
				continue
			}
		}
		l.at[kept], l.messages[kept] = at, l.messages[i]
		kept++
	}
	l.at, l.messages = l.at[:kept], l.messages[:kept]
	return nil
}

// noteCharged keeps letters that miss this round, as over a slow relay, from being counted again in the next.
func (l *letters) noteCharged(e *ledger.Entry) (changed bool) {
	for _, at := range l.at {
		if p := &e.Readers[at]; l.charged && p.State == ledger.Generated && !p.Charged {
			p.Charged, changed = true, true
		}
	}
	return changed
}
