package cli

import (
	"testing"

	"golang.org/x/sys/unix"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/test/rig/testenv"
)

// A limit on the size of a process's files fails its writes as a full disk does, and needs no root.
func TestARunOutlastsAFullDisk(t *testing.T) {
	w := newWorld(t, 300)
	w.edit(func(s *v1alpha1.DigestCampaignSpec) { s.RateLimits.SendPerSecond = 100 })
	run := start(t, w.local("run", "--send-now", "-o", "json")...)
	testenv.Await(t, "the first mail", func() bool { return len(w.received()) > 0 })

	var usual unix.Rlimit
	must(t, unix.Prlimit(run.cmd.Process.Pid, unix.RLIMIT_FSIZE, nil, &usual))
	must(t, unix.Prlimit(run.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: usual.Max}, nil))
	run.await(`Not on schedule: the disk of --data`)
	must(t, unix.Prlimit(run.cmd.Process.Pid, unix.RLIMIT_FSIZE, &usual, nil))

	if st := decode[v1alpha1.DigestCampaignStatus](run.wait(0)); st.Days[0].Sent != 300 || st.Ledger.Incident != "" {
		t.Errorf("the status is %+v, after:\n%s", st, run.stderr.String())
	}
	w.wantMails(300)
}
