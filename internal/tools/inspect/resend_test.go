package inspect_test

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"time"

	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/scheduler"
	"daybreak.email/daybreak/internal/tools/admin"
	"daybreak.email/daybreak/test/rig"
)

func TestResendLeavesOutReadersWhoArePastTheirOwnMidnight(t *testing.T) {
	rig.Run(t, "2027-01-12 13:00", func(r *rig.Rig) {
		r.Add(3, "Asia/Tokyo")
		r.Add(5, "Europe/London")
		r.Setup.Templates["body.html"] = `{{ range .Items }}{{ len .title }}{{ end }}`
		// A number has no length.
		r.Recommend = func(int) (int, string) { return http.StatusOK, `{"items":[{"title":7}]}` }
		r.Start()
		r.StopWorkers()
		r.StopSchedulers()
		s := scheduler.New(scheduler.Options{
			Config: r.Config, Secrets: r.Secrets, NATS: r.NATS(), Alone: true, SendNow: true, Poll: time.Second,
		})
		ctx, stop := context.WithCancel(r.Context())
		var running sync.WaitGroup
		running.Go(func() { s.Run(ctx) })
		s.Refresh()
		r.StartWorkers()
		time.Sleep(time.Minute)
		stop()
		running.Wait()
		r.StopWorkers()

		r.Until("2027-01-12 15:05") // Past midnight in Tokyo.
		resend, err := admin.CountResend(r.Context(), rigged{r}, "2027-01-12", []outcome.State{outcome.Failed})
		if err == nil {
			err = resend.Do(r.Context(), rigged{r})
		}
		if err != nil || resend.Readers != 5 || resend.Expired != 3 || resend.Queued != 5 {
			r.Errorf("got %+v, %v", resend, err)
		}
	})
}
