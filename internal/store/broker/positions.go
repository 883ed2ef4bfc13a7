package broker

import (
	"context"
	"fmt"

	"daybreak.email/daybreak/internal/model/schedule"
)

// ReservePositions reserves places for some readers in a cohort's line, and returns
// the first. A reader's place decides when it is generated and sent, which
// keeps the load even however unevenly the shards hold the cohort. If the count
// is lost, the line starts again and the load is briefly doubled.
func (b *Broker) ReservePositions(ctx context.Context, date schedule.Date, cohort, readers int) (int64, error) {
	end, err := Change(ctx, b.State, fmt.Sprintf("places.%s.%d", date, cohort), func(taken *int64) bool {
		*taken += int64(readers)
		return readers > 0
	})
	return end - int64(readers), err
}

// ForgetPositions removes the lines of a date that is over.
func (b *Broker) ForgetPositions(ctx context.Context, date schedule.Date) error {
	return b.State.Purge(ctx, fmt.Sprintf("places.%s.*", date))
}
