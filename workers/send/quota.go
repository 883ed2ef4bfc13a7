package send

import (
	"context"

	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/workers/worker"
)

// charge counts letters against the date's limit, and skips the readers who do not fit.
func (d *delivery) charge(ctx context.Context, l *letters) error {
	fresh := 0
	for _, at := range l.at {
		if !d.Readers[at].Charged {
			fresh++
		}
	}
	l.charged = d.Quotas(d.Job) != nil
	granted, err := d.Spend(ctx, d.Job, fresh)
	if granted == fresh || err != nil {
		return err
	}
	kept := 0
	for i, at := range l.at {
		if !d.Readers[at].Charged {
			if granted--; granted < 0 {
				l.ended[at] = worker.Skip(outcome.ReasonDailyLimit)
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
		if p := &e.Readers[at]; l.charged && p.State == outcome.Generated && !p.Charged {
			p.Charged, changed = true, true
		}
	}
	return changed
}
