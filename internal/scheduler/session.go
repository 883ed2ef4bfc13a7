package scheduler

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/scheduler/snapshot"
	"daybreak.email/daybreak/internal/scheduler/status"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/internal/store/permit"
)

// session is a Scheduler's work with one broker. All but the connection can be made again from the ledger.
type session struct {
	*Scheduler
	broker *broker.Broker
	ledger *ledger.Ledger
	cfg    *campaign.Config
	hash   string // Of cfg.

	configured bool
	// full is true while the broker has room only for finishing sends.
	full     bool
	reserve  permit.Reserve
	identity ledger.Identity
	// doubted is true once a worker has seen this identity go backwards.
	doubted bool
	// reconnects is the broker's count when the ledger was last verified.
	reconnects uint64
	// view is nil until the ledger is read, and after its identity changes.
	view *ledger.View

	now       time.Time
	terms     permit.Permit
	stages    map[campaign.Role]*stage
	planner   planner
	sweeper   sweeper
	tidier    tidier
	snapshots snapshot.Publisher
	// recheckedAt is when empty days were last looked into.
	recheckedAt time.Time
}

func newSession(s *Scheduler, b *broker.Broker, cfg *campaign.Config) *session {
	b.QueuesInMemory = s.opts.Alone // takeOver clears them.
	session := &session{Scheduler: s, broker: b, ledger: ledger.New(b), cfg: cfg, hash: cfg.Hash(), stages: map[campaign.Role]*stage{}}
	for _, role := range campaign.Stages {
		session.stages[role] = &stage{}
	}
	session.stages[campaign.Feedback], session.stages[broker.WriteBack] = &stage{}, &stage{}
	return session
}

func (s *session) serves(cfg *campaign.Config) bool {
	return broker.NameOf(cfg) == s.broker.Name() && reflect.DeepEqual(cfg.Spec.NATS.External, s.cfg.Spec.NATS.External)
}

func (s *session) close() {
	if s != nil {
		s.broker.Close()
	}
}

// step looks, acts and reports. It returns a report whenever it could look.
func (s *session) step(ctx context.Context, cfg *campaign.Config) (*status.Report, error) {
	if cfg != s.cfg {
		s.cfg, s.hash = cfg, cfg.Hash()
	}
	for _, look := range []func(context.Context) error{s.configure, s.keepRoom, s.verify, s.readQueues, s.readLedger, s.brake, s.setTerms} {
		if err := look(ctx); err != nil {
			s.configured = false
			if cfg.Spec.Suspend { // Stopping needs no ledger.
				_ = permit.Hold(ctx, s.broker) // If it fails too, the next step tries again.
			}
			return nil, err
		}
	}
	// One of these failing, as when the disk is full, must not keep the others from making room.
	err := errors.Join(s.askForCensus(ctx), s.plan(ctx), s.dispatch(ctx), s.sweep(ctx), s.sweepOwed(ctx), s.mendEmpty(ctx),
		s.tidy(ctx))
	report, reportErr := s.fold(ctx)
	if err = errors.Join(err, reportErr); err != nil {
		s.configured = false
	}
	return report, err
}

func (s *session) configure(ctx context.Context) error {
	if s.configured {
		return nil
	}
	s.reserve.Recheck()
	err := s.broker.Configure(ctx)
	s.configured = err == nil
	return err
}

func (s *session) keepRoom(ctx context.Context) (err error) {
	s.full, err = s.reserve.Keep(ctx, s.broker)
	return err
}

func (s *session) readLedger(ctx context.Context) error {
	if s.view != nil {
		err := s.view.CatchUp(ctx)
		s.now = s.broker.Now()
		return err
	}
	view, err := s.ledger.View(ctx)
	if err != nil {
		return err
	}
	began, err := permit.TakeTurn(ctx, s.broker)
	if err != nil {
		return err
	}
	s.view, s.now, s.planner, s.sweeper, s.tidier = view, s.broker.Now(), planner{began: began}, sweeper{}, tidier{}
	if s.opts.Alone {
		if err = s.takeOver(ctx); err != nil {
			s.view = nil
		}
	}
	return err
}

// setTerms lets the workers work, now that the ledger is known to be whole.
func (s *session) setTerms(ctx context.Context) error {
	s.terms = permit.Permit{Since: s.identity.Since, Floor: max(s.view.Sequence, uint64(s.known.Sequence))}
	for date, day := range s.view.Days {
		if day.Cancelled {
			s.terms.Cancelled = append(s.terms.Cancelled, date)
		}
	}
	slices.Sort(s.terms.Cancelled)
	s.terms.Withheld = s.identity.Withheld
	s.terms.Safety, s.terms.Mailed = s.dailyLimits()
	s.ledger.Trust(s.terms)
	for _, role := range campaign.Stages {
		terms := s.terms
		terms.Held, terms.PerSecond = s.held() && role != campaign.Shard, status.LimitOf(&s.cfg.Spec, role)
		doubted, err := permit.Set(ctx, s.broker, role, terms)
		if err != nil {
			return err
		}
		if doubted {
			s.doubted = true
			return ledger.ErrWentBack
		}
	}
	return nil
}

func (s *session) held() bool { return s.cfg.Spec.Suspend || s.view.Brake.Engaged }

func (s *session) fold(ctx context.Context) (*status.Report, error) {
	problems, err := permit.Problems(ctx, s.broker)
	facts := &status.Facts{Now: s.now, Spec: &s.cfg.Spec, View: s.view, Upcoming: s.upcoming(), Measured: s.measure()}
	if s.full {
		facts.Problems = append(facts.Problems, errs.ProblemOf("BrokerFull", fmt.Errorf("selecting and generating wait for sends to make room, since %w", broker.ErrFull)))
	}
	facts.Problems = append(facts.Problems, s.withholding()...)
	var aside []status.Problem // They keep no mail from being on time.
	for _, p := range problems {
		if p.Config != s.hash { // An edit may have mended it. If not, the new workers will say so.
			continue
		}
		message := fmt.Sprintf("the %s stage is waiting: %s", p.Role, p.Message)
		problem := status.Problem{Reason: p.Reason, Message: message, Stalled: p.Stalled}
		if p.Role == campaign.Feedback {
			aside = append(aside, problem)
		} else {
			facts.Problems = append(facts.Problems, problem)
		}
	}
	report := status.Fold(facts)
	report.WriteBack = s.writeBackStatus()
	if !s.opts.SendNow || s.settled() { // Nor may they end a run early.
		report.Problems = append(report.Problems, aside...)
	}
	report.Checked = s.view.Census != nil && s.view.Census.Config == s.hash
	report.Settled = s.settled() && (len(aside) > 0 || report.WriteBack == nil || *report.WriteBack == v1alpha1.WriteBackStatus{})
	report.Stages = map[campaign.Role]status.Stage{}
	for role, stage := range s.stages {
		report.Stages[role] = status.Stage{Backlog: stage.queue.Waiting + stage.queue.Held, Overdue: stage.overdue}
	}
	s.remember(report)
	if err := s.snapshots.Publish(ctx, s.broker, facts, report); err != nil { // People's commands then fold the ledger themselves.
		s.opts.Log.Debug("the snapshot was not published", "error", err)
	}
	return report, err
}
