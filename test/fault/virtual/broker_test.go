package virtual_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	virtual "daybreak.email/daybreak/test/rig"
	"daybreak.email/daybreak/test/rig/world"
)

func TestALostOrRestoredLedgerRepeatsNoDigest(t *testing.T) {
	// A copy is taken at one of these times. The zero time is no copy at all.
	copies := map[string]time.Time{
		"wiped": {}, "restored to before the plan": lead.Add(-tick - 5*time.Second),
		"restored to mid-selection": lead.Add(time.Second), "restored to mid-generation": lead.Add(time.Minute),
		"restored to mid-delivery": opens.Add(10 * time.Second),
	}
	// Who dies with the broker, and so knows only the status.
	for losses, lost := range map[string]campaign.Role{
		"nobody else": "none", "the scheduler": virtual.Scheduling, "every process": virtual.AnyRole,
	} {
		for name, copyAt := range copies {
			t.Run(name+", with "+losses, func(t *testing.T) {
				run(t, 600, func(r *rig) {
					r.ChunkSize = 20
					// The second cohort's delivery opens five minutes after the first's.
					r.Exec(`UPDATE users SET time_zone = '-00:05' WHERE id % 2 = 0`)
					r.start()
					data, incident := r.TempDir(), "had lost the ledger"
					if !copyAt.IsZero() {
						until(copyAt)
						data, incident = r.backUp(), "older copy"
					}
					until(opens.Add(80 * time.Second))
					mailed, died := r.Received.Load(), r.Running(lost)
					r.Kill(lost)
					r.restore(data)
					for _, p := range died {
						r.Spawn(p.Role)
					}

					until(world.Target.Add(5 * time.Minute))
					day := r.complete()
					received := r.AuditMail(r, day)
					// Only a copy that names the whole first cohort proves that the second holds none of its readers.
					vouches := !copyAt.Before(lead.Add(tick))
					for reader := 2; reader <= r.Readers; reader += 2 {
						if received[reader] != vouches {
							r.Fatalf("whether reader %d, whose delivery had not opened, got mail is %t", reader,
								!vouches)
						}
					}
					if mailed == 0 || day.Selected != int64(r.Readers) || day.Unknown < int64(r.Readers/2)-mailed {
						r.Errorf("%d had been mailed; want every reader accounted for, but the status has %+v", mailed,
							day)
					}
					if said := r.Status().Ledger.Incident; !strings.Contains(said, incident) {
						r.Errorf("the status says %q", said)
					}
					r.WantCondition(v1alpha1.ConditionLastDayDelivered, metav1.ConditionFalse, "ReadersMissed")
				})
			})
		}
	}
}

func TestARestoreBeforeDeliveryOpensCostsNoReader(t *testing.T) {
	run(t, 600, func(r *rig) {
		r.ChunkSize = 20
		r.start()
		until(lead.Add(30 * time.Second))
		data := r.backUp()
		until(lead.Add(2 * time.Minute))
		r.restore(data)
		r.wantAllSent()
	})
}

// The status is older than the copy, so only a worker can tell that writes are missing.
func TestAWorkerNoticesARestoreThatTheStatusCannotShow(t *testing.T) {
	run(t, 600, func(r *rig) {
		r.ChunkSize, r.Provider.Latency = 100, 2*time.Second
		r.start()
		until(opens.Add(-10 * time.Second))
		data := r.backUp()
		time.Sleep(tick / 2)
		r.Kill(virtual.Scheduling)
		r.Await("a call in flight", time.Minute, func() bool { return r.Received.Load() > 0 })
		r.restore(data)
		time.Sleep(10 * time.Second)
		// The sender that knew is gone before a scheduler is back.
		r.Kill(campaign.Send)
		r.Spawn(virtual.Scheduling, campaign.Send)
		r.AuditMail(r, r.complete())
	})
}

func TestAFullBrokerGoesOnSending(t *testing.T) {
	run(t, 3000, func(r *rig) {
		// The day's replies take one and a half times the disk.
		r.Disk, r.Padding, r.ChunkSize = 10<<20, 5<<10, 20
		// Or it is not stored.
		r.edit(func(s *spec) { s.Message.Subject += "{{ if (first .Items).padding }}{{ end }}" })
		r.start()
		until(opens.Add(-time.Second))
		if c := r.WantCondition(v1alpha1.ConditionOnSchedule, metav1.ConditionFalse,
			"BrokerFull"); !strings.Contains(c.Message, "storage") {
			r.Errorf("OnSchedule says %q", c.Message)
		}
		r.wantAllSent()
		r.Await("the campaign to be ready again", 2*time.Minute, func() bool {
			return r.Condition(v1alpha1.ConditionReady).Status == metav1.ConditionTrue
		})
	})
}
