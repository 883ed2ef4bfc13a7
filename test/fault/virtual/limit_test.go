package virtual_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
	virtual "daybreak.email/daybreak/test/rig"
	"daybreak.email/daybreak/test/rig/world"
)

// The roles that share out a daily limit are killed just after each request that changes anything.
func TestACrashNeitherWastesNorPassesADailyLimit(t *testing.T) {
	for _, role := range []campaign.Role{virtual.Scheduling, campaign.Shard} {
		for n, crashed := int64(1), true; crashed && !t.Failed(); n++ {
			crashed = false
			t.Run(fmt.Sprint(role, n), func(t *testing.T) {
				run(t, 10, func(r *rig) {
					r.DailyLimit = 4
					r.edit(func(s *spec) {
						s.Shards, s.Safety.MaxSendsPerDay = 1, r.DailyLimit
						s.Schedule.LeadWindow.Duration, s.Schedule.DeliveryWindow.Duration = 90*time.Second,
							45*time.Second
					})
					until(world.Target.Add(-90 * time.Second))
					r.StartBroker()
					var requests atomic.Int64
					victim := r.spawnFated(role, func(string) virtual.Fate {
						if requests.Add(1) == n {
							return virtual.DiesAfter
						}
						return virtual.Lives
					})
					for _, other := range append(r.Config.Roles(), virtual.Scheduling) {
						if other != role {
							r.Spawn(other)
						}
					}
					r.Await("a crash, or the day's end", 2*time.Minute, func() bool {
						return victim.Dead() || r.day().Sent == r.DailyLimit
					})
					if crashed = victim.Dead(); crashed {
						r.Spawn(role)
					}
					if day, _ := r.audit(); day.Sent != r.DailyLimit || day.Generated != r.DailyLimit {
						r.Errorf("the status has %+v", day)
					}
				})
			})
		}
	}
}
