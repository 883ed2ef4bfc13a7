package virtual_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/inbox"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/internal/scheduler"
	"daybreak.email/daybreak/test/rig/world"
)

// startAllDue has all mail fall due together, and returns when it does.
func startAllDue(r *rig) (due time.Time) {
	const window = 5 * time.Second
	r.edit(func(s *spec) {
		s.Schedule.LeadWindow.Duration, s.Schedule.DeliveryWindow.Duration = time.Minute, window
	})
	until(world.Target.Add(-time.Minute))
	r.start()
	until(world.Target.Add(-window))
	return time.Now()
}

// refuseEveryone has the relay give a reply at a step, and counts how often it does.
func refuseEveryone(r *rig, at inbox.Step, reply string) (refusals *atomic.Int64, mend func()) {
	var mended atomic.Bool
	refusals = new(atomic.Int64)
	r.Reply = func(step inbox.Step, _ string) string {
		if step != at || mended.Load() {
			return ""
		}
		refusals.Add(1)
		return reply
	}
	return refusals, func() { mended.Store(true) }
}

func TestGreylistingCostsEveryoneItsDelayOnlyOnce(t *testing.T) {
	run(t, 300, func(r *rig) {
		var firstSeen sync.Map
		r.Reply = func(step inbox.Step, address string) string {
			if step != inbox.Recipient {
				return ""
			}
			if at, _ := firstSeen.LoadOrStore(address, time.Now()); time.Since(at.(time.Time)) < time.Minute {
				return "451 4.7.1 Try again later"
			}
			return ""
		}
		r.Provider.Latency = 300 * time.Millisecond
		r.useSMTP(16)
		due := startAllDue(r)
		r.Await("all mail", 2*time.Minute, func() bool { return r.Received.Load() == 300 })
		r.Logf("all were sent in %s", time.Since(due))
		r.wantAllSent()
	})
}

func TestARelayThatOnlySeemsToGreylistIsReportedAndSpared(t *testing.T) {
	run(t, 100, func(r *rig) {
		refusals, mend := refuseEveryone(r, inbox.Recipient, "451 4.7.1 Try again later")
		r.useSMTP(16)
		startAllDue(r)
		time.Sleep(3 * time.Minute)
		r.WantCondition(v1alpha1.ConditionOnSchedule, metav1.ConditionFalse, "ProviderUnavailable")
		if r.Logf("%d tries", refusals.Load()); refusals.Load() > 5*100 {
			r.Error("want at most five for each reader")
		}
		mend()
		r.wantAllSent()
	})
}

func TestWhatARelaySaysOfEveryMailFailsNobody(t *testing.T) {
	for reply, reason := range map[string]string{
		"554 5.2.2 mailbox full; STOREDRV.Submission": "ProviderDenied",
		"550 5.2.252 Sender throttled":                "ProviderDenied",
		"550 5.1.1 Words that nobody has seen":        "ProviderDenied",
		"450 4.2.1 Peak SMTP relay limit exceeded":    "ProviderUnavailable",
	} {
		t.Run(reply, func(t *testing.T) {
			run(t, 100, func(r *rig) {
				refusals, mend := refuseEveryone(r, inbox.Received, reply)
				r.useSMTP(16)
				startAllDue(r)
				time.Sleep(30 * time.Second)
				condition := r.WantCondition(v1alpha1.ConditionOnSchedule, metav1.ConditionFalse, reason)
				if r.Logf("%d tries", refusals.Load()); refusals.Load() > 80 || !strings.Contains(condition.Message,
					reply) {
					r.Errorf("want few tries, and the relay's words in %q", condition.Message)
				}
				mend()
				r.wantAllSent()
			})
		})
	}
}

func TestARunOfBadAddressesHoldsUpNobody(t *testing.T) {
	run(t, 300, func(r *rig) {
		r.Reply = func(step inbox.Step, address string) string {
			if step == inbox.Recipient && sample.Number(address) <= 60 {
				return "550 5.1.1 No such user"
			}
			return ""
		}
		r.ChunkSize = 10
		r.useSMTP(4)
		r.edit(func(s *spec) { s.Shards, s.Schedule.ExpireAfter.Duration = 1, 2*time.Minute })
		startAllDue(r)
		day, _ := r.audit()
		if day.Failed != 60 || day.Sent != 240 {
			r.Errorf("want 60 failed, and the other 240 sent; the status has %+v", day)
		}
	})
}

func TestTheStatusQuotesTheRelayOnAReaderWhomItPutsOff(t *testing.T) {
	run(t, 20, func(r *rig) {
		r.Reply = func(step inbox.Step, address string) string {
			if step == inbox.Recipient && sample.Number(address) == 7 {
				return "450 4.1.2 <" + address + ">: Recipient address rejected: Domain not found"
			}
			return ""
		}
		r.useSMTP(16)
		startAllDue(r)
		time.Sleep(150 * time.Second)
		message := r.Condition(v1alpha1.ConditionDelivering).Message
		if !strings.Contains(message, "reader 7: 450 4.1.2") || !strings.Contains(message, "Domain not found") ||
			strings.Contains(message, "@") || r.day().Sent != 19 {
			r.Errorf("%s: %+v", message, r.day())
		}
		if reason := r.Condition(v1alpha1.ConditionOnSchedule).Reason; strings.HasPrefix(reason, "Provider") {
			r.Errorf("one reader made it %s", reason)
		}
	})
}

func TestSendingNowLeavesAReaderWhoIsPutOffToTheNextRun(t *testing.T) {
	run(t, 20, func(r *rig) {
		var mended atomic.Bool
		r.Reply = func(step inbox.Step, address string) string {
			if step == inbox.Recipient && sample.Number(address) == 7 && !mended.Load() {
				return "450 4.1.2 Domain not found"
			}
			return ""
		}
		r.useSMTP(16)
		r.StartBroker()
		sendNow := func(within time.Duration) v1alpha1.Day {
			s := scheduler.New(scheduler.Options{
				Config: r.Config, Secrets: r.Secrets, NATS: r.NATS(), Alone: true, SendNow: true, Poll: time.Second,
			})
			ctx, stop := context.WithCancel(r.Context())
			var running sync.WaitGroup
			defer running.Wait()
			defer stop()
			running.Go(func() { s.Run(ctx) })
			s.Refresh()
			r.StartWorkers()
			defer r.StopWorkers()
			r.Await("the end of the run", within, func() bool { return s.Report().Settled })
			return s.Report().Days[0]
		}
		if day := sendNow(75 * time.Second); day.Sent != 19 || day.Deferred == nil || day.Deferred.Examples[0] != "7" {
			r.Errorf("want all sent but reader 7; the status has %+v", day)
		}
		mended.Store(true)
		time.Sleep(2 * time.Second)
		if day := sendNow(15 * time.Second); day.Sent != 20 || day.Deferred != nil || r.Received.Load() != 20 {
			r.Errorf("want all sent once; the status has %+v", day)
		}
	})
}

func TestAMailThatSpoilsItsRequestFailsAlone(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusForbidden} {
		run(t, 126, func(r *rig) {
			r.Unwelcome, r.UnwelcomeStatus, r.Provider.Latency = 37, status, 100*time.Millisecond
			r.edit(func(s *spec) { s.Shards = 1 })
			startAllDue(r)
			day, _ := r.audit()
			if r.Logf("%d bad requests", r.Refused.Load()); day.Sent != 125 || day.Failed != 1 || r.Refused.Load() > 6 {
				r.Errorf("%d: want 125 sent and one failed, for six at most; the status has %+v", status, day)
			}
		})
	}
}
