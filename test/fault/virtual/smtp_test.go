package virtual_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/test/rig/world"
)

// A chunk takes several calls, and has more readers than may be in doubt.
func TestACrashAtEveryStepOverSMTP(t *testing.T) {
	crash{role: campaign.Send, readers: 6, chunkSize: 6, connections: 4}.atEveryStep(t)
}

const connections = 8

// busyRelay returns once a sender has more mail due than its connections can carry.
func busyRelay(r *rig) {
	r.Provider.Latency = 330 * time.Millisecond // So that await does not wake between two calls.
	r.ChunkSize = 20
	r.useSMTP(connections)
	r.edit(func(s *spec) {
		s.Schedule.LeadWindow.Duration, s.Schedule.DeliveryWindow.Duration = time.Minute, 5*time.Second
	})
	until(world.Target.Add(-time.Minute))
	r.start()
	r.Await("full speed", 2*time.Minute, func() bool { return r.Received.Load() >= 60 })
}

func TestKillOverSMTPLeavesUnknownOneReaderForEachConnection(t *testing.T) {
	run(t, 200, func(r *rig) {
		busyRelay(r)
		r.Kill(campaign.Send)
		r.Spawn(campaign.Send)
		if day, _ := r.audit(); day.Reasons[string(outcome.ReasonSenderLost)] != connections ||
			day.Sent != int64(r.Readers-connections) {
			r.Errorf("want %d unknown, and the rest sent; the status has %+v", connections, day)
		}
	})
}

func TestAGracefulRestartOverSMTPLeavesNoneUnknown(t *testing.T) {
	run(t, 200, func(r *rig) {
		busyRelay(r)
		restartEverything(r)
		r.wantAllSent()
	})
}

func TestASlowRelayCountsEachReaderOnceAgainstTheDailyLimit(t *testing.T) {
	run(t, 100, func(r *rig) {
		r.Provider.Latency = 3 * time.Second // A recheck goes stale before its readers have all had their turn.
		r.useSMTP(connections)
		r.edit(func(s *spec) { s.Safety.MaxSendsPerDay = int64(r.Readers) })
		r.start()
		r.wantAllSent()
	})
}

func TestASlowRelayReachesALowRateLimit(t *testing.T) {
	run(t, 1200, func(r *rig) { // They need 11 a second.
		r.Provider.Latency = 500 * time.Millisecond
		r.useSMTP(16)
		r.edit(func(s *spec) { s.RateLimits.SendPerSecond = 14 })
		r.start()
		if day, _ := r.audit(); day.OnTime != int64(r.Readers) {
			r.Errorf("want all on time; the status has %+v", day)
		}
	})
}

func TestReadersWhomTheRelayKeepsPuttingOffHoldUpNobody(t *testing.T) {
	run(t, 600, func(r *rig) {
		r.ChunkSize, r.PutOffEvery = 20, 20
		r.useSMTP(connections)
		r.edit(func(s *spec) { s.Schedule.ExpireAfter.Duration = time.Minute })
		r.start()
		if day, _ := r.audit(); day.OnTime != 570 || day.Expired != 30 {
			r.Errorf("want 30 expired, and the rest on time; the status has %+v", day)
		}
	})
}

// relayIsDown ends the open sessions at their next mail, and admits no others.
func relayIsDown(r *rig) func() {
	r.RelayDown.Store(true)
	mend := providerIs(world.Unavailable)(r)
	return func() {
		r.RelayDown.Store(false)
		mend()
	}
}

func TestAnOutageOfTheRelayUsesUpOnlyReadersInDoubt(t *testing.T) {
	const lasts, probes = 3 * time.Minute, 15 // Probes slow down to two a minute.
	for name, c := range map[string]struct {
		outage outage
		reason string
		// doubt is true if the relay takes mail without saying so.
		doubt bool
	}{
		"down":                         {relayIsDown, "ProviderUnavailable", false},
		"hangs before the message":     {providerIs(world.Hanging), "ProviderUnavailable", false},
		"421 to the sender":            {providerIs(world.Unavailable), "ProviderUnavailable", false},
		"450 that gives no cause":      {providerIs(world.Deferring), "ProviderUnavailable", false},
		"450 that is about the pace":   {providerIs(world.Throttling), "ProviderUnavailable", false},
		"451 to the message":           {providerIs(world.Erring), "ProviderUnavailable", false},
		"550 that is about the sender": {providerIs(world.Denying), "ProviderDenied", false},
		"hangs after the message":      {providerIs(world.Withholding), "ProviderUnavailable", true},
		"hangs up after the message":   {providerIs(world.Breaking), "ProviderUnavailable", true},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, 200, func(r *rig) {
				busyRelay(r)
				before := r.Received.Load()
				mend := c.outage(r)
				time.Sleep(lasts)
				r.WantCondition(v1alpha1.ConditionOnSchedule, metav1.ConditionFalse, c.reason)
				inDoubt := r.Received.Load() - before
				mend()

				day, _ := r.audit()
				if r.Logf("%d in doubt", inDoubt); c.doubt != (inDoubt > 0) || inDoubt > connections+probes {
					r.Errorf("the relay took %d mails during its outage", inDoubt)
				}
				if day.Reasons[string(outcome.ReasonReplyLost)] != inDoubt || day.Sent != int64(r.Readers)-inDoubt {
					r.Errorf("want %d unknown, and the rest sent; the status has %+v", inDoubt, day)
				}
			})
		})
	}
}
