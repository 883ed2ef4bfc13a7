package permit

import (
	"context"
	"fmt"

	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/store/broker"
)

// ReservePositions reserves positions for some readers in a cohort's line, and returns
// the first. A reader's position decides when it is generated and sent, which
// keeps the load even however unevenly the shards hold the cohort. If the count
// is lost, the line starts again and the load is briefly doubled.
func ReservePositions(ctx context.Context, b *broker.Broker, date schedule.Date, cohort, readers int) (int64, error) {
	end, err := broker.Change(ctx, b.State, fmt.Sprintf("places.%s.%d", date, cohort), func(taken *int64) bool {
		*taken += int64(readers)
		return readers > 0
	})
	return end - int64(readers), err
}

// ForgetPositions removes the lines of a date that is over.
func ForgetPositions(ctx context.Context, b *broker.Broker, date schedule.Date) error {
	return b.State.Purge(ctx, fmt.Sprintf("places.%s.*", date))
}
