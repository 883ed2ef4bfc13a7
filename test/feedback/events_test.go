package feedback

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/suppress"
)

func TestOpensKeepAReaderAndLeaversCostNothing(t *testing.T) {
	const opens, machine, silent, bounces, complains, leaves, blocked = 1, 2, 3, 4, 5, 6, 7
	run(t, 7, func(l *loop) {
		// The first three pass day 45 between the second digest and the third.
		l.Exec(`UPDATE users SET last_active_at = datetime('2027-01-13 14:00', '-45 days') WHERE id <= 3`)
		l.start()
		l.Until("2027-01-12 09:00")
		l.report(
			l.last(opens).Event("open", "sg_machine_open", false),
			l.last(machine).Event("open", "sg_machine_open", true),
			l.last(bounces).Event("bounce", "type", "bounce"),
			l.last(complains).Event("spamreport"),
			l.last(blocked).Event("bounce", "type", "blocked"),
		)
		l.visit(leaves, http.MethodPost, "List-Unsubscribe=One-Click", "You are unsubscribed")
		l.through("2027-01-13", "2027-01-14", "2027-01-15")

		l.wantCost(4, 2, 2, 1, 1, 1, 4)
		l.wantRows(`SELECT id || why FROM users WHERE unsubscribed`, "5complained 6unsubscribed")
		l.wantRows(`SELECT id FROM heard WHERE what = 'bounced'`, "4")
		if got, want := l.Day("2027-01-12").Engagement,
			(v1alpha1.Engagement{Opened: 1, Bounced: 1, Blocked: 1, Complained: 1, Unsubscribed: 1}); got != want {
			t.Errorf("the first day shows %+v, want %+v", got, want)
		}
		if day := l.Day("2027-01-15"); day.Skipped["bounced"] != 1 || day.Filtered["inactive"] != 2 ||
			day.Filtered["unsubscribed"] != 2 {
			t.Errorf("the last day shows %+v", day)
		}

		// The first day has been summarised by now.
		l.report(l.MailsTo(silent)[0].Event("click", "url", "https://example.com/post"))
		time.Sleep(15 * time.Minute)
		if got := l.Day("2027-01-12").Clicked; got != 1 {
			t.Errorf("a late click counted %d times", got)
		}
	})
}

func TestRepeatsDisorderAndOtherMailCountOnce(t *testing.T) {
	run(t, 3, func(l *loop) {
		l.start()
		l.Until("2027-01-12 09:00")
		one, two := l.last(1), l.last(2)
		batch := []map[string]any{
			one.Event("click", "url", "https://example.com/post"), one.Event("open"), one.Event("open"),
			one.Event("delivered"), one.Event("processed"),
			two.Event("delivered"), two.Event("click", "url", strings.Trim(two.Headers["List-Unsubscribe"], "<>")),
			two.Event("group_unsubscribe", "asm_group_id", 99),
			two.Event("bounce", "type", "bounce", "daybreak_campaign", "another-campaign"),
			two.Event("open", "daybreak_ref", "2027-01-12.0.0.1.someoneelse"),
			two.Event("open", "daybreak_ref", "../*.>"),
			{
				"event": "bounce", "type": "bounce", "email": sample.Email(3), "timestamp": "yesterday",
				"category": []any{1, nil},
			},
		}
		l.report(batch...)
		l.report(batch...)
		if got, want := l.Day("2027-01-12").Engagement,
			(v1alpha1.Engagement{Delivered: 2, Opened: 1, Clicked: 1}); got != want {
			t.Errorf("the day shows %+v, want %+v", got, want)
		}
		l.wantRows(`SELECT DISTINCT id || ' ' || detail FROM heard WHERE what = 'clicked'`, "1 2027-01-12")
		l.through("2027-01-13")
		l.wantCost(2, 2, 2)
	})
}

