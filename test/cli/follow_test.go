package cli

import (
	"net/http"
	"strings"
	"testing"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/internal/local"
	"daybreak.email/daybreak/internal/local/manifest"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/suppress"
	"daybreak.email/daybreak/internal/tools/admin"
	"daybreak.email/daybreak/internal/tools/inspect"
	"daybreak.email/daybreak/test/rig/testenv"
)

func (w *world) day(code int) v1alpha1.Day {
	w.Helper()
	return decode[inspect.Status](w.run(code, "status", "-o", "json")).Days[0]
}

func TestStatusAndExplainWithAndWithoutARun(t *testing.T) {
	w := newWorld(t, 120)
	w.sql(`UPDATE users SET unsubscribed = true WHERE id = 2`)
	w.sql(`UPDATE users SET email = 'nonsense' WHERE id = 3`)
	w.run(0, "run", "--send-now")
	w.sql(`DELETE FROM users WHERE id = 4`)

	questions := func(state string) {
		t.Helper()
		w.run(3, "status").says(state, w.today+` +Complete +1 +119 +118 +118 +118 +0 +1`, "1 invalidAddress",
			"not true: LastDayDelivered")
		w.run(0, "explain", "--reader", "120").says(w.today+` +sent +1\d:\d\d:\d\d +on time`,
			"next digest is due by 08:00")
		w.run(0, "explain", "--email", " Reader2@example.com").says(`Reader 2,`,
			w.today+` +notSelected +- +unsubscribed`, "No digest is due")
		w.run(0, "explain", "--reader", "3").says(`failed .* invalidAddress`)
		w.run(0, "explain", "--reader", "4").says(`gone`, w.today+` +sent`)
	}
	questions("no scheduler is running")
	if out := w.run(3, "explain", "--email", "nobody@example.com").output(); strings.Contains(out, "nobody@") {
		t.Errorf("the error repeats the address: %s", out)
	}
	w.run(3, "explain", "--reader", "1 OR 1=1").says("no such reader")

	// A watcher does not keep a run from starting, and follows it.
	watch := start(t, w.local("status", "--watch")...)
	watch.await("no scheduler is running")
	run := w.keepRunning()
	watch.await(`Live: running`)
	watch.interrupt(0)
	questions("Live: running")
	w.run(1, "run").says("another daybreak is using it")

	// A run that is killed leaves a dead socket and no last word.
	_ = run.cmd.Process.Kill()
	run.wait(-1)
	questions("no scheduler is running")
	w.keepRunning().interrupt(0)
}

func TestResendTouchesOnlyThoseNamed(t *testing.T) {
	w := newWorld(t, 6)
	// The provider may have taken the mails of 1 and 2. Then 3 and 4 fail, and 5 and 6 are sent.
	w.sql(`UPDATE users SET suspended = id > 2`)
	w.edit(func(s *v1alpha1.DigestCampaignSpec) { s.Shards = 1 })
	w.refuse.Store(http.StatusInternalServerError)
	w.run(3, "run", "--send-now")
	w.refuse.Store(0)
	w.sql(`UPDATE users SET suspended = false, email = iif(id IN (3, 4), '@' || email, email)`)
	w.run(0, "run", "--send-now")
	w.sql(`UPDATE users SET email = ltrim(email, '@'), unsubscribed = id = 4`)
	want := func(mails ...int) {
		t.Helper()
		for i, n := range mails {
			if got := w.mailsTo(i + 1); got != n {
				t.Errorf("reader %d has %d mails, want %d", i+1, got, n)
			}
		}
	}

	resend := w.local("resend", "--date", w.today, "--failed")
	command(t, resend...).typing("n\n").start().wait(3).says(`to 2 readers \(2 failed/invalidAddress\)\?`)
	start(t, resend...).wait(3).says("--yes")
	if day := w.day(3); day.Failed != 2 || day.Unknown != 2 {
		t.Fatalf("after declining, the day is %+v", day)
	}
	command(t, resend...).typing("y\n").start().wait(0).says("queued 2 readers", "No scheduler is running")
	w.keepRunning()
	testenv.Await(t, "reader 3's mail", func() bool { return w.mailsTo(3) > 0 })
	want(0, 0, 1, 0, 1, 1)

	if r := decode[admin.Resend](w.run(0, "resend", "--date", w.today, "--unknown", "--yes", "-o",
		"json")); r.Queued != 2 || !r.Running {
		t.Errorf("got %+v, want 2 queued for the running scheduler", r)
	}
	testenv.Await(t, "the unknown readers' mail", func() bool { return len(w.received()) == 5 })
	w.run(0, "resend", "--date", w.today, "--failed", "--unknown", "--yes").says("queued 0 readers")
	w.run(0, "explain", "--reader", "4").says(`skipped .* unsubscribed`)
	want(1, 1, 1, 0, 1, 1)
	w.run(1, "resend", "--date", "2020-01-01", "--failed").says("no reader on 2020-01-01")
}

