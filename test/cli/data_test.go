package cli

import (
	"os"
	"path/filepath"
	"testing"

	"daybreak.email/daybreak/api/v1alpha1"
)

// stream returns the directory of one of the campaign's streams.
func (w *world) stream(kind string) string {
	return filepath.Join(w.data, "jetstream", "$G", "streams", "daybreak_"+w.bundle().Config.ID()+"_"+kind)
}

// spoil rewrites a stream's first block.
func (w *world) spoil(kind string, edit func([]byte) []byte) {
	path := filepath.Join(w.stream(kind), "msgs", "1.blk")
	block, err := os.ReadFile(path)
	must(w.T, err)
	must(w.T, os.WriteFile(path, edit(block), 0o600))
}

// forgetWitness leaves the directory as 0.1.0 does.
func (w *world) forgetWitness() { must(w.T, os.RemoveAll(filepath.Join(w.data, "witness.json"))) }

func (w *world) wantMails(n int) {
	w.Helper()
	if got := len(w.received()); got != n {
		w.Errorf("the provider has %d mails, want %d", got, n)
	}
}

func halved(block []byte) []byte { return block[:len(block)/2] }

func TestADamagedLedgerMailsNobodyTwice(t *testing.T) {
	for name, damage := range map[string]func(*world){
		"cut short": func(w *world) { w.spoil("LEDGER", halved) },
		"emptied":   func(w *world) { w.spoil("LEDGER", func([]byte) []byte { return nil }) },
		"garbled":   func(w *world) { w.spoil("LEDGER", func(b []byte) []byte { clear(b[len(b)/2:][:64]); return b }) },
		"deleted":   func(w *world) { must(w.T, os.RemoveAll(w.stream("LEDGER"))) },
		"cut short, with no witness": func(w *world) {
			w.forgetWitness()
			w.spoil("LEDGER", halved)
		},
		"cut short, and then written to": func(w *world) {
			w.spoil("LEDGER", halved)
			w.leave("1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 30)
			w.run(0, "run", "--send-now")
			damage(w)
			w.run(3, "run", "--send-now").says("had lost the ledger", w.today)
			w.run(3, "run", "--send-now")
			w.wantMails(30)
		})
	}
}

func TestARestoredDataDirectoryMailsNobodyTwice(t *testing.T) {
	w, backup := newWorld(t, 30), t.TempDir()
	w.sql(`UPDATE users SET suspended = id > 10`)
	w.run(0, "run", "--send-now")
	must(t, os.RemoveAll(filepath.Join(w.data, "socket"))) // CopyFS takes no socket.
	must(t, os.CopyFS(backup, os.DirFS(w.data)))
	w.sql(`UPDATE users SET suspended = false`)
	must(t, os.RemoveAll(w.data))
	must(t, os.CopyFS(w.data, os.DirFS(backup)))
	w.run(0, "run", "--send-now") // A copy that lacks nothing is as good as the original.
	w.wantMails(30)

	w.data = backup
	w.run(3, "run", "--send-now").says("had lost the ledger")
	w.wantMails(30)
}

func TestADataDirectoryWithoutAWitnessOpensWhole(t *testing.T) {
	w := newWorld(t, 30)
	w.sql(`UPDATE users SET suspended = id > 10`)
	w.run(0, "run", "--send-now")
	w.forgetWitness()
	w.sql(`UPDATE users SET suspended = false`)
	w.run(0, "run", "--send-now")
	w.wantMails(30)
}

func TestDamagedSuppressionsStopARun(t *testing.T) {
	w := newWorld(t, 3)
	w.sql(`UPDATE users SET suspended = id > 1`)
	w.run(0, "run", "--send-now")
	w.leave("2")
	w.run(0, "run", "--send-now")
	w.spoil("SUPPRESSIONS", halved)
	w.sql(`UPDATE users SET suspended = false`)
	for range 2 {
		w.run(1, "run", "--send-now").says("--accept-lost-suppressions")
	}
	w.wantMails(1)
	w.run(0, "run", "--send-now", "--accept-lost-suppressions")
	w.run(0, "run", "--send-now")
	w.wantMails(3)
}

func TestRunRefusesAClustersBroker(t *testing.T) {
	w := newWorld(t, 3)
	w.edit(func(s *v1alpha1.DigestCampaignSpec) {
		s.NATS.External = &v1alpha1.ExternalNATS{URL: "nats://127.0.0.1:0"}
	})
	w.run(1, "run", "--send-now").says("spec.nats.external")
	w.wantMails(0)
}

func TestARunIsPrivateInADirectoryThatIsNot(t *testing.T) {
	w := newWorld(t, 1)
	must(t, os.Mkdir(w.data, 0o755))
	run := w.keepRunning()
	for _, name := range []string{"socket", "jetstream", "witness.json"} {
		if info, err := os.Stat(filepath.Join(w.data, name)); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is open to others: %v, %v", name, info, err)
		}
	}
	w.edit(func(s *v1alpha1.DigestCampaignSpec) { s.Suspend = true })
	run.await("restart it to apply them")
}

func TestAnEmptiedDataDirectoryIsALossUnlessStartedAfresh(t *testing.T) {
	w := newWorld(t, 3)
	w.run(0, "run", "--send-now")
	w.run(1, "run", "--send-now", "--start-afresh").says("is in use")
	must(t, os.RemoveAll(w.data))
	w.run(3, "run", "--send-now").says("had lost the ledger", "--start-afresh")
	w.run(3, "status").says("is withheld")
	w.wantMails(3)
	must(t, os.RemoveAll(w.data))
	w.run(0, "run", "--send-now", "--start-afresh")
	w.wantMails(6)
}
