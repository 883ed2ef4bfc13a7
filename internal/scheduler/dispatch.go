package scheduler

import (
	"context"
	"maps"
	"slices"
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/scheduler/status"
	"daybreak.email/daybreak/internal/store/broker"
)

// dispatcher starts the selection of planned cohorts.
type dispatcher struct {
	*state
	monitor *monitor
	sendNow *sendNow
	// askedAt holds when each unfinished selection was last asked for, so as not to ask in every step.
	askedAt map[broker.Event]time.Time
}

// dispatch publishes shard events until the ledger shows each shard done.
func (d *dispatcher) dispatch(ctx context.Context) error {
	asked := map[broker.Event]time.Time{}
	stage := d.monitor.stages[campaign.Shard]
	stage.overdue = 0
	var err error
	for _, date := range slices.Sorted(maps.Keys(d.view.Days)) {
		for k, cohort := range d.view.Days[date].Cohorts {
			if !cohort.Selecting() {
				continue
			}
			dueNow := d.sendNow.covers(cohort.Cohort)
			for shard := range cohort.Shards {
				if cohort.Done[shard] {
					continue
				}
				event, due := broker.Selection{Date: date, Cohort: k, Shard: shard}.Event(), cohort.SelectAt(shard)
				if dueNow {
					due = d.sendNow.started()
				}
				if d.now.Sub(due) > slack {
					stage.overdue += 1 + status.ToSelect(cohort)/int64(cohort.Shards-len(cohort.Done))
				}
				at, known := d.askedAt[event]
				if err == nil && (!known || d.monitor.lost(campaign.Shard, at)) {
					at, err = schedule.Latest(due, d.now), d.broker.Publish(ctx, campaign.Shard, event, due)
				}
				asked[event] = at
			}
		}
	}
	d.askedAt = asked
	return err
}
