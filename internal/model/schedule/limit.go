package schedule

import (
	"math"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
)

// DailyLimit returns the most mails that a date may have, and whether there is a limit at all.
func DailyLimit(safety v1alpha1.Safety, date Date) (limit int64, limited bool) {
	limit = math.MaxInt64
	if safety.MaxSendsPerDay > 0 {
		limit = safety.MaxSendsPerDay
	}
	if warmUp := safety.WarmUp; warmUp != nil {
		day := max(0, int(date.midnightUTC().Sub(Date(warmUp.StartDate).midnightUTC())/(24*time.Hour)))
		if day < len(warmUp.DailyLimits) {
			limit = min(limit, warmUp.DailyLimits[day])
		}
	}
	return limit, limit < math.MaxInt64
}
