package feedback

import (
	"context"
	"slices"
	"time"

	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/workers/worker"
)

const (
	// bounceDays is how many dates back a delayed bounce is looked for. Mail servers give up within five days.
	bounceDays = 5
	// clockSlack allows for a provider whose clock is behind the broker's.
	clockSlack = time.Minute
)

// matchByAddress gives each delayed bounce the ref of the last digest that went to its address before it.
// Those that match none are about the account's other mail, and are left out.
func (f *feedback) matchByAddress(ctx context.Context, reports []worker.Report) ([]worker.Report, error) {
	wanted := map[ledger.Fingerprint][]*worker.Report{}
	for i := range reports {
		if r := &reports[i]; r.Unmatched != nil {
			wanted[worker.Fingerprint(*r.Unmatched)] = append(wanted[worker.Fingerprint(*r.Unmatched)], r)
		}
	}
	unmatched := func(r worker.Report) bool { return r.Unmatched != nil }
	today := schedule.DateOf(f.Broker.Now().UTC())
	// It is already tomorrow in the east.
	for back := -1; back <= bounceDays && slices.ContainsFunc(reports, unmatched); back++ {
		err := f.Ledger.Chunks(ctx, today.Add(-back), -1, func(c *ledger.Chunk) error {
			for at, p := range c.Readers {
				for _, r := range wanted[c.Addresses.At(at)] {
					if r.Unmatched != nil && mayHaveBounced(p, r.At) {
						r.Ref, r.Address, r.Unmatched = c.Ref(at), r.Unmatched, nil
					}
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(reports, unmatched), nil
}

// mayHaveBounced reports whether a reader's digest had left by the time of a bounce.
func mayHaveBounced(p ledger.Progress, bounce time.Time) bool {
	left := p.State == outcome.Sent || p.State == outcome.Sending || p.State == outcome.Unknown
	return left && !time.Unix(p.At, 0).After(bounce.Add(clockSlack))
}
