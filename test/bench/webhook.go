package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/inbox"
	"daybreak.email/daybreak/internal/provider/sendgrid/webhook"
	"daybreak.email/daybreak/internal/scheduler/status"
)

const (
	eventsPerBatch = 1000
	batchesAtOnce  = 4
)

// webhookEvents sends a day, and then reports on it twice. Deliveries come in
// the order of sending, so a batch touches few chunks. Opens come in any order,
// which is the worst case for folding: nearly each one is a write to the ledger.
func webhookEvents(ctx context.Context, l *lab, name string) error {
	signer, err := inbox.NewWebhook()
	if err != nil {
		return err
	}
	var sent sentMails
	o, err := workload{instant: true, overhear: sent.add, edit: func(s *spec) {
		s.Delivery.SendGrid.Events = &v1alpha1.SendGridEvents{
			PublicKeySecretRef: v1alpha1.SecretKeyRef{Name: "events", Key: "key"},
		}
	}}.prepare(ctx, l)
	if err != nil {
		return err
	}
	defer o.close()
	o.Secrets = map[string]map[string]string{"events": {"key": signer.PublicKey}}
	c := &cluster{world: o, processes: map[string]*process{}}
	defer c.stop()
	if err := c.sendNow(ctx, l); err != nil {
		return err
	}

	feedback := c.processes["feedback"]
	measure := func(what, event string, mails []string, folded func(v1alpha1.Day) int64) error {
		batches, err := signedBatches(ctx, signer, "http://"+c.public+webhook.Path, event, mails)
		if err != nil {
			return err
		}
		began, cpu, events := time.Now(), feedback.cpu(), float64(len(mails))
		if err := postAll(batches); err != nil {
			return err
		}
		taken := time.Since(began)
		if err := c.until(ctx, func(r *status.Report) bool {
			return folded(total(r.Days)) == int64(len(mails))
		}); err != nil {
			return err
		}
		l.report.line(what, "%s events: %s a second taken, %s a second folded, %.1f µs of the replica's CPU each",
			count(events),
			count(events/taken.Seconds()), count(events/time.Since(began).Seconds()),
			float64((feedback.cpu()-cpu).Microseconds())/events)
		return nil
	}
	l.report.section(name)
	mails := sent.all()
	if err := measure("deliveries, in order", "delivered", mails, func(d v1alpha1.Day) int64 {
		return d.Delivered
	}); err != nil {
		return err
	}
	rand.Shuffle(len(mails), func(i, j int) { mails[i], mails[j] = mails[j], mails[i] })
	if err := measure("opens, in any order", "open", mails[:len(mails)/5], func(d v1alpha1.Day) int64 {
		return d.Opened
	}); err != nil {
		return err
	}
	l.report.line("the replica's peak memory", "%s", megabytes(feedback.peak.Load()))
	return nil
}

// sentMails holds the JSON members by which SendGrid's events name each mail.
type sentMails struct {
	mu    sync.Mutex
	mails []string
}

func (s *sentMails) add(request []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	campaign := gjson.GetBytes(request, "custom_args.daybreak_campaign").Raw
	for _, p := range gjson.GetBytes(request, "personalizations").Array() {
		s.mails = append(s.mails, fmt.Sprintf(`"email":%s,"daybreak_campaign":%s,"daybreak_ref":%s`,
			p.Get("to.0.email").Raw, campaign, p.Get("custom_args.daybreak_ref").Raw))
	}
}

func (s *sentMails) all() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.mails)
}

func signedBatches(
	ctx context.Context, signer *inbox.Webhook, url, event string, mails []string,
) (requests []*http.Request, err error) {
	now, id := time.Now(), strings.Repeat("x", 70)
	for batch := range slices.Chunk(mails, eventsPerBatch) {
		body := []byte("[")
		for _, mail := range batch {
			body = fmt.Appendf(body,
				`{%s,"event":%q,"timestamp":%d,"ip":"192.0.2.1","tls":1,`+
					`"sg_event_id":%[4]q,"sg_message_id":%[4]q,"smtp-id":"<%[4]s>"},`, mail, event, now.Unix(), id)
		}
		body[len(body)-1] = ']'
		request, err := signer.Request(url, body, now)
		if err != nil {
			return nil, err
		}
		requests = append(requests, request.WithContext(ctx))
	}
	return requests, nil
}

func postAll(requests []*http.Request) error {
	var posts errgroup.Group
	posts.SetLimit(batchesAtOnce)
	for _, request := range requests {
		posts.Go(func() error {
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if response.StatusCode != http.StatusNoContent {
				return fmt.Errorf("the webhook answered %s", response.Status)
			}
			return nil
		})
	}
	return posts.Wait()
}
