package feedback

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/suppress"
	"daybreak.email/daybreak/test/rig"
)

func TestSendsAndSkipsOutlastABrokenWriteBack(t *testing.T) {
	run(t, 250, func(l *loop) {
		l.Recommend = func(id int) (int, string) {
			if id == 2 {
				return http.StatusNotFound, ""
			}
			return http.StatusOK,
				fmt.Sprintf(`{"items":[{"id":12345678901234567,"title":"A"},{"id":"post-%d","title":"B"}]}`, id)
		}
		l.Exec(`ALTER TABLE heard RENAME TO away`)
		l.start()
		l.Until("2027-01-12 09:00")
		if day, backlog := l.Day("2027-01-12"), l.Status().WriteBack; day.OnTime != 249 || backlog.Readers != 250 {
			t.Errorf("the day shows %+v and the backlog %+v, want 249 on time and 250 readers", day, backlog)
		}
		if c := l.Condition(v1alpha1.ConditionStalled); !strings.Contains(c.Message, "spec.writeBack.onS") {
			t.Errorf("Stalled is %+v", c)
		}
		if c := l.Condition(v1alpha1.ConditionOnSchedule); c.Status != "True" {
			t.Errorf("OnSchedule is %+v", c)
		}

		l.Exec(`ALTER TABLE away RENAME TO heard`)
		time.Sleep(10 * time.Minute)
		l.wantRows(`SELECT count(DISTINCT id) FROM heard WHERE what = 'sent'`, "249")
		l.wantRows(`SELECT DISTINCT what || ' ' || detail FROM heard WHERE id <= 2 ORDER BY id`,
			`sent 2027-01-12[12345678901234567,"post-1"] skipped noItems`)
		if backlog, ready := *l.Status().WriteBack,
			l.Condition(v1alpha1.ConditionReady); backlog != (v1alpha1.WriteBackStatus{}) || ready.Status != "True" {
			t.Errorf("the backlog is %+v and Ready is %+v", backlog, ready)
		}
	})
}

func TestOnSentGetsOnlyTheItemsThatWereShown(t *testing.T) {
	run(t, 2, func(l *loop) {
		l.Setup.Templates = map[string]string{
			"body.html": "" +
				`{{ range slice .Items 0 3 }}<h2>{{ .title }}</h2>{{ end }}<a href="{{ .UnsubscribeURL }}">Leave</a>`,
		}
		l.Recommend = func(int) (int, string) {
			items := make([]string, 10)
			for i := range items {
				items[i] = fmt.Sprintf(`{"id":%d,"title":"Post %[1]d"}`, 11+i)
			}
			return http.StatusOK, `{"items":[` + strings.Join(items, ",") + `]}`
		}
		l.start()
		l.Until("2027-01-12 09:00")
		l.wantRows(`SELECT DISTINCT id || ' ' || detail FROM heard ORDER BY id`,
			`1 2027-01-12[11,12,13] 2 2027-01-12[11,12,13]`)
		if day := l.Day("2027-01-12"); day.Sent != 2 || day.DroppedItems != 0 {
			t.Errorf("the day shows %+v, but what a template leaves out is not dropped", day)
		}
	})
}

func TestARejectedRowHoldsUpNoOther(t *testing.T) {
	run(t, 6, func(l *loop) {
		l.Exec(`CREATE TABLE shown (reader integer CHECK (reader != 3), item integer)`)
		l.Edit(func(spec *v1alpha1.DigestCampaignSpec) {
			spec.Shards, spec.WriteBack.OnSent = 1, `INSERT INTO shown VALUES (:id, :item_id)`
		})
		l.start()
		l.Until("2027-01-12 09:00")
		l.wantRows(`SELECT reader || ':' || item FROM shown ORDER BY reader`, "1:1 2:2 4:4 5:5 6:6")
		if backlog := *l.Status().WriteBack; backlog != (v1alpha1.WriteBackStatus{}) {
			t.Errorf("the backlog is %+v", backlog)
		}
	})
}

// The triggers stand for a new constraint, which rejects every row as a deleted reader's key does one.
const (
	rejectLeavers = `CREATE TRIGGER reject BEFORE UPDATE OF why ON users BEGIN SELECT RAISE(ABORT, 'constraint'); END`
	rejectHeard   = `CREATE TRIGGER reject BEFORE INSERT ON heard BEGIN SELECT RAISE(ABORT, 'constraint'); END`
)

func TestSingleRowsOutlastAStatementThatBeginsToRejectAll(t *testing.T) {
	run(t, 7, func(l *loop) {
		l.start()
		l.Until("2027-01-12 09:00")
		l.StopWorkers() // One replica, so that it sees each row.
		for id := 1; id <= 7; id++ {
			if id == 2 {
				l.Exec(strings.Replace(rejectLeavers, "BEGIN", "WHEN new.id > 1 BEGIN", 1))
			}
			l.report(l.last(id).Event("spamreport"))
		}
		for range 15 {
			time.Sleep(time.Minute)
			if c, backlog := l.Condition(v1alpha1.ConditionStalled), l.Status().WriteBack; !strings.Contains(c.Message,
				"onUnsubscribed") || backlog.Batches == 0 {
				t.Fatalf("at %s, Stalled is %+v, and the backlog %+v", time.Now(), c, backlog)
			}
		}
		// This is taken, as is a row that changes nothing, so the others seem to be at fault.
		l.report(l.last(1).Event("spamreport"))
		time.Sleep(10 * time.Minute)
		l.Exec(`DROP TRIGGER reject`)
		time.Sleep(30 * time.Minute)
		l.wantRows(`SELECT id FROM users WHERE unsubscribed ORDER BY id`, "1 2 3 4 5 6 7")
	})
}

