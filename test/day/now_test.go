package day_test

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/scheduler"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/test/rig"
)

// sendNow replaces the scheduler and the workers with those of run --send-now, until a time.
func sendNow(r *rig.Rig, until time.Time) (settled bool) {
	r.StopWorkers()
	r.StopSchedulers()
	s := scheduler.New(scheduler.Options{
		Config: r.Config, Secrets: r.Secrets, NATS: r.NATS(), Alone: true, SendNow: true, Poll: time.Until(until) / 60,
	})
	ctx, stop := context.WithCancel(r.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { s.Run(ctx) })
	s.Refresh()
	r.StartWorkers()
	time.Sleep(time.Until(until))
	return s.Report().Settled
}

func TestSendNowHastensWhatTheScheduleLeft(t *testing.T) {
	for _, at := range []string{"03:00", "06:50", "07:05"} {
		rig.Run(t, "2027-01-12 01:00", func(r *rig.Rig) {
			r.Add(450, "UTC")
			r.Start()
			r.Until("2027-01-12 " + at)
			if settled := sendNow(r, time.Now().Add(time.Minute)); !settled || len(r.Mails()) != 450 {
				r.Errorf("a minute after %s, %d of 450 mails have left, and settled is %t", at, len(r.Mails()), settled)
			}
		})
	}
}

func TestZonesThatAreSentTogetherStillExpireAtTheirOwnMidnights(t *testing.T) {
	rig.Run(t, "2027-01-12 13:00", func(r *rig.Rig) {
		tokyo, london := r.Add(3, "Asia/Tokyo"), r.Add(5, "Europe/London")
		r.Accept = func() int {
			if time.Now().Before(rig.At("2027-01-12 15:00")) { // Midnight in Tokyo.
				return http.StatusServiceUnavailable
			}
			return 0
		}
		r.Start()
		sendNow(r, rig.At("2027-01-12 15:30"))

		if len(r.Mails()) != 5 || len(r.MailsTo(tokyo)) != 0 || len(r.MailsTo(london)) != 1 {
			r.Errorf("want mail for the 5 in London only, got %d mails", len(r.Mails()))
		}
		day, err := ledger.New(r.Broker()).Day(r.Context(), "2027-01-12")
		if err != nil || len(day.Cohorts) != 1 || day.Cohorts[0].Counts.Ended["expired/notSent"] != 3 {
			r.Errorf("want one cohort in which 3 expired, got %+v, %v", day, err)
		}
	})
}

func TestAProviderThatSlowsDownGetsNoBatchFromAnOldRecheck(t *testing.T) {
	rig.Run(t, "2027-01-12 13:00", func(r *rig.Rig) {
		r.Add(ledger.MaxChunk, "UTC")
		r.Edit(func(s *spec) { s.Shards = 1 })
		r.ProviderTakes = 10 * time.Millisecond
		var calls atomic.Int32
		r.Accept = func() int {
			// The first call timed the provider, and the rest of the chunk was rechecked together.
			if calls.Add(1) == 2 {
				r.Exec(`UPDATE users SET unsubscribed = true WHERE id = 250`)
				time.Sleep(2 * time.Second)
			}
			return 0
		}
		r.Start()
		sendNow(r, time.Now().Add(time.Minute))

		if len(r.MailsTo(250)) != 0 || len(r.Mails()) != ledger.MaxChunk-1 || calls.Load() != 5 {
			r.Errorf("%d mails left in %d calls, %d of them to the reader who had gone", len(r.Mails()), calls.Load(),
				len(r.MailsTo(250)))
		}
	})
}

func TestAFewSlowReadersDoNotHoldUpTheChunksBehindThem(t *testing.T) {
	rig.Run(t, "2027-01-12 13:00", func(r *rig.Rig) {
		const slowly = 4 * time.Second
		r.Add(4*ledger.MaxChunk, "UTC")
		r.Setup.PerReader = true
		r.Edit(func(s *spec) { s.Shards = 1 })
		r.Recommend = func(id int) (int, string) {
			if id%ledger.MaxChunk == 1 {
				time.Sleep(slowly)
			}
			return rig.OneItem(id)
		}
		r.Start()
		sendNow(r, time.Now().Add(time.Minute))

		asks := r.Asks()
		if took := asks[len(asks)-1].At.Sub(asks[0].At); len(r.Mails()) != 4*ledger.MaxChunk || took >= slowly {
			r.Errorf("%d mails left, and the last reader was asked for %s after the first", len(r.Mails()), took)
		}
	})
}

func TestAResendWhileItsChunkIsOpenUsesTheNewReply(t *testing.T) {
	rig.Run(t, "2027-01-12 13:00", func(r *rig.Rig) {
		r.Add(30, "UTC")
		r.Setup.Templates["body.html"] = `{{ range .Items }}{{ len .title }}{{ end }}`
		r.Edit(func(s *spec) { s.Shards, s.RateLimits.SendPerSecond = 1, 1 })
		var mended atomic.Bool
		r.Recommend = func(id int) (int, string) {
			if id == 1 && !mended.Load() {
				return http.StatusOK, `{"items":[{"title":7}]}` // A number has no length.
			}
			return rig.OneItem(id)
		}
		r.Start()
		sendNow(r, time.Now().Add(10*time.Second))

		mended.Store(true)
		r.StopWorkers()
		l := ledger.New(r.Broker())
		day, err := l.Day(r.Context(), "2027-01-12")
		if err != nil {
			r.Fatal(err)
		}
		if n, err := l.Resend(r.Context(), day, []outcome.State{outcome.Failed}, time.Now(), nil); n != 1 ||
			err != nil {
			r.Fatalf("%d readers were reopened: %v", n, err)
		}
		sendNow(r, time.Now().Add(time.Minute))
		if len(r.MailsTo(1)) != 1 || len(r.Mails()) != 30 {
			r.Errorf("%d mails left, %d of them to the reader who had failed", len(r.Mails()), len(r.MailsTo(1)))
		}
	})
}
