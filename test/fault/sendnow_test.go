package fault_test

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/internal/local"
	"daybreak.email/daybreak/internal/local/manifest"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/test/rig/testenv"
	"daybreak.email/daybreak/test/rig/world"
)

func TestSendNowKilledThreeTimesLosesNobodySilently(t *testing.T) {
	t.Parallel()
	// It is about noon in this zone, so the date does not change during the test.
	now := time.Now().UTC()
	east := 12 - now.Hour()
	w := &world.World{
		Readers: 20_000, Date: schedule.DateOf(now), Provider: world.Service{Latency: 100 * time.Millisecond},
	}
	db, services, dir := testenv.SQLite(t), "http://"+serve(t, w).address, t.TempDir()
	must(t, sample.Audience{Size: w.Readers, AllEligible: true, Zone: fmt.Sprintf("%+03d:00", east)}.Seed(t.Context(),
		db.URL))
	file, data := filepath.Join(dir, "campaign.yaml"), filepath.Join(dir, "data")
	must(t, os.WriteFile(file, world.Setup(db.URL, services, services, func(s *spec) {
		s.RateLimits.SendPerSecond = 3000
	}).Manifest(), 0o600))

	run := newProcess(t, dir, "run", "daybreak", "run", "-f", file, "--data", data, "--send-now", "-o", "json")
	for _, mails := range []int64{1, 5000, 12_000} {
		testenv.Await(t, fmt.Sprint(mails, " mails"), func() bool { return w.Received.Load() >= mails })
		restart(syscall.SIGKILL, run)
	}
	testenv.Await(t, "the last run to end", run.hasExited)
	st, err := readJSON[*v1alpha1.DigestCampaignStatus](run.output)
	must(t, err)

	bundle, err := manifest.Load(file)
	must(t, err)
	server, err := local.OpenServer(data)
	must(t, err)
	defer server.Close()
	b, err := broker.Connect(bundle.Config, bundle.Secrets, server.Options()...)
	must(t, err)
	defer b.Close()
	day := w.Day(st)
	w.Audit(t, ledger.New(b), day)
	// How many were in flight depends on the machine; package virtual has the bound.
	if t.Logf("%d sent, %d unknown", day.Sent,
		day.Unknown); day.Sent+day.Reasons[string(outcome.ReasonSenderLost)] != int64(w.Readers) {
		t.Errorf("want all sent but those in flight; the status has %+v", day)
	}
}
