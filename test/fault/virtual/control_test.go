package virtual_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	virtual "daybreak.email/daybreak/test/rig"
	"daybreak.email/daybreak/test/rig/world"
)

func suspend(s *spec) { s.Suspend = true }
func resume(s *spec)  { s.Suspend = false }

func TestSuspendStopsWithinSecondsAndResumeSendsTheRest(t *testing.T) {
	run(t, 3000, func(r *rig) {
		r.edit(func(s *spec) { s.RateLimits.SendPerSecond = 20 }) // Behind, so that every sender has work in hand.
		r.start()
		r.Spawn(campaign.Send, campaign.Send)
		until(opens.Add(time.Minute))
		r.edit(suspend)
		time.Sleep(2 * time.Second)
		stopped := r.Received.Load()
		time.Sleep(5 * time.Minute)
		if now := r.Received.Load(); stopped == 0 || now != stopped {
			r.Errorf("%d mails had left two seconds after suspending, and %d five minutes later", stopped, now)
		}
		r.WantCondition(v1alpha1.ConditionDelivering, metav1.ConditionFalse, "Suspended")
		r.edit(resume)
		r.wantAllSent()
	})
}

func TestSuspendHoldsSendersThatWereWaitingForTheDatabase(t *testing.T) {
	run(t, 300, func(r *rig) {
		r.start()
		until(opens.Add(-time.Second))
		mend := tableIsGone(r)
		time.Sleep(45 * time.Second)
		r.edit(suspend)
		time.Sleep(time.Second)
		mend()
		time.Sleep(2 * time.Minute)
		if n := r.Received.Load(); n > 0 {
			r.Errorf("%d mails left a suspended campaign", n)
		}
		r.edit(resume)
		r.wantAllSent()
	})
}

func TestSwitchingToShadowStopsSendersThatAreNotYetReplaced(t *testing.T) {
	run(t, 1000, func(r *rig) {
		r.start()
		until(opens.Add(time.Minute))
		shadow := *r.Config
		shadow.Spec.Mode = v1alpha1.ModeShadow
		r.Running(virtual.Scheduling)[0].Scheduler.Update(&shadow)
		time.Sleep(time.Second)
		stopped := r.Received.Load()
		until(world.Target)
		if now := r.Received.Load(); now != stopped {
			r.Errorf("%d real mails left in shadow mode", now-stopped)
		}
		r.Running(virtual.Scheduling)[0].Scheduler.Update(r.Config)
		time.Sleep(time.Second)
		r.wantAllSent()
	})
}

func TestFourReplicasShareOneRateLimit(t *testing.T) {
	run(t, 3000, func(r *rig) {
		r.Provider.Latency = 100 * time.Millisecond
		r.edit(func(s *spec) { s.RateLimits.SendPerSecond, s.Schedule.DeliveryWindow.Duration = 100, 5*time.Second })
		r.start()
		r.Spawn(campaign.Send, campaign.Send, campaign.Send)
		r.wantAllSent()
		mails := r.Mails()
		took := mails[len(mails)-1].At.Sub(mails[0].At)
		if _, peak := r.Peaks(time.Second); peak > 110 || took < 29*time.Second || took > 32*time.Second {
			r.Errorf("3,000 mails took %s, with up to %d in a second", took, peak)
		}
	})
}

func TestOnScheduleIsFalseBeforeTheLeadWindowIfTheLimitsAreTooLow(t *testing.T) {
	run(t, 1000, func(r *rig) {
		r.edit(func(s *spec) { s.RateLimits.SendPerSecond = 5 })
		r.start()
		until(lead.Add(-tick - time.Second))
		c := r.WantCondition(v1alpha1.ConditionOnSchedule, metav1.ConditionFalse, "LimitTooLow")
		if !strings.Contains(c.Message, "sendPerSecond is 5, and 10 would be enough") {
			r.Errorf("OnSchedule says %q", c.Message)
		}
		r.edit(func(s *spec) { s.RateLimits.SendPerSecond = 10 })
		if day := r.wantAllSent(); day.OnTime != day.Sent {
			r.Errorf("at the limit that it named, %d of %d were on time", day.OnTime, day.Sent)
		}
	})
}

func TestOnScheduleIsFalseWithinTwoTicksOfAStageFallingBehind(t *testing.T) {
	// A tick of 100 s, since the scheduler looks every 5 s however long a tick is.
	const leadWindow, deliveryWindow = time.Hour, 10 * time.Minute
	target := world.Target.Add(time.Hour)
	lead, opens := target.Add(-leadWindow), target.Add(-deliveryWindow)
	for name, c := range map[string]struct {
		from   time.Time
		slow   func(*rig)
		stage  campaign.Role
		reason string
	}{
		"a slow recommender": {
			lead.Add(leadWindow / 36), func(r *rig) { r.Recommender.Latency = 80 * time.Second }, campaign.Generate,
			"StageTooSlow",
		},
		"a slow provider": {
			opens, func(r *rig) { r.Provider.Latency = 25 * time.Second }, campaign.Send, "StageTooSlow",
		},
		"no shard worker": {lead, func(r *rig) { r.Kill(campaign.Shard) }, campaign.Shard, "StageStuck"},
		"no generator": {
			lead.Add(5 * time.Minute), func(r *rig) { r.Kill(campaign.Generate) }, campaign.Generate, "StageStuck",
		},
		"no sender": {opens, func(r *rig) { r.Kill(campaign.Send) }, campaign.Send, "StageStuck"},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, 1500, func(r *rig) {
				r.ChunkSize = 1
				r.edit(func(s *spec) {
					s.Schedule.TargetHour, s.Schedule.LeadWindow.Duration, s.Schedule.DeliveryWindow.Duration = 9,
						leadWindow, deliveryWindow
					s.Recommender.HTTP.Timeout.Duration = 2 * time.Minute
				})
				if c.reason == "StageStuck" {
					r.ChunkSize = 10
				}
				r.start()
				until(c.from.Add(-2 * time.Second))
				r.WantCondition(v1alpha1.ConditionOnSchedule, metav1.ConditionTrue, "OnSchedule")
				c.slow(r)
				until(c.from.Add(2 * leadWindow / 36))
				if got := r.WantCondition(v1alpha1.ConditionOnSchedule, metav1.ConditionFalse,
					c.reason); !strings.Contains(got.Message, "the "+string(c.stage)+" stage") {
					r.Errorf("OnSchedule says %q", got.Message)
				}
			})
		})
	}
}
