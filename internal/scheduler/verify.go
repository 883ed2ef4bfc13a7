package scheduler

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/scheduler/status"
	"daybreak.email/daybreak/internal/store/ledger"
)

// memory is what is known of the ledger from outside the broker.
type memory struct {
	v1alpha1.LedgerStatus
	days []v1alpha1.Day
	// braked is the condition, while the brake is engaged.
	braked *metav1.Condition
}

func remembered(last *v1alpha1.LedgerStatus, days []v1alpha1.Day, conditions []metav1.Condition) memory {
	return memory{LedgerStatus: *last, days: days, braked: meta.FindStatusCondition(conditions, v1alpha1.ConditionBraked).DeepCopy()}
}

func (m *memory) since() time.Time {
	since, _ := time.Parse(time.RFC3339Nano, m.Identity) // Zero if nothing is known.
	return since
}

// remember fills in a report's account of the ledger, and keeps it for verify.
func (s *session) remember(r *status.Report) {
	r.Ledger.Name, r.Ledger.Identity = s.broker.Name(), s.identity.Since.Format(time.RFC3339Nano)
	r.Ledger.Sequence = max(int64(s.view.ChunkSequence), s.known.Sequence)
	r.Ledger.Incident = s.identity.Incident
	s.known = remembered(r.Ledger, r.Days, r.Conditions)
}

// verify checks that the ledger is the one last seen, and has lost nothing.
// If not, it starts a new identity, under which no cohort whose delivery has
// already opened is sent: the ledger cannot say who of them has been mailed.
func (s *session) verify(ctx context.Context) error {
	id, err := s.ledger.Identity(ctx)
	if err != nil {
		return err
	}
	known := s.known.since()
	floor := uint64(s.known.Sequence)
	if s.view != nil {
		floor = max(floor, s.view.Sequence)
	}
	if !id.Since.Equal(known) {
		floor = 0
	}
	reconnects := s.broker.Reconnects()
	below, err := s.ledger.IsBelow(ctx, floor) // This sets the clock too.
	if restarted := s.view == nil || reconnects != s.reconnects; restarted && floor > 0 && !below && err == nil {
		below, err = s.ledger.IsCutShort(ctx, uint64(s.known.Sequence))
	}
	if err != nil {
		return err
	}
	now := schedule.Latest(s.broker.Now(), schedule.Latest(known, id.Since).Add(time.Nanosecond))
	switch {
	case id.Since.IsZero() && known.IsZero():
		id, err = s.ledger.Renew(ctx, id, now, "")
	case id.Since.IsZero():
		if err = s.carry(ctx, now); err == nil {
			id, err = s.renew(ctx, id, now, "the broker had lost the ledger")
		}
	case below || id.Doubted || id.Since.Before(known) || (s.doubted && id.Since.Equal(known)):
		id, err = s.renew(ctx, id, now, "the ledger had gone back to an older copy")
	}
	if err != nil {
		return err
	}
	if !id.Since.Equal(known) {
		s.view, s.doubted = nil, false
		s.known = memory{LedgerStatus: v1alpha1.LedgerStatus{Name: s.broker.Name(), Identity: id.Since.Format(time.RFC3339Nano)}, days: s.known.days}
	}
	s.identity, s.reconnects = id, reconnects
	return nil
}

func (s *session) renew(ctx context.Context, old ledger.Identity, now time.Time, what string) (ledger.Identity, error) {
	incident := fmt.Sprintf("at %s %s; so that nobody is mailed twice, cohorts whose delivery window had opened get no more mail, and their unfinished readers are unknown",
		now.Format(time.RFC3339), what)
	withheld, err := s.datesToWithhold(ctx, old, now)
	if err != nil {
		return old, err
	}
	if len(withheld) > 0 {
		incident += fmt.Sprintf("; nor do the readers of %s that it does not hold", withheld)
	}
	s.opts.Log.Error(incident)
	if err := s.keepBrake(ctx, now, what); err != nil {
		return old, err
	}
	return s.ledger.Renew(ctx, old, now, incident, withheld...)
}

// carry puts the counts that the status remembers into a new ledger.
func (s *session) carry(ctx context.Context, now time.Time) error {
	for _, known := range s.known.days {
		day := *known.DeepCopy()
		var lost, again int64
		for _, cohort := range s.known.Pending {
			switch {
			case cohort.Date != day.Date:
			case cohort.Opens.Time.Before(now):
				lost += cohort.Unfinished
			default: // It is planned and counted anew.
				again += cohort.Unfinished
			}
		}
		day.Unknown += lost
		status.Count(&day.Reasons, string(outcome.ReasonLedgerLost), lost)
		day.Selected = status.Finished(&day)
		if day.Phase != v1alpha1.PhaseComplete {
			day.Expected, day.Filtered = day.Selected, nil
			day.Generated = max(day.Sent, min(day.Generated-again, day.Selected))
		}
		if err := s.ledger.Carry(ctx, day); err != nil {
			return err
		}
	}
	return nil
}
