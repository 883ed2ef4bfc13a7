package scheduler

import (
	"context"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/ledger"
)

func (s *session) writesBack() bool { return s.cfg.WriteBack() != v1alpha1.WriteBack{} }

// sweepOwed asks for the write-back of chunks that have no event for it.
func (s *session) sweepOwed(ctx context.Context) error {
	if !s.writesBack() {
		return nil
	}
	suspects := map[ledger.Key]suspect{}
	var mends []func() error
	for _, day := range s.view.Days {
		for key, tally := range day.Owing {
			var lost bool
			if suspects[key], lost = s.watch(broker.WriteBack, s.sweeper.owing[key], tally, len(mends)); lost {
				mends = append(mends, func() error { return s.broker.Publish(ctx, broker.WriteBack, key.Event(), s.now) })
			}
		}
	}
	s.sweeper.owing = suspects
	return together(mends)
}

func (s *session) writeBackStatus() *v1alpha1.WriteBackStatus {
	if !s.writesBack() {
		return nil
	}
	backlog := &v1alpha1.WriteBackStatus{Batches: s.stages[broker.WriteBack].stored}
	for _, day := range s.view.Days {
		for _, cohort := range day.Cohorts {
			backlog.Readers += int64(cohort.Counts.Owed)
		}
	}
	return backlog
}
