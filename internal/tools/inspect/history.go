package inspect

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"daybreak.email/daybreak/internal/model/headcount"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/store/ledger"
)

// Outcome is what became of one reader on one date. Its times are in the reader's zone.
type Outcome struct {
	Date   schedule.Date  `json:"date"`
	State  outcome.State  `json:"state"`
	Reason outcome.Reason `json:"reason,omitempty"`
	// At is when the reader reached the state.
	At     time.Time `json:"at,omitzero"`
	Target time.Time `json:"target,omitzero"`
	Late   bool      `json:"late,omitempty"`
	// Events are what the provider reported: delivered, opened and so on.
	Events []string `json:"events,omitempty"`
}

// history returns the reader's outcomes, newest first. It reads only their own shard of each date.
func (r *explainer) history(ctx context.Context, today schedule.Date) ([]Outcome, error) {
	days := make([]Outcome, ledger.KeepDays+2)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i := range days {
		group.Go(func() (err error) {
			days[i], err = r.outcome(ctx, today.Add(1-i))
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(days, func(o Outcome) bool { return o.Date == "" }), err
}

// outcome is zero for a date that has not begun, or that is older than the ledger.
func (r *explainer) outcome(ctx context.Context, date schedule.Date) (Outcome, error) {
	window, shard := r.windowOf(date, r.Group), 0
	bounds, err := r.Ledger.Bounds(ctx, date)
	begun := !errors.Is(err, ledger.ErrGone)
	if begun {
		if err == nil {
			shard, err = r.DB.ShardOf(ctx, bounds, r.ID)
		}
		if err != nil {
			return Outcome{}, err
		}
		entry, at, err := r.Ledger.Find(ctx, date, shard, r.ID)
		if err != nil {
			return Outcome{}, err
		}
		if entry != nil {
			return r.selected(date, entry, entry.Readers[at]), nil
		}
	}
	ahead := date > schedule.DateOf(r.now.In(r.zone)) && r.now.Before(window.Lead)
	if ahead || (!begun && date < schedule.DateOf(r.since.In(r.zone))) {
		return Outcome{}, nil
	}
	reason, err := r.whyNot(ctx, date, window, shard)
	return Outcome{Date: date, State: outcome.NotSelected, Reason: reason}, err
}

func (r *explainer) selected(date schedule.Date, entry *ledger.Entry, p ledger.Progress) Outcome {
	o := Outcome{Date: date, State: p.State, Reason: p.Reason, At: time.Unix(p.At, 0).In(r.zone), Target: entry.Target.In(r.zone), Late: p.Late}
	for bit, event := range []string{"delivered", "opened", "clicked", "bounced", "complained", "unsubscribed"} {
		if p.Seen>>bit&1 == 1 {
			o.Events = append(o.Events, event)
		}
	}
	return o
}

// whyNot works out why a date lacks the reader. Filtered readers cost the
// ledger nothing, so this goes by their row as it is now.
func (r *explainer) whyNot(ctx context.Context, date schedule.Date, window schedule.Window, shard int) (outcome.Reason, error) {
	if !schedule.Runs(r.Spec.Schedule, date) {
		return outcome.ReasonNotADigestDay, nil
	}
	at := r.now
	if window.Expires.Before(at) { // Who has become inactive since was not so then.
		at = window.Expires
	}
	if filter, err := r.filterOn(ctx, date, at); filter != "" || err != nil {
		return filter, err
	}
	if cancelled, err := r.Ledger.IsCancelled(ctx, date); cancelled || err != nil {
		return outcome.ReasonCancelled, err
	}
	planned, done, err := r.selection(ctx, date, shard)
	switch {
	case done:
		return outcome.ReasonChangedSince, err
	case !planned && window.Opens.Before(r.since):
		return outcome.ReasonBeforeLedger, err
	case r.now.Before(window.Expires):
		return outcome.ReasonNotYet, err
	}
	return outcome.ReasonNotPlanned, err
}

// selection reports whether a date has a cohort for the reader's zone, and whether that has selected their shard.
func (r *explainer) selection(ctx context.Context, date schedule.Date, shard int) (planned, done bool, err error) {
	for k := 0; !done; k++ {
		cohort, err := r.Ledger.Cohort(ctx, date, k)
		if cohort == nil {
			return planned, false, err
		}
		if slices.ContainsFunc(cohort.Groups, func(c headcount.Count) bool { return c.Group == r.Group }) {
			if planned = true; cohort.Round != nil && !cohort.Round.Last() { // A later round will enter them.
				continue
			}
			if done, err = r.Ledger.IsDone(ctx, date, k, shard); err != nil {
				return planned, false, err
			}
		}
	}
	return true, true, nil
}
