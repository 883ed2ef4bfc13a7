package virtual_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/test/rig/world"
)

// The roles that share out a daily limit are killed just after each request that changes anything.
func TestACrashNeitherWastesNorPassesADailyLimit(t *testing.T) {
	for _, role := range []campaign.Role{scheduling, campaign.Shard} {
		for n, crashed := int64(1), true; crashed && !t.Failed(); n++ {
			crashed = false
			t.Run(fmt.Sprint(role, n), func(t *testing.T) {
				run(t, 10, func(r *rig) {
					r.DailyLimit = 4
					r.edit(func(s *spec) {
						s.Shards, s.Safety.MaxSendsPerDay = 1, r.DailyLimit
						s.Schedule.LeadWindow.Duration, s.Schedule.DeliveryWindow.Duration = 90*time.Second, 45*time.Second
					})
					until(world.Target.Add(-90 * time.Second))
					r.startBroker()
					var requests atomic.Int64
					victim := r.spawnFated(role, func(string) fate {
						if requests.Add(1) == n {
							return diesAfter
						}
						return lives
					})
					for _, other := range append(r.cfg.Roles(), scheduling) {
						if other != role {
							r.spawn(other)
						}
					}
					r.await("a crash, or the day's end", 2*time.Minute, func() bool {
						return victim.dead.Err() != nil || r.day().Sent == r.DailyLimit
					})
					if crashed = victim.dead.Err() != nil; crashed {
						r.spawn(role)
					}
					if day, _ := r.audit(); day.Sent != r.DailyLimit || day.Generated != r.DailyLimit {
						r.Errorf("the status has %+v", day)
					}
				})
			})
		}
	}
}
