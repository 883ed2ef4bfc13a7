package scheduler

import (
	"slices"
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/headcount"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/store/ledger"
)

// The dates that are considered, from today's in UTC. Looking back accounts
// for an outage; looking a week ahead finds a weekly campaign's next target.
const lookBack, lookAhead = 2, 8

// calendar knows the cohorts that are still to be planned.
type calendar struct {
	*state
	sendNow *sendNow
	// turnBegan is when this mode last took over from the other.
	turnBegan time.Time
	// watched is the time up to which all that was due has been planned.
	watched time.Time
	// unplanned caches the cohorts that the ledger lacks, for one basis.
	unplanned []*ledger.Cohort
	basis     basis
	// moved holds the cohorts that an edit of the schedule has moved into the past.
	moved map[*ledger.Cohort]bool
}

// basis is all that the unplanned cohorts depend on.
type basis struct {
	cfg     *campaign.Config
	census  *ledger.Census
	today   schedule.Date
	cohorts int
}

// upcoming returns the cohorts that are still to be planned, in order of target.
func (cal *calendar) upcoming() []*ledger.Cohort {
	current := basis{cfg: cal.cfg, census: cal.view.Census, today: schedule.DateOf(cal.now)}
	if current.census == nil || cal.sendNow.on {
		return nil
	}
	for _, day := range cal.view.Days {
		current.cohorts += len(day.Cohorts)
	}
	watched := schedule.Latest(cal.watched, cal.view.Watched)
	if current != cal.basis {
		cal.basis = current
		cal.regroup(watched)
	}
	// The ledger cannot say who was mailed before it began, or while the other
	// mode ran. And a cohort that expired while a scheduler watched was not
	// missed: it did not exist yet, or the campaign was suspended.
	began := schedule.Latest(cal.identity.Began, cal.turnBegan)
	cal.unplanned = slices.DeleteFunc(cal.unplanned, func(c *ledger.Cohort) bool {
		return c.Opens.Before(began) || (!c.Expires.After(watched) && !cal.moved[c])
	})
	return cal.unplanned
}

// regroup works out the unplanned cohorts anew.
func (cal *calendar) regroup(watched time.Time) {
	type dated struct {
		schedule.Date
		headcount.Group
	}
	awaited := map[dated]bool{}
	for _, cohort := range cal.unplanned {
		for _, group := range cohort.Groups {
			awaited[dated{cohort.Date, group.Group}] = true
		}
	}
	cal.unplanned, cal.moved = nil, map[*ledger.Cohort]bool{}
	// After an outage, go back to where it began, or as far as the ledger keeps dates.
	first := min(cal.basis.today, schedule.DateOf(schedule.Latest(watched, cal.identity.Began))).Add(-lookBack)
	first = max(first, cal.basis.today.Add(-ledger.KeepDays))
	for date := first; date <= cal.basis.today.Add(lookAhead); date = date.Add(1) {
		for _, cohort := range Rationed(&cal.cfg.Spec, date, cal.unplannedGroups(date)) {
			cal.unplanned = append(cal.unplanned, cohort)
			cal.moved[cohort] = !cohort.Expires.After(watched) &&
				slices.ContainsFunc(cohort.Groups, func(g headcount.Count) bool {
					return awaited[dated{date, g.Group}]
				})
		}
	}
	slices.SortStableFunc(cal.unplanned, byTarget)
}

func (cal *calendar) unplannedGroups(date schedule.Date) []headcount.Count {
	if _, over := cal.view.Summaries[date]; over {
		return nil
	}
	return UnplannedGroups(cal.view.Census, date, cal.view.Days[date])
}

// UnplannedGroups returns the groups that none of a date's cohorts holds yet. A group that was planned
// while its rows were unreadable is planned again once they are mended. The census and the day may be nil.
func UnplannedGroups(census *ledger.Census, date schedule.Date, day *ledger.Day) []headcount.Count {
	if census == nil {
		return nil
	}
	groups := slices.Clone(census.On(date))
	if day != nil {
		for _, cohort := range day.Cohorts {
			planned := make(map[headcount.Group]headcount.Count, len(cohort.Groups))
			for _, count := range cohort.Groups {
				planned[count.Group] = count
			}
			groups = slices.DeleteFunc(groups, func(now headcount.Count) bool {
				then, held := planned[now.Group]
				return held && (!then.Unreadable() || now.Unreadable() || now.Eligible <= then.Eligible)
			})
		}
	}
	return groups
}
