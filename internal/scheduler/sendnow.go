package scheduler

import (
	"slices"
	"sync"
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/headcount"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/store/ledger"
)

// sendNow is the progress of a run that was told to send now. In any other run it covers nothing and never settles.
type sendNow struct {
	*state
	monitor *monitor
	on      bool
	start   time.Time
	// left holds the cohorts that are still to be entered, once counted is true.
	left    []*ledger.Cohort
	counted bool
	// leftOut is true if some were left out, since a lost ledger may have served them.
	leftOut bool
	// madeDue holds the chunks that have been made due. A time that they get later is a retry's.
	madeDue sync.Map
}

// started returns when the run began: the time of the first step that asked.
func (n *sendNow) started() time.Time {
	if n.start.IsZero() {
		n.start = n.now
	}
	return n.start
}

// covers reports whether a cohort's work is due now, whatever its plan says:
// the scheduler was told to send now, and the cohort's date has come for all its readers.
func (n *sendNow) covers(cohort *ledger.Cohort) bool {
	return n.on && !slices.ContainsFunc(cohort.Groups, func(g headcount.Count) bool {
		return schedule.DateOf(n.started().In(zoneOf(&n.cfg.Spec, g.Group))) < cohort.Date
	})
}

// stillScheduled reports whether a chunk still waits for a time that the schedule gave it.
func (n *sendNow) stillScheduled(cohort *ledger.Cohort, key ledger.Key, next *ledger.Next) bool {
	if cohort.Send.Length() == 0 || !schedule.Latest(next.SendAt, next.GenerateBy).After(n.now) {
		return false
	}
	_, madeDue := n.madeDue.Load(key)
	return !madeDue
}

// settled reports whether sending now is over.
func (n *sendNow) settled() bool {
	if !n.counted || len(n.left) > 0 || n.monitor.stages[campaign.Send].queue.Held > 0 {
		return false
	}
	for _, day := range n.view.Days {
		all := true
		for _, cohort := range day.Cohorts {
			dueNow := n.covers(cohort.Cohort)
			if all = all && dueNow; dueNow && (cohort.Selecting() || cohort.Counts.Unfinished() > 0) {
				return false
			}
		}
		if all && !day.Finished() {
			return false
		}
	}
	return true
}
