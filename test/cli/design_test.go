package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// begin runs init, and returns its directory.
func begin(t *testing.T) string {
	t.Parallel()
	dir := t.TempDir()
	start(t, "init", dir).wait(0)
	return dir
}

func TestEachCommandNamesTheLineOfAMistake(t *testing.T) {
	dir := begin(t)
	body, manifest, data := filepath.Join(dir, "body.html"), filepath.Join(dir, "campaign.yaml"), t.TempDir()

	write(t, body, "<p>\n  <b>{{ nope }}</b>\n</p>\n")
	want := body + ":2: `<b>{{ nope }}</b>`: function"
	start(t, "check", "-f", dir).wait(3).says(want)
	start(t, "preview", "-f", dir).wait(1).says(want)
	start(t, "run", "-f", dir, "--data", data, "--send-now").wait(1).says(want)

	write(t, body, "<p>\n\n{{ add .User.name 1 }}</p>\n")
	want = body + ":3: `{{ add .User.name 1 }}</p>`: "
	start(t, "check", "-f", dir).wait(3).says(want)
	start(t, "preview", "-f", dir).wait(3).says(want)

	text, err := os.ReadFile(manifest)
	if err != nil {
		t.Fatal(err)
	}
	before, after, _ := strings.Cut(string(text), "subject: '")
	write(t, manifest, before+"subject: '{{ end }}"+after)
	start(t, "check", "-f",
		dir).wait(3).says(fmt.Sprintf("%s:%d, message.subject: `{{ end }}", manifest, 1+strings.Count(before, "\n")))
}

func TestPreviewShowsASavedFileThatAKustomizationNames(t *testing.T) {
	dir := begin(t)
	built := filepath.Join(dir, "dist", "mail.html")
	write(t, built, "<p>First draft</p>")
	write(t, filepath.Join(dir, "kustomization.yaml"), `resources: [campaign.yaml, secrets.yaml]
configMapGenerator: [{name: daily-template, files: [body.html=dist/mail.html],
  options: {disableNameSuffixHash: true}}]`)
	preview := start(t, "preview", "-f", dir, "--listen", "127.0.0.1:0")
	page := visit(t, preview.url())
	page.MustElement("iframe")
	preview.await("body.html is not used")
	write(t, built, "<p>\n{{ end }}</p>")
	page.MustElementR(".alert", "dist/mail.html:2: `")
}
