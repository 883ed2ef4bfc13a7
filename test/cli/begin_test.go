package cli

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/sample"
)

// The demo waits for its target, so it starts first and the other tests run meanwhile.
func TestDemoDeliversItsDayAndServesItsInbox(t *testing.T) {
	demo := command(t, "demo", "--readers", "4000", "-o", "json")
	demo.cmd.Env = append(demo.cmd.Env, "TMPDIR="+t.TempDir())
	url := demo.start().url()
	// Now, since the demo may have ended by the time that this test goes on.
	inbox := make(chan string, 1)
	go func() {
		page := ""
		for err := error(nil); err == nil && !strings.Contains(page, "<iframe"); time.Sleep(250 * time.Millisecond) {
			_, page, err = get(url+"inbox", nil)
		}
		inbox <- page
	}()
	t.Parallel()

	result := decode[struct {
		Day             v1alpha1.Day
		Asked, Received int64
		Mails           []string
	}](demo.wait(0))
	matches(t, <-inbox, `reader\d+@example.com`)
	want := int64(sample.Audience{Size: 4000}.CountEligible())
	if result.Day.Sent != want || result.Received != want || result.Asked != want {
		t.Errorf("got %+v, want %d sent, received and asked about", result, want)
	}
	html, err := os.ReadFile(result.Mails[0])
	if err != nil {
		t.Fatal(err)
	}
	if pictures := strings.Count(string(html), `src="data:image/svg`); pictures != sample.ItemsPerReader {
		t.Errorf("a saved mail has %d pictures of its own, want %d", pictures, sample.ItemsPerReader)
	}
}

func TestTheStarterWorksAsItIs(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "my digest")
	start(t, "init", dir).wait(0).says("daybreak check -f")
	check := start(t, "check", "-f", dir).wait(0).says(`ok +template +10 of 10`, `-- +provider +Shadow`)
	if said := check.output(); strings.Contains(said, "WARN") || strings.Contains(said, "Note:") {
		t.Errorf("check warns about the starter:\n%s", said)
	}
	start(t, "preview", "-f", dir).wait(0).says("<h1.*>Your digest")
	start(t, "run", "-f", dir, "--data", filepath.Join(dir, "data"),
		"--send-now").wait(0).says("shadow: no mail leaves")

	write(t, filepath.Join(dir, "campaign.yaml"), "mine")
	start(t, "init", dir).wait(1).says("already there")
	if text, _ := os.ReadFile(filepath.Join(dir, "campaign.yaml")); string(text) != "mine" {
		t.Error("init replaced a file")
	}
}

func TestRunSendsOnceAndDrawsBarsOnATerminal(t *testing.T) {
	w := newWorld(t, 250)
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	if err := pty.Setsize(terminal, &pty.Winsize{Rows: 40, Cols: 100}); err != nil {
		t.Fatal(err)
	}
	run := command(t, w.local("run", "--send-now")...)
	run.cmd.Stderr = terminal
	run.start()
	_ = terminal.Close()
	_, _ = io.Copy(&run.stderr, screen) // It ends with an error when the process does.
	run.wait(0).says(`sent +\[=+>\] +250 of 250`, w.today+` +Complete +0 +250 +250 +250`)

	again := decode[v1alpha1.DigestCampaignStatus](w.run(0, "run", "--send-now", "-o", "json"))
	if again.Days[0].Sent != 250 || len(w.received()) != 250 {
		t.Errorf("after two runs the status has %+v and the provider %d mails, want 250", again.Days[0],
			len(w.received()))
	}
}
