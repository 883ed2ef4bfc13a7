package feedback

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/inbox"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/internal/provider/sendgrid/webhook"
)

const webhookURL = "http://mail.example.com" + webhook.Path

func (l *loop) wantCondition(kind, status, reason string) {
	l.Helper()
	if c := l.Condition(kind); string(c.Status) != status || c.Reason != reason {
		l.Errorf("%s is %+v, want %s for %s", kind, c, status, reason)
	}
}

// sendFirstDay starts the campaign, and waits until the first date's mail has left.
func (l *loop) sendFirstDay() {
	l.start()
	l.Until("2027-01-12 08:01")
}

func TestDroppedMailIsNotDelivered(t *testing.T) {
	run(t, 6, func(l *loop) {
		l.sendFirstDay()
		var drops []map[string]any
		for i, why := range []string{
			"Invalid", "Spam Content", "Recipient List over Package Quota", "New", "Bounced Address",
		} {
			drops = append(drops, l.last(i+1).Event("dropped", "reason", why), l.last(i+1).Event("processed"))
		}
		l.report(drops...)
		l.report(drops...)
		day := l.Day("2027-01-12")
		const want = "1 4 map[dropped:1 droppedInvalid:1 droppedOverQuota:1 droppedSpamContent:1] map[bounced:1]"
		if got := fmt.Sprint(day.Sent, day.Failed, day.Reasons, day.Skipped); got != want {
			t.Errorf("the day shows %s, want %s", got, want)
		}
		l.wantCondition(v1alpha1.ConditionLastDayDelivered, "False", "ReadersMissed")
		l.through("2027-01-13")
		l.wantCost(1, 2, 2, 2, 1, 2)
	})
}

func TestADayOfBlockedMailIsNotDelivered(t *testing.T) {
	run(t, 20, func(l *loop) {
		l.sendFirstDay()
		l.Until("2027-01-12 09:00")
		l.report(l.last(1).Event("bounce", "type", "blocked"))
		l.wantCondition(v1alpha1.ConditionLastDayDelivered, "True", "Delivered")
		for id := 2; id <= 10; id++ {
			l.report(l.last(id).Event("bounce", "type", "blocked"))
		}
		l.wantCondition(v1alpha1.ConditionLastDayDelivered, "False", "MailRefused")
	})
}

func TestDelayedBouncesAreMatchedByAddress(t *testing.T) {
	run(t, 300, func(l *loop) {
		l.sendFirstDay()
		bounces := func(first int, more ...any) (events []map[string]any) {
			for id := first; id < first+90; id++ {
				events = append(events,
					inbox.Mail{To: sample.Email(id)}.Event("bounce", append(more, "type", "bounce")...))
			}
			return events
		}
		l.report(bounces(1000)...)
		l.report(bounces(1, "sg_message_id", "a-receipt")...)
		l.report(bounces(1, "timestamp", time.Now().Add(-24*time.Hour).Unix())...)
		if day := l.Day("2027-01-12"); day.Bounced != 0 {
			t.Errorf("the account's other mail counts: %+v", day)
		}
		l.report(bounces(1)...)
		l.report(bounces(1)...)
		if day := l.Day("2027-01-12"); day.Bounced != 90 {
			t.Errorf("the day shows %+v, want 90 bounced", day)
		}
		l.wantRows(`SELECT count(DISTINCT id) || ' ' || max(id) FROM heard WHERE what = 'bounced'`, "90 90")
		l.wantCondition(v1alpha1.ConditionBraked, "True", "TooManyBounces")
	})
}

func TestARevokedKeyShowsWhenTheLeadWindowOpens(t *testing.T) {
	run(t, 3, func(l *loop) {
		var status atomic.Int32
		status.Store(http.StatusUnauthorized)
		l.Accept = func() int { return int(status.Load()) }
		l.start()
		for l.Day("2027-01-12").Selected == 0 {
			time.Sleep(time.Minute)
		}
		time.Sleep(2 * time.Minute)
		l.wantCondition(v1alpha1.ConditionOnSchedule, "False", "ProviderDenied")
		status.Store(0)
		time.Sleep(2 * time.Minute)
		l.wantCondition(v1alpha1.ConditionReady, "True", "Ready")
		if mails := len(l.Mails()); mails > 0 {
			t.Errorf("%d mails have left before the delivery window", mails)
		}
	})
}

func TestAWrongWebhookKeyShowsButAStrangerDoesNot(t *testing.T) {
	run(t, 1, func(l *loop) {
		l.sendFirstDay()
		other := must(inbox.NewWebhook())
		post := func(event map[string]any) {
			request := must(other.Request(webhookURL, must(json.Marshal([]any{event})), time.Now()))
			if code, _ := l.do(request); code != http.StatusUnauthorized {
				t.Errorf("the webhook answered %d", code)
			}
			time.Sleep(5 * time.Minute)
		}
		l.do(must(http.NewRequest(http.MethodPost, webhookURL, strings.NewReader("[]"))))
		post(l.last(1).Event("open", "daybreak_ref", "2027-01-12.0.0.0.guess"))
		l.wantCondition(v1alpha1.ConditionReady, "True", "Ready")
		post(l.last(1).Event("open"))
		l.wantCondition(v1alpha1.ConditionReady, "False", "WebhookKeyMismatch")
		l.report(l.last(1).Event("open"))
		time.Sleep(time.Minute)
		l.wantCondition(v1alpha1.ConditionReady, "True", "Ready")
	})
}

func TestSlowPostsKeepNoEventOut(t *testing.T) {
	run(t, 1, func(l *loop) {
		l.sendFirstDay()
		for range 40 {
			body, unfinished := io.Pipe()
			defer unfinished.Close()
			request := must(must(inbox.NewWebhook()).Request(webhookURL, nil, time.Now()))
			request.Body, request.ContentLength = body, -1
			go func() {
				if reply, err := l.client.Do(request); err == nil {
					reply.Body.Close()
				}
			}()
		}
		time.Sleep(time.Second)
		l.report(l.last(1).Event("open"))
	})
}

func TestAClickOnTheCampaignsOwnUnsubscribeLinkIsNoClick(t *testing.T) {
	run(t, 2, func(l *loop) {
		l.Edit(func(spec *v1alpha1.DigestCampaignSpec) {
			spec.Unsubscribe = v1alpha1.Unsubscribe{}
			const link = `{"link":{"url":"https://example.com/{{ .User.unsubscribe_token }}"}}`
			if err := json.Unmarshal([]byte(link), &spec.Unsubscribe); err != nil {
				t.Fatal(err)
			}
		})
		l.sendFirstDay()
		l.report(
			l.last(1).Event("click", "url", "https://example.com/token1?utm_source=sendgrid"),
			l.last(2).Event("click", "url", "https://example.com/post"),
		)
		l.wantRows(`SELECT id FROM heard WHERE what = 'clicked'`, "2")
		if day := l.Day("2027-01-12"); day.Clicked != 1 {
			t.Errorf("the day shows %+v, want 1 clicked", day)
		}
	})
}
