package workers

import (
	"context"
	"fmt"
	"math"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/store/ledger"
)

// quotas returns this stage's allowances for a chunk: its round's, if it is of one, and then its date's.
func (w *worker) quotas(j job) (quotas []ledger.Quota) {
	limit, limited := schedule.DailyLimit(j.terms.Safety, j.Date)
	if !limited {
		return nil
	}
	if j.Allowance > 0 {
		quotas = append(quotas, ledger.Quota{Date: j.Date, Stage: w.role, Part: fmt.Sprint(j.Cohort), Limit: j.Allowance})
	}
	if w.role == campaign.Send || quotas == nil { // A round may be making up for digests that expired.
		quotas = append(quotas, ledger.Quota{Date: j.Date, Stage: w.role, Limit: limit, Used: j.terms.Mailed[j.Date]})
	}
	if q := &quotas[0]; w.role == campaign.Generate {
		// The limit is kept when sending. Here it only spares the recommender, with a margin for readers who leave meanwhile.
		q.Limit += min(q.Limit/10+1, math.MaxInt64-q.Limit)
	}
	return quotas
}

// spend returns how many of some readers fit in the allowances, and counts them.
func (w *worker) spend(ctx context.Context, j job, readers int) (_ int, err error) {
	for _, quota := range w.quotas(j) {
		if readers > 0 && err == nil {
			readers, _, err = w.ledger.Spend(ctx, quota, readers)
		}
	}
	return readers, err
}

// skipIfSpent skips a chunk's readers without asking the recommender, if there are
// digests enough. Those who have had one, and need it again, are counted already.
func (g *generator) skipIfSpent(ctx context.Context, j job) error {
	quotas := g.quotas(j)
	if quotas == nil {
		return nil
	}
	if _, left, err := g.ledger.Spend(ctx, quotas[0], 0); left > 0 || err != nil {
		return err
	}
	return g.update(ctx, j.Chunk, func(e *ledger.Entry) bool {
		over := verdicts{}
		for at, p := range e.Readers {
			if !p.HadItems {
				over[at] = skip(ledger.ReasonDailyLimit)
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
	l.charged = d.quotas(d.job) != nil
	granted, err := d.spend(ctx, d.job, fresh)
	if granted == fresh || err != nil {
		return err
	}
	kept := 0
	for i, at := range l.at {
		if !d.Readers[at].Charged {
			if granted--; granted < 0 {
				l.ended[at] = skip(ledger.ReasonDailyLimit)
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
