package feedback

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/broker"
)

func TestSendsAndSkipsOutlastABrokenWriteBack(t *testing.T) {
	run(t, 250, func(l *loop) {
		l.Recommend = func(id int) (int, string) {
			if id == 2 {
				return http.StatusNotFound, ""
			}
			return http.StatusOK, fmt.Sprintf(`{"items":[{"id":12345678901234567,"title":"A"},{"id":"post-%d","title":"B"}]}`, id)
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
		l.wantRows(`SELECT DISTINCT what || ' ' || detail FROM heard WHERE id <= 2 ORDER BY id`, `sent 2027-01-12[12345678901234567,"post-1"] skipped noItems`)
		if backlog, ready := *l.Status().WriteBack, l.Condition(v1alpha1.ConditionReady); backlog != (v1alpha1.WriteBackStatus{}) || ready.Status != "True" {
			t.Errorf("the backlog is %+v and Ready is %+v", backlog, ready)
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

func TestReportsQueuedInFormat1AreStillApplied(t *testing.T) {
	run(t, 1, func(l *loop) {
		l.start()
		time.Sleep(time.Minute)
		const queued = `[{"kind":"clicked","ref":"2026-12-01.0.0.0.x","at":"2026-12-02T10:00:00Z","reader":"1"}]`
		if err := l.Broker().Publish(l.Context(), broker.WriteBack, broker.Event{Data: queued}, time.Time{}); err != nil {
			l.Fatal(err)
		}
		time.Sleep(time.Minute)
		l.wantRows(`SELECT what || ' ' || id || ' ' || detail FROM heard`, "clicked 1 2026-12-01")
	})
}
