package scheduler

import (
	"log/slog"
	"slices"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/internal/store/permit"
)

// state is what every part of a session shares: the connection, and what the present step has seen.
type state struct {
	broker *broker.Broker
	ledger *ledger.Ledger
	log    *slog.Logger
	cfg    *campaign.Config
	hash   string // Of cfg.

	// now is the broker's time when the ledger was read.
	now time.Time
	// full is true while the broker has storage only for finishing sends.
	full     bool
	identity ledger.Identity
	// view is nil until the ledger is read, and after its identity changes.
	view *ledger.View
	// permit is what the stages' permits have in common.
	permit permit.Permit
}

// held reports whether generating and sending are stopped.
func (s *state) held() bool { return s.cfg.Spec.Suspend || s.view.Brake.Engaged }

func (s *state) writesBack() bool { return s.cfg.WriteBack() != v1alpha1.WriteBack{} }

func (s *state) withheld(c *ledger.Cohort) bool {
	return slices.Contains(s.identity.Withheld, c.Date)
}

// selection staggers shards over a tick, so that each is selected before its share is generated.
func (s *state) selection(from time.Time, generate schedule.Span) schedule.Span {
	length := min(schedule.Tick(s.cfg.Spec.Schedule), generate.To.Sub(from)/2)
	return schedule.Span{From: from, To: from.Add(max(0, length))}
}
