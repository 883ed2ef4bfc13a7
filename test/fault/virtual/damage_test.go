package virtual_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/ledger"
	virtual "daybreak.email/daybreak/test/rig"
	"daybreak.email/daybreak/test/rig/world"
)

func TestSuspendStopsSendersThoughTheLedgerCannotBeRead(t *testing.T) {
	run(t, 600, func(r *rig) {
		r.ChunkSize = 20
		r.start()
		until(opens.Add(20 * time.Second))
		b := r.Broker()
		defer b.Close()
		_, err := b.Ledger.Put(r.Context(), broker.Record{Key: string(date) + ".chunk.9.0", Note: "{"})
		r.must(err)
		time.Sleep(tick)
		r.edit(func(s *spec) { s.Suspend = true })
		time.Sleep(2 * time.Second)
		mailed := r.Received.Load()
		time.Sleep(time.Minute)
		if now := r.Received.Load(); mailed == 0 || now != mailed {
			r.Errorf("%d had been mailed at the suspension, and %d a minute later", mailed, now)
		}
	})
}

// NATS remembers a stream's last sequence in an index, so the loss does not show there.
func TestALedgerWhoseFileWasCutShortIsNoticed(t *testing.T) {
	run(t, 600, func(r *rig) {
		r.ChunkSize = 20
		r.start()
		until(opens.Add(-10 * time.Second))
		blocks, err := filepath.Glob(filepath.Join(r.Data, "jetstream/*/streams/*_LEDGER/msgs/*.blk"))
		r.must(err)
		before, err := os.Stat(blocks[0])
		r.must(err)
		until(opens.Add(time.Minute))
		r.Kill(virtual.AnyRole)
		r.StopBroker()
		r.must(os.Truncate(blocks[0], before.Size()))
		r.start()
		r.AuditMail(r, r.complete())
		if said := r.Status().Ledger.Incident; !strings.Contains(said, "older copy") {
			r.Errorf("the status says %q", said)
		}
	})
}

func TestAChangeAroundALossMailsNobodyTwice(t *testing.T) {
	for name, change := range map[string]func(*rig){
		"a later target":    func(r *rig) { r.edit(func(s *spec) { s.Schedule.TargetMinute += 10 }) },
		"readers move west": func(r *rig) { r.Exec(`UPDATE users SET time_zone = '-00:10'`) },
	} {
		t.Run(name, func(t *testing.T) {
			run(t, 100, func(r *rig) {
				r.start()
				until(world.Target)
				r.restore(r.TempDir())
				time.Sleep(tick)
				change(r)
				until(world.Target.Add(7 * time.Minute))
				r.WantCondition(v1alpha1.ConditionOnSchedule, metav1.ConditionFalse, "DateWithheld")
				until(world.Target.Add(11 * time.Minute))
				if got := r.Received.Load(); got != int64(r.Readers) {
					r.Errorf("%d readers got %d mails", r.Readers, got)
				}
			})
		})
	}
}

func TestAPersonCanReleaseAWithheldDate(t *testing.T) {
	run(t, 100, func(r *rig) {
		r.Exec(`UPDATE users SET time_zone = '-00:10' WHERE id % 2 = 0`)
		r.start()
		until(world.Target)
		r.restore(r.TempDir())
		until(world.Target.Add(6 * time.Minute))
		b := r.Broker()
		defer b.Close()
		day, err := ledger.New(b).Day(r.Context(), date)
		r.must(err)
		queued, err := ledger.New(b).Resend(r.Context(), day, []outcome.State{outcome.Unknown}, time.Now(), nil)
		r.must(err)
		until(world.Target.Add(11 * time.Minute))
		if received := r.AuditMail(r, r.complete()); queued != 50 || r.Received.Load() != 100 {
			r.Errorf("%d were queued, and these got mail: %v", queued, received)
		}
	})
}
