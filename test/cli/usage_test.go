package cli

import (
	"os"
	"strings"
	"testing"
)

func TestMistakesInTheArgumentsAreNamed(t *testing.T) {
	w := newWorld(t, 1)
	start(t, "status").wait(2).says("name a campaign", "status --help")
	start(t, "stats").wait(2).says("Did you mean")
	w.run(2, "status", "daily").says("not both")
	w.run(2, "status", "-o", "xml").says("text or json")
	w.run(2, "explain").says("--reader or --email")
	w.run(2, "cancel", "--date", "tomorrow").says("write it like")
	w.run(2, "resend", "--date", w.today).says("--failed")
	w.run(2, "preview", "--send-to", "").says("one email address")
	start(t, "status", "-f", w.manifest).wait(1).says("pass the --data")
	w.run(1, "status").says("no campaign has run in")
	if _, err := os.Stat(w.data); err == nil {
		t.Error("a question created the data directory")
	}
}

func TestEveryCommandHasExamplesAndJSON(t *testing.T) {
	t.Parallel()
	for _, name := range strings.Fields(
		"demo init check plan preview run status explain dashboard resend cancel unsuppress") {
		start(t, name, "--help").wait(0).says("Examples:\n(?s:.*)daybreak "+name, "--output")
	}
}

func TestVersionFallsBackOnGosBuildInformation(t *testing.T) {
	t.Parallel()
	start(t, "--version").wait(0).says(`^daybreak version (v[0-9]\S+|\(devel\))\n`)
}