func TestAnEventSettlesAnUnknownReader(t *testing.T) {
	run(t, 2, func(l *loop) {
		l.Edit(func(spec *v1alpha1.DigestCampaignSpec) { spec.Shards = 1 })
		l.Accept = func() int { return http.StatusBadGateway }
		l.start()
		l.Until("2027-01-12 09:00")
		if day := l.Day("2027-01-12"); day.Unknown != 2 {
			t.Fatalf("the day shows %+v, want 2 unknown", day)
		}
		l.report(map[string]any{
			"event": "processed", "daybreak_campaign": l.Config.ID(), "daybreak_ref": l.refOf(1),
			"timestamp": time.Now().Unix(),
		})
		if day := l.Day("2027-01-12"); day.Unknown != 1 || day.Sent != 1 || day.OnTime != 1 {
			t.Errorf("the day shows %+v, want 1 unknown and 1 sent on time", day)
		}
		l.wantRows(`SELECT id || ' ' || detail FROM heard`, "2 2027-01-12[2]")
	})
}

func TestASuppressionFollowsTheAddressAndHoldsNone(t *testing.T) {
	run(t, 3, func(l *loop) {
		l.start()
		l.Until("2027-01-12 09:00")
		var bounces []map[string]any
		for id := 1; id <= 3; id++ {
			bounces = append(bounces,
				l.last(id).Event("bounce", "type", "bounce", "email", strings.ToUpper(sample.Email(id))))
		}
		l.report(bounces...)
		b := l.Broker()
		l.Exec(`UPDATE users SET email = 'mended@example.com' WHERE id = 1`)
		if reason, err := suppress.New(b).Lift(l.Context(), sample.Email(2)); reason != outcome.ReasonBounced ||
			err != nil {
			t.Fatalf("Lift gave %q, %v", reason, err)
		}
		l.report(bounces...) // A repeat does not undo what a person did.
		l.through("2027-01-13")
		if day := l.Day("2027-01-13"); day.Sent != 2 || day.Skipped["bounced"] != 1 || len(l.MailsTo(3)) != 1 {
			t.Errorf("the next day shows %+v", day)
		}

		b = l.Broker()
		stored := string(must(json.Marshal(l.Status()))) + l.Logged()
		for _, store := range []*broker.Store{b.Suppressions, b.Ledger, b.State} {
			err := store.Scan(l.Context(), broker.Scan{}, func(r broker.Record) error {
				stored += r.Key + r.Note + string(r.Data)
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		if !strings.Contains(stored, "address.") || strings.Contains(strings.ToLower(stored), "@example") {
			t.Errorf("the broker, the status or the log holds an address, or no suppression:\n%s", stored)
		}
	})
}

func TestASendGridGroupIsFollowedInAnyOrder(t *testing.T) {
	run(t, 2, func(l *loop) {
		l.Edit(func(spec *v1alpha1.DigestCampaignSpec) {
			spec.Unsubscribe, spec.WriteBack = v1alpha1.Unsubscribe{SendGridGroupID: 7}, nil
		})
		l.start()
		l.Until("2027-01-12 09:00")
		l.report(l.last(2).Event("group_resubscribe", "asm_group_id", 7))
		earlier := time.Now().Add(-time.Hour).Unix()
		l.report(l.last(1).Event("group_unsubscribe", "asm_group_id", 7),
			l.last(2).Event("group_unsubscribe", "asm_group_id", 7, "timestamp", earlier))
		l.through("2027-01-13")
		l.wantCost(1, 2)
	})
}

func TestNothingIsAcknowledgedWhileTheBrokerIsDown(t *testing.T) {
	run(t, 1, func(l *loop) {
		l.start()
		l.Until("2027-01-12 09:00")
		l.Stop()
		events := must(l.sendgrid.Request("http://mail.example.com/events/sendgrid",
			must(json.Marshal([]any{l.last(1).Event("open")})), time.Now()))
		click := must(http.NewRequest(http.MethodPost, strings.Trim(l.last(1).Headers["List-Unsubscribe"], "<>"), nil))
		for _, request := range []*http.Request{events, click} {
			if code, _ := l.do(request); code != http.StatusServiceUnavailable {
				t.Errorf("%s answered %d, want 503", request.URL.Path, code)
			}
		}
	})
}
