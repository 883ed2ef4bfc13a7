package scheduler

import (
	"context"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/scheduler/status"
	"daybreak.email/daybreak/internal/store/ledger"
)

// tokenLayout makes the value that releases a brake of the time when it engaged.
const tokenLayout = "20060102T150405Z"

// brake engages or releases the brake. It runs before the terms are set, so that a restart lets no mail slip out.
func (s *session) brake(ctx context.Context) error {
	if s.cfg.Events() == nil && !s.view.Brake.Engaged {
		return nil
	}
	days := status.Days(&status.Facts{Now: s.now, View: s.view})
	next, changed := status.NextBrake(s.view.Brake, s.cfg.Spec.Safety, days, s.cfg.ReleaseBrake, s.now.Format(tokenLayout))
	if !changed {
		return nil
	}
	current, err := s.ledger.SetBrake(ctx, s.view.Brake, next)
	if err != nil {
		return err
	}
	s.view.Brake = current
	s.opts.Log.Warn("the brake has changed", "engaged", current.Engaged, "cause", current.Cause)
	return nil
}

// keepBrake puts the brake back as the status shows it, in a ledger that has lost it.
func (s *session) keepBrake(ctx context.Context, now time.Time, incident string) error {
	token := now.Format(tokenLayout)
	if s.known.braked != nil {
		cause := "it was engaged when " + incident + ", and recent suppressions may be gone"
		return s.ledger.ForceBrake(ctx, ledger.Brake{Engaged: true, Reason: s.known.braked.Reason, Cause: cause, Token: token})
	}
	brake, harmed := status.NextBrake(ledger.Brake{}, s.cfg.Spec.Safety, s.known.days, "", token)
	if !harmed {
		return nil
	}
	released, _ := status.NextBrake(brake, s.cfg.Spec.Safety, s.known.days, token, "") // Only a person can have.
	return s.ledger.ForceBrake(ctx, released)
}

// dailyLimits returns what workers need to keep to the daily limits. The counts
// cover mail from before a limit was set, or from a ledger that was lost.
func (s *session) dailyLimits() (limits v1alpha1.Safety, mailed map[schedule.Date]int64) {
	limits = v1alpha1.Safety{MaxSendsPerDay: s.cfg.Spec.Safety.MaxSendsPerDay, WarmUp: s.cfg.Spec.Safety.WarmUp}
	for date, day := range s.view.Days {
		if _, limited := schedule.DailyLimit(limits, date); limited {
			if mailed == nil {
				mailed = map[schedule.Date]int64{}
			}
			counts := status.FoldDay(day, nil, s.now)
			mailed[date] = counts.Sent + counts.Unknown
		}
	}
	return limits, mailed
}
