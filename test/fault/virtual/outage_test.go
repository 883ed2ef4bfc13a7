package virtual_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/test/rig/world"
)

// outage breaks something, and returns how to mend it.
type outage func(*rig) (mend func())

func recommenderIs(mood world.Mood) outage {
	return func(r *rig) func() {
		r.Recommender.Set(mood)
		return func() { r.Recommender.Set(world.Healthy) }
	}
}

func providerIs(mood world.Mood) outage {
	return func(r *rig) func() {
		r.Provider.Set(mood)
		return func() { r.Provider.Set(world.Healthy) }
	}
}

func tableIsGone(r *rig) func() {
	r.Exec(`ALTER TABLE users RENAME TO away`)
	return func() { r.Exec(`ALTER TABLE away RENAME TO users`) }
}

func brokerIsDown(r *rig) func() {
	r.StopBroker()
	return r.StartBroker
}

func perReader(s *spec) {
	s.Recommender.HTTP.URL, s.Recommender.HTTP.BatchURL = "http://127.0.0.1:0/users/{{ .User.id }}/digest", ""
}

// The first half of the readers is due at 08:00, and the second at 08:02.
func twoCohorts(r *rig) {
	r.Exec(`UPDATE users SET time_zone = '-00:02' WHERE id > ?`, r.Readers/2)
}

func TestAnOutageUsesUpNoReader(t *testing.T) {
	const limit = 20
	generating, sending := lead.Add(90*time.Second), opens.Add(20*time.Second)
	for name, c := range map[string]struct {
		begins    time.Time
		outage    outage
		reason    string
		perReader bool
	}{
		"the database, while selecting":  {lead.Add(-time.Second), tableIsGone, "QueryInvalid", false},
		"the database, while generating": {generating, tableIsGone, "QueryInvalid", false},
		"the database, while sending":    {sending, tableIsGone, "QueryInvalid", false},
		"the broker, while generating":   {generating, brokerIsDown, "BrokerUnavailable", false},
		"the broker, while sending":      {sending, brokerIsDown, "BrokerUnavailable", false},
		"the recommender answers 503": {
			generating, recommenderIs(world.Unavailable), "RecommenderUnavailable", false,
		},
		"the recommender answers 500": {generating, recommenderIs(world.Erring), "RecommenderUnavailable", false},
		"the recommender hangs":       {generating, recommenderIs(world.Hanging), "RecommenderUnavailable", false},
		"the recommender babbles": {
			generating, recommenderIs(world.Babbling), "RecommenderUnavailable", false,
		},
		"the recommender has never worked": {lead, recommenderIs(world.Erring), "RecommenderUnavailable", true},
		"each reader's call hangs":         {generating, recommenderIs(world.Hanging), "RecommenderUnavailable", true},
		"the provider answers 429":         {sending, providerIs(world.Throttling), "ProviderUnavailable", false},
		"the provider answers 503":         {sending, providerIs(world.Unavailable), "ProviderUnavailable", false},
		"the provider answers 403":         {sending, providerIs(world.Denying), "ProviderDenied", false},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, 800, func(r *rig) {
				r.ChunkSize = 4 // So that the queues are far longer than the workers' slots.
				twoCohorts(r)
				r.edit(func(s *spec) {
					if s.RateLimits = (v1alpha1.RateLimits{GeneratePerSecond: limit,
						SendPerSecond: limit}); c.perReader {
						perReader(s)
					}
				})
				r.start()
				until(c.begins)
				mend := c.outage(r)
				for _, wait := range []time.Duration{time.Minute, 4 * time.Minute} {
					time.Sleep(wait)
					r.WantCondition(v1alpha1.ConditionOnSchedule, metav1.ConditionFalse, c.reason)
				}
				before := len(r.Mails())
				mend()
				mended := time.Now()

				r.wantAllSent()
				if took := time.Since(mended); took > 3*time.Minute {
					r.Errorf("catching up took %s", took)
				}
				// A stretch may hold its share, and the slot that straddles its end.
				if asked, mailed := r.Peaks(2 * time.Second); asked > 2*limit+r.ChunkSize || mailed > 2*limit+limit/10 {
					r.Errorf("in two seconds, %d readers were asked about and %d mailed; the limits are %d a second",
						asked, mailed, limit)
				}
				wantEarliestFirst(r, r.Mails()[before:])
				time.Sleep(2 * tick)
				r.WantCondition(v1alpha1.ConditionReady, metav1.ConditionTrue, "Ready")
			})
		})
	}
}