// slowRun starts to send 300 readers their digests, and returns when the first has theirs.
func slowRun(t *testing.T) (*world, *process) {
	w := newWorld(t, 300)
	w.edit(func(s *v1alpha1.DigestCampaignSpec) { s.RateLimits.SendPerSecond = 2 })
	run := start(t, w.local("run", "--send-now")...)
	testenv.Await(t, "the first mail", func() bool { return len(w.received()) > 0 && w.asked.Load() == 300 })
	return w, run
}

func (w *world) wantCancelled() {
	w.Helper()
	day := w.day(0)
	if sent := int64(len(w.received())); day.Phase != v1alpha1.PhaseComplete || day.Sent != sent ||
		day.Skipped["cancelled"] != 300-sent || sent == 300 {
		w.Errorf("the provider has %d mails, and the day is %+v", sent, day)
	}
}

func TestCancelStopsARun(t *testing.T) {
	w, run := slowRun(t)
	w.run(3, "cancel", "--date", w.today).says(`about \d+ would get none`)
	w.run(0, "cancel", "--date", w.today, "--yes").says("is cancelled")
	run.wait(0)
	w.wantCancelled()
	w.run(1, "resend", "--date", w.today, "--failed").says("is cancelled")
	w.run(1, "cancel", "--date", "2020-01-01").says("is over")
	w.run(1, "cancel", "--date", "2999-01-01").says("check the date")
}

func TestCancelAccountsForTheRestWhenNothingRuns(t *testing.T) {
	w, run := slowRun(t)
	run.interrupt(1).says("run it again")
	before := len(w.received())
	command(t, w.local("cancel", "--date", w.today)...).typing("yes\n").start().wait(0)
	w.wantCancelled()
	w.run(0, "run", "--send-now")
	if after := len(w.received()); after != before {
		t.Errorf("%d mails left after the cancellation", after-before)
	}
}

func TestASuppressionIsShownAndLifted(t *testing.T) {
	w := newWorld(t, 2)
	w.sql(`UPDATE users SET suspended = id = 2`)
	w.run(0, "run", "--send-now")
	w.sql(`UPDATE users SET suspended = false`)
	w.bounce(sample.Email(2))

	w.run(0, "explain", "--reader", "2").says(`Suppressed since .*bounced`, `No digest is due \(bounced`)
	w.run(3, "unsuppress", "--email", sample.Email(1)).says("not suppressed")
	w.run(0, "unsuppress", "--email", strings.ToUpper(sample.Email(2))).says("no longer suppressed")
	w.run(0, "run", "--send-now")
	if w.mailsTo(2) != 1 {
		t.Error("the reader got no mail after their suppression was lifted")
	}
}

// bounce does what the provider's event would.
func (w *world) bounce(address string) {
	options, release, err := local.Reach(w.Context(), w.data)
	must(w.T, err)
	defer release()
	b, err := broker.Connect(w.bundle().Config, nil, options...)
	must(w.T, err)
	defer b.Close()
	list := suppress.New(b)
	hasher, err := list.Hasher(w.Context())
	must(w.T, err)
	_, err = list.Report(w.Context(), hasher.Hash(address), outcome.ReasonBounced, b.Now())
	must(w.T, err)
}

func (w *world) bundle() *manifest.Bundle {
	bundle, err := manifest.Load(w.manifest)
	must(w.T, err)
	return bundle
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
