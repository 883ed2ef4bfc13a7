package scheduler

import (
	"context"
	"fmt"
	"slices"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/scheduler/status"
	"daybreak.email/daybreak/internal/store/ledger"
)

// ReasonDateWithheld is the reason of the conditions while a lost ledger keeps mail back.
const ReasonDateWithheld = "DateWithheld"

// mayHaveMail returns how many readers of a day, at most, may have had their digest by now.
func mayHaveMail(day v1alpha1.Day, pending []v1alpha1.PendingCohort, now time.Time) int64 {
	readers, opened := day.Selected, day.Sent+day.Unknown > 0
	for _, cohort := range pending {
		switch {
		case cohort.Date != day.Date:
		case cohort.Opens.Time.Before(now):
			opened = true
		default:
			readers -= cohort.Unfinished
		}
	}
	if !opened {
		return 0
	}
	return readers
}

// datesToWithhold returns the dates on which the ledger can no longer name everyone who may have been mailed.
// Such a reader could turn up in any later cohort, after an edit of the schedule or a move west.
func (s *session) datesToWithhold(ctx context.Context, old ledger.Identity, now time.Time) ([]schedule.Date, error) {
	dates := slices.Concat(old.Withheld, s.opts.Withhold)
	for _, known := range s.known.days {
		date := schedule.Date(known.Date)
		if now.After(date.Over()) {
			continue
		}
		kept, err := s.ledger.Day(ctx, date)
		if err != nil {
			return nil, err
		}
		var named int64
		for _, cohort := range kept.Cohorts {
			if cohort.Opens.Before(now) {
				named += int64(cohort.Counts.Selected)
			}
		}
		if named < mayHaveMail(known, s.known.Pending, now) {
			dates = append(dates, date)
		}
	}
	slices.Sort(dates)
	return slices.DeleteFunc(slices.Compact(dates), func(d schedule.Date) bool { return now.After(d.Over()) }), nil
}

func (s *session) withheld(c *ledger.Cohort) bool {
	return slices.Contains(s.identity.Withheld, c.Date)
}

// withholding returns a problem while readers who are due a digest will get none for that reason.
func (s *session) withholding() []status.Problem {
	cohorts := slices.Clone(s.upcoming())
	for _, date := range s.identity.Withheld {
		if day := s.view.Days[date]; day != nil {
			for _, cohort := range day.Cohorts {
				cohorts = append(cohorts, cohort.Cohort)
			}
		}
	}
	due := func(c *ledger.Cohort) bool { return s.withheld(c) && c.Target.After(s.now) && c.Expected() > 0 }
	skipped := s.planner.immediate.withheld && s.settled()
	if !skipped && (s.opts.SendNow || !slices.ContainsFunc(cohorts, due)) {
		return nil
	}
	message := fmt.Sprintf("the ledger has lost who was mailed on %s, so readers that it does not hold get no digest "+
		"of that date: see status.ledger.incident", s.identity.Withheld)
	return []status.Problem{{Reason: ReasonDateWithheld, Message: message}}
}