// wantEarliestFirst checks that the first of two cohorts is mailed before the second. The queues keep that order, but
// the chunks in a worker's slots finish in any order. So a mail may overtake what the slots hold, and no more.
func wantEarliestFirst(r *rig, mails []world.Mail) {
	r.Helper()
	const generatorSlots, senderSlots = 12, 26
	var first, second int
	var overtaken, pairs int // The first cohort's mails that follow any of the second's, and the pairs out of order.
	for _, m := range mails {
		if m.Reader > r.Readers/2 {
			second++
			continue
		}
		if first, pairs = first+1, pairs+second; second > 0 {
			overtaken++
		}
	}
	if held := (generatorSlots + senderSlots) * r.ChunkSize; overtaken > held {
		r.Errorf("a mail went out before %d with an earlier deadline, and the workers' slots hold only %d", overtaken,
			held)
	}
	if pairs > first*second/4 {
		r.Errorf("%d%% of the pairs of mails went out latest deadline first", 100*pairs/(first*second))
	}
}

func TestAnUnverifiedSenderStallsWithTheProvidersMessage(t *testing.T) {
	run(t, 300, func(r *rig) {
		r.Provider.Set(world.Denying)
		r.start()
		until(opens.Add(2 * tick))
		if c := r.WantCondition(v1alpha1.ConditionStalled, metav1.ConditionTrue,
			"ProviderDenied"); !strings.Contains(c.Message, world.Denial) {
			r.Errorf("Stalled says %q", c.Message)
		}
		r.Provider.Set(world.Healthy)
		r.wantAllSent()
	})
}

func TestAReplyThatBreaksIsUnknownAndNotRetried(t *testing.T) {
	run(t, 300, func(r *rig) {
		r.Provider.Set(world.Breaking)
		r.start()
		r.Await("the first request", leadWindow, func() bool { return r.Received.Load() > 0 })
		r.Provider.Set(world.Healthy)
		broken := r.Mails()

		day, outcomes := r.audit()
		for _, m := range broken {
			if p := outcomes[m.Reader]; p.State != outcome.Unknown || p.Reason != outcome.ReasonReplyLost {
				r.Fatalf("reader %d is %+v", m.Reader, p)
			}
		}
		if day.Sent != int64(r.Readers-len(broken)) {
			r.Errorf("want the rest sent; the status has %+v", day)
		}
		r.WantCondition(v1alpha1.ConditionLastDayDelivered, metav1.ConditionFalse, "ReadersMissed")
	})
}

func TestTenMinutesOfTimeoutsCostAFewHundredReaders(t *testing.T) {
	run(t, 12_000, func(r *rig) {
		r.Provider.Latency = 100 * time.Millisecond
		r.edit(func(s *spec) { s.RateLimits.SendPerSecond, s.Schedule.DeliveryWindow.Duration = 1000, 15*time.Second })
		r.start()
		r.Spawn(campaign.Send)
		r.Await("full speed", leadWindow+time.Minute, func() bool { return r.Received.Load() >= 3000 })
		r.Provider.Set(world.Hanging)
		time.Sleep(10 * time.Minute)
		r.WantCondition(v1alpha1.ConditionOnSchedule, metav1.ConditionFalse, "ProviderUnavailable")
		r.Provider.Set(world.Healthy)

		day, _ := r.audit()
		if r.Logf("%d unknown", day.Unknown); day.Unknown > 600 || day.Sent+day.Unknown != int64(r.Readers) {
			r.Errorf("want a few hundred unknown at most, and the rest sent; the status has %+v", day)
		}
	})
}

func TestTheDayIsNotCompleteWhileItsLastChunkIsRetried(t *testing.T) {
	run(t, 400, func(r *rig) {
		r.edit(func(s *spec) { s.Shards = 1 })
		r.start()
		r.Await("all but the last chunk", leadWindow+time.Minute, func() bool { return r.Received.Load() == 300 })
		r.Provider.Set(world.Unavailable)
		until(world.Target.Add(5 * time.Minute))
		if day := r.day(); day.Phase != v1alpha1.PhaseSending || day.Sent != 300 {
			r.Errorf("the status has %+v", day)
		}
		r.WantCondition(v1alpha1.ConditionLastDayDelivered, metav1.ConditionUnknown, "NoDayYet")
		r.Provider.Set(world.Healthy)
		if day := r.wantAllSent(); day.OnTime != 300 {
			r.Errorf("%d count as on time", day.OnTime)
		}
	})
}

func TestReadersWhoLeaveDuringAnOutageAreNotMailedAfterIt(t *testing.T) {
	for name, outage := range map[string]outage{"provider": providerIs(world.Unavailable), "broker": brokerIsDown} {
		t.Run(name, func(t *testing.T) {
			run(t, 300, func(r *rig) {
				r.start()
				until(opens.Add(-time.Second))
				mend := outage(r)
				until(world.Target)
				for reader := 1; reader <= r.Readers; reader += 3 {
					r.optOut(reader)
				}
				time.Sleep(15 * time.Second)
				mend()
				if day, _ := r.audit(); day.Sent != 200 || day.Skipped["unsubscribed"] != 100 {
					r.Errorf("the status has %+v", day)
				}
			})
		})
	}
}
