// Package pipeline_test follows awkward data through all three stages, to the
// mail that a reader would see and to the status.
package pipeline_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/inbox"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/test/rig"
)

type (
	spec   = v1alpha1.DigestCampaignSpec
	counts = map[string]int64
)

const (
	today = "2027-01-12"
	// Generation is over by opens, and no mail has left.
	opens  = today + " 07:56:59"
	target = today + " 08:00"
)

// run gives test so many readers in UTC, and windows of a few minutes. Whatever
// the test does, no address or secret may reach the log or the status.
func run(t *testing.T, readers int, test func(*rig.Rig)) {
	t.Helper()
	rig.Run(t, today+" 07:47", func(r *rig.Rig) {
		r.Poll = 0
		r.Add(readers, "UTC")
		r.Edit(func(s *spec) {
			s.Schedule.LeadWindow.Duration, s.Schedule.DeliveryWindow.Duration = 12*time.Minute, 3*time.Minute
		})
		test(r)
		wantNoLeak(r)
	})
}

func wantNoLeak(r *rig.Rig) {
	r.Helper()
	status, err := json.Marshal(r.Status())
	if err != nil {
		r.Fatal(err)
	}
	for line := range strings.Lines(r.Logged() + string(status)) {
		for _, private := range []string{"example.com", sample.APIKey, "hunter2", "token1"} {
			if strings.Contains(line, private) {
				r.Errorf("%q has leaked: %s", private, line)
			}
		}
	}
}

// eachWay runs a test with a recommender call per reader, and with one per chunk.
func eachWay(t *testing.T, readers int, test func(*rig.Rig)) {
	t.Helper()
	for name, perReader := range map[string]bool{"per reader": true, "batched": false} {
		t.Run(name, func(t *testing.T) {
			run(t, readers, func(r *rig.Rig) {
				r.Setup.PerReader = perReader
				test(r)
			})
		})
	}
}

func deliver(r *rig.Rig) {
	r.Start()
	r.Until(target)
}

// wantDay checks that today is complete, with so many mails on time and the other readers accounted for.
func wantDay(r *rig.Rig, sent int64, skipped, failed counts) {
	r.Helper()
	d, selected, failures := r.Day(today), sent, int64(0)
	for _, n := range skipped {
		selected += n
	}
	for _, n := range failed {
		failures += n
	}
	if d.Phase != v1alpha1.PhaseComplete || d.Selected != selected+failures || d.Sent != sent || d.OnTime != sent ||
		d.Failed != failures ||
		!maps.Equal(d.Skipped, skipped) || !maps.Equal(d.Reasons, failed) {
		r.Errorf("want %d sent on time, skipped %v and failed %v; the status has %+v", sent, skipped, failed, d)
	}
	to := map[string]bool{}
	for _, m := range r.Mails() {
		to[m.To] = true
	}
	if mails := len(r.Mails()); mails != int(sent) || len(to) != mails {
		r.Errorf("the provider has %d mails to %d addresses, want %d", mails, len(to), sent)
	}
}

func mailOf(r *rig.Rig, id int) inbox.Mail {
	r.Helper()
	mails := r.MailsTo(id)
	if len(mails) != 1 {
		r.Fatalf("reader %d has %d mails, want 1", id, len(mails))
	}
	return mails[0]
}

func wantNoMail(r *rig.Rig, ids ...int) {
	r.Helper()
	for _, id := range ids {
		if len(r.MailsTo(id)) > 0 {
			r.Errorf("reader %d was mailed", id)
		}
	}
}
