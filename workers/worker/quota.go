package worker

import (
	"context"
	"fmt"
	"math"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/store/ledger"
)

// Quotas returns this stage's allowances for a chunk: its round's, if it is of one, and then its date's.
func (w *Worker) Quotas(j Job) (quotas []ledger.Quota) {
	limit, limited := schedule.DailyLimit(j.Permit.Safety, j.Date)
	if !limited {
		return nil
	}
	if j.Allowance > 0 {
		quotas = append(quotas,
			ledger.Quota{Date: j.Date, Stage: w.Role, Part: fmt.Sprint(j.Cohort), Limit: j.Allowance})
	}
	if w.Role == campaign.Send || quotas == nil { // A round may be making up for digests that expired.
		quotas = append(quotas, ledger.Quota{Date: j.Date, Stage: w.Role, Limit: limit, Used: j.Permit.Mailed[j.Date]})
	}
	if q := &quotas[0]; w.Role == campaign.Generate {
		// The limit is kept when sending. Here it only spares the recommender, with a margin for readers who leave
		// meanwhile.
		q.Limit += min(q.Limit/10+1, math.MaxInt64-q.Limit)
	}
	return quotas
}

// Spend returns how many of some readers fit in the allowances, and counts them.
func (w *Worker) Spend(ctx context.Context, j Job, readers int) (_ int, err error) {
	for _, quota := range w.Quotas(j) {
		if readers > 0 && err == nil {
			readers, _, err = w.Ledger.Spend(ctx, quota, readers)
		}
	}
	return readers, err
}
