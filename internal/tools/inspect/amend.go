package inspect

import (
	"context"
	"fmt"
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/scheduler/snapshot"
	"daybreak.email/daybreak/internal/scheduler/status"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/internal/store/suppress"
)

// cancelAhead keeps a mistyped year from cancelling a day that nobody will remember.
const cancelAhead = 8

// Resend is a request to mail some of a date's readers again, and what came of it.
type Resend struct {
	Date   schedule.Date   `json:"date"`
	States []outcome.State `json:"states"`
	// AsOf is when the readers were counted. Nobody who ends later is touched.
	AsOf time.Time `json:"asOf,omitzero"`
	// Readers counts those who can be mailed again, and Outcomes the same by "state/reason".
	Readers  int64            `json:"readers"`
	Outcomes map[string]int64 `json:"outcomes,omitempty"`
	// Expired counts those whose digest is too old to send.
	Expired int64 `json:"expired"`
	// Queued is how many were put back in the pipeline.
	Queued  int64 `json:"queued"`
	Running bool  `json:"running"`
}

var (
	askCountResend = define("count-resend", (*desk).countResend, campaign.Stages...)
	askResend      = define("resend", (*desk).resend, campaign.Stages...)
	askCountCancel = define("count-cancel", (*desk).countCancel, campaign.Stages...)
	askCancel      = define("cancel", (*desk).cancel, campaign.Stages...)
	askLift        = define("lift", (*desk).lift, campaign.Stages...)
)

// CountResend counts the readers of a date who ended in some states. It changes nothing.
func CountResend(ctx context.Context, c Campaign, date schedule.Date, states []outcome.State) (*Resend, error) {
	return askCountResend.ask(ctx, c, Resend{Date: date, States: states})
}

// Do queues the readers who were counted.
func (r *Resend) Do(ctx context.Context, c Campaign) (err error) {
	r.Queued, err = askResend.ask(ctx, c, *r)
	return err
}

func (d *desk) countResend(ctx context.Context, r Resend) (*Resend, error) {
	day, now, err := d.openDay(ctx, r.Date)
	switch {
	case err != nil:
		return nil, err
	case len(day.Cohorts) == 0:
		return nil, fmt.Errorf("the ledger has no reader on %s: daybreak status lists its dates", r.Date)
	case day.Cancelled:
		return nil, fmt.Errorf("%s is cancelled, so it gets no more mail", r.Date)
	}
	r.AsOf = now
	if r.Outcomes, r.Expired, err = d.ledger.CountResend(ctx, day, r.States, now, d.pastMidnight); err != nil {
		return nil, err
	}
	r.Readers = status.Sum(r.Outcomes)
	_, r.Running = snapshot.Latest(ctx, d.broker)
	return &r, nil
}

func (d *desk) resend(ctx context.Context, r Resend) (int64, error) {
	day, _, err := d.openDay(ctx, r.Date)
	if err != nil {
		return 0, err
	}
	return d.ledger.Resend(ctx, day, r.States, r.AsOf, d.pastMidnight)
}

func (d *desk) openDay(ctx context.Context, date schedule.Date) (*ledger.Day, time.Time, error) {
	now, err := d.openLedger(ctx)
	if err != nil {
		return nil, now, err
	}
	day, err := d.ledger.Day(ctx, date)
	return day, now, err
}

// Cancel is a date's account, before or after the rest of it is stopped.
type Cancel struct {
	Date schedule.Date `json:"date"`
	Sent int64         `json:"sent"`
	// Waiting counts the selected readers without an outcome, and Unselected those whom the census expects besides.
	Waiting    int64 `json:"waiting"`
	Unselected int64 `json:"unselected"`
	Cancelled  bool  `json:"cancelled"`
	// Skipped counts the readers who have been skipped for that.
	Skipped int64 `json:"skipped"`
}

// CountCancel counts what is left of a date. It changes nothing.
func CountCancel(ctx context.Context, c Campaign, date schedule.Date) (*Cancel, error) {
	return askCountCancel.ask(ctx, c, date)
}

// CancelDate stops the rest of a date for good.
func CancelDate(ctx context.Context, c Campaign, date schedule.Date) (*Cancel, error) {
	return askCancel.ask(ctx, c, date)
}

func (d *desk) countCancel(ctx context.Context, date schedule.Date) (*Cancel, error) {
	now, err := d.openCancel(ctx, date)
	if err != nil {
		return nil, err
	}
	return d.account(ctx, date, now)
}

func (d *desk) cancel(ctx context.Context, date schedule.Date) (*Cancel, error) {
	now, err := d.openCancel(ctx, date)
	if err == nil {
		err = d.ledger.SkipRest(ctx, date)
	}
	if err != nil {
		return nil, err
	}
	return d.account(ctx, date, now)
}

func (d *desk) openCancel(ctx context.Context, date schedule.Date) (time.Time, error) {
	now, err := d.openLedger(ctx)
	switch {
	case err != nil:
	case now.After(date.Over()):
		err = fmt.Errorf("%s is over in every zone, so nothing of it is left to cancel", date)
	case date > schedule.DateOf(now).Add(cancelAhead):
		err = fmt.Errorf("%s is more than %d days away: check the date, or use spec.suspend", date, cancelAhead)
	}
	return now, err
}

func (d *desk) account(ctx context.Context, date schedule.Date, now time.Time) (*Cancel, error) {
	day, err := d.ledger.Day(ctx, date)
	if err != nil {
		return nil, err
	}
	census, err := d.ledger.Census(ctx)
	if err != nil {
		return nil, err
	}
	identity, err := d.ledger.Identity(ctx)
	counts := status.FoldDay(day, nil, now)
	c := &Cancel{Date: date, Sent: counts.Sent, Cancelled: day.Cancelled, Skipped: counts.Skipped[string(outcome.ReasonCancelled)]}
	for _, cohort := range day.Cohorts {
		c.Waiting, c.Unselected = c.Waiting+cohort.Counts.Unfinished(), c.Unselected+status.ToSelect(cohort)
	}
	for _, cohort := range d.unplanned(census, date, day, identity, now) {
		c.Unselected += cohort.Expected()
	}
	return c, err
}

// Lift lets a suppressed address be mailed again, and returns why it was not, or "".
func Lift(ctx context.Context, c Campaign, address string) (reason string, err error) {
	return askLift.ask(ctx, c, address)
}

func (d *desk) lift(ctx context.Context, address string) (string, error) {
	if _, err := d.openLedger(ctx); err != nil {
		return "", err
	}
	list := suppress.New(d.broker)
	if record, err := list.Address(ctx, address); record.Reason == "" { // A mistyped address leaves no trace.
		return "", err
	}
	reason, err := list.Lift(ctx, address)
	return string(reason), err
}