func TestALoneRejectedUnsubscribeStallsNothingAndStaysInForce(t *testing.T) {
	run(t, 3, func(l *loop) {
		l.Exec(strings.Replace(rejectLeavers, "BEGIN", "WHEN new.id = 2 BEGIN", 1))
		l.Edit(func(spec *v1alpha1.DigestCampaignSpec) { spec.Audience.Query += " WHERE name IS NOT NULL" })
		l.start()
		l.Until("2027-01-12 09:00")
		l.StopWorkers() // One replica, so that it sees each row.
		l.report(l.last(1).Event("spamreport"))
		l.visit(2, http.MethodPost, "List-Unsubscribe=One-Click", "You are unsubscribed")
		l.Exec(`UPDATE users SET name = NULL WHERE id = 2`)
		time.Sleep(10 * time.Second)
		l.report(l.last(3).Event("spamreport"))
		if ready := l.Condition(v1alpha1.ConditionReady); ready.Status != "True" {
			t.Errorf("Ready is %+v", ready)
		}
		time.Sleep(time.Minute)
		if backlog, ready := *l.Status().WriteBack, l.Condition(v1alpha1.ConditionReady); backlog.Batches > 0 ||
			ready.Status != "True" {
			t.Errorf("the backlog is %+v and Ready is %+v", backlog, ready)
		}

		// The query leaves the reader out for a while, but not because the database knows that they left.
		l.StartWorkers()
		l.Until("2027-01-12 12:00")
		if record := must(suppress.New(l.Broker()).Reader(l.Context(),
			"2")); record.Reason != outcome.ReasonUnsubscribed {
			t.Errorf("after a census, the suppression is %+v", record)
		}
		if ready, advice := l.Condition(v1alpha1.ConditionReady), l.Status().Audience.Advice; ready.Status != "True" ||
			len(advice) > 0 {
			t.Errorf("after a census, Ready is %+v and the advice %q", ready, advice)
		}
	})
}

func TestASecondOutageOfAStatementLosesNoMoreThanTheFirst(t *testing.T) {
	run(t, 50, func(l *loop) {
		l.Edit(func(spec *v1alpha1.DigestCampaignSpec) { spec.Shards = 1 })
		l.Start() // One replica, which must see both.
		for _, date := range []string{"2027-01-12", "2027-01-13"} {
			l.Exec(rejectHeard)
			l.Until(date + " 07:10")
			l.Exec(`DROP TRIGGER reject`)
			l.Until(date + " 07:20")
			l.wantRows(`SELECT count(DISTINCT id) FROM heard WHERE detail LIKE '`+date+`%'`, "50")
		}
	})
}

func TestABrokenStatementHoldsUpNoOther(t *testing.T) {
	run(t, 1200, func(l *loop) {
		l.Edit(func(spec *v1alpha1.DigestCampaignSpec) { spec.WriteBack.OnSent = `INSERT INTO nowhere VALUES (:id)` })
		l.start()
		l.Until("2027-01-12 08:00")
		l.visit(1, http.MethodPost, "List-Unsubscribe=One-Click", "You are unsubscribed")
		time.Sleep(time.Second)
		l.wantRows(`SELECT id FROM users WHERE unsubscribed`, "1")
	})
}

func TestABrokenOnSkippedDoesNotRepeatOnSent(t *testing.T) {
	run(t, 2, func(l *loop) {
		l.Recommend = func(id int) (int, string) {
			if id == 2 {
				return http.StatusNotFound, ""
			}
			return rig.OneItem(id)
		}
		l.Edit(func(spec *v1alpha1.DigestCampaignSpec) {
			spec.Shards, spec.WriteBack.OnSkipped = 1, `INSERT INTO nowhere VALUES (:id)`
		})
		l.Start()
		l.Until("2027-01-12 08:00")
		l.wantRows(`SELECT what || ' ' || id FROM heard`, "sent 1")
	})
}

func TestReportsQueuedInFormat1AreStillApplied(t *testing.T) {
	run(t, 1, func(l *loop) {
		l.start()
		time.Sleep(time.Minute)
		const queued = `[{"kind":"clicked","ref":"2026-12-01.0.0.0.x","at":"2026-12-02T10:00:00Z","reader":"1"}]`
		if err := l.Broker().Publish(l.Context(), broker.WriteBack, broker.Event{Data: queued},
			time.Time{}); err != nil {
			l.Fatal(err)
		}
		time.Sleep(time.Minute)
		l.wantRows(`SELECT what || ' ' || id || ' ' || detail FROM heard`, "clicked 1 2026-12-01")
	})
}
