// Package cli tests the commands as a person runs them: through the real binary.
package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/inbox"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/test/rig/testenv"
)

// world is a campaign in files, its readers, and the services around it.
type world struct {
	*testing.T
	db    *testenv.Database
	setup sample.Setup
	// zone is that of every reader. It is about noon there, so today is their date throughout a test.
	zone, today    string
	manifest, data string
	// refuse, while it is not 0, is the provider's answer.
	refuse atomic.Int32
	asked  atomic.Int64

	mu    sync.Mutex
	mails []inbox.Mail
}

// newWorld has so many readers, who are all eligible.
func newWorld(t *testing.T, readers int) *world {
	t.Parallel()
	offset := 12 - time.Now().UTC().Hour()
	dir := t.TempDir()
	w := &world{
		T: t, db: testenv.SQLite(t), zone: fmt.Sprintf("%+03d:00", offset),
		today:    time.Now().In(time.FixedZone("", offset*3600)).Format(time.DateOnly),
		manifest: filepath.Join(dir, "campaign.yaml"),
		data:     filepath.Join(dir, strings.Repeat("longer-than-a-socket-path-", 4)),
	}
	if err := (sample.Audience{Size: readers, AllEligible: true, Zone: w.zone}).Seed(t.Context(),
		w.db.URL); err != nil {
		t.Fatal(err)
	}
	sendgrid := inbox.SendGrid(sample.APIKey, w.deliver)
	w.setup = sample.Setup{
		DatabaseURL:    w.db.URL,
		RecommenderURL: w.serve(&sample.Recommender{Observe: func(int) { w.asked.Add(1) }}),
		SendGridEndpoint: w.serve(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			if status := w.refuse.Load(); status != 0 {
				rw.WriteHeader(int(status))
				return
			}
			sendgrid.ServeHTTP(rw, r)
		})),
		Edit: func(spec *v1alpha1.DigestCampaignSpec) { spec.Shards, spec.Audience.DefaultTimeZone = 3, w.zone },
	}
	w.save()
	return w
}

func (w *world) serve(handler http.Handler) (url string) {
	server := httptest.NewServer(handler)
	w.Cleanup(server.Close)
	return server.URL
}

func (w *world) edit(edit func(*v1alpha1.DigestCampaignSpec)) {
	earlier := w.setup.Edit
	w.setup.Edit = func(spec *v1alpha1.DigestCampaignSpec) { earlier(spec); edit(spec) }
	w.save()
}

func (w *world) save() { write(w.T, w.manifest, string(w.setup.Manifest())) }

// write replaces a file at once, as editors do.
func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path+"~", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(path+"~", path); err != nil {
		t.Fatal(err)
	}
}

func (w *world) sql(statement string) {
	w.Helper()
	if _, err := w.db.DB.Exec(statement); err != nil {
		w.Fatal(err)
	}
}

func (w *world) deliver(m inbox.Mail) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.mails = append(w.mails, m)
}

func (w *world) received() []inbox.Mail {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.mails)
}

// mailsTo counts one reader's mails.
func (w *world) mailsTo(reader int) int {
	return len(slices.DeleteFunc(w.received(), func(m inbox.Mail) bool { return m.To != sample.Email(reader) }))
}

// local adds the flags that name the campaign.
func (w *world) local(args ...string) []string {
	return append(args, "-f", w.manifest, "--data", w.data)
}

// run runs a command on the campaign, and wants an exit code.
func (w *world) run(code int, args ...string) *process {
	w.Helper()
	return start(w.T, w.local(args...)...).wait(code)
}

// keepRunning starts daybreak run, and returns once it is ready.
func (w *world) keepRunning() *process {
	w.Helper()
	run := start(w.T, w.local("run")...)
	run.await("The next target is")
	return run
}
