package quickstart

import (
	_ "embed"
	"encoding/json"
	"html/template"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"daybreak.email/daybreak/internal/demo/inbox"
	"daybreak.email/daybreak/internal/demo/sample"
)

// keptMails is how many of the latest mails can be read.
const keptMails = 50

//go:embed inbox.html
var pageSource string

var page = template.Must(template.New("inbox").Parse(pageSource))

// Services returns the recommender and the inbox, which keeps its mail in memory.
//
//	POST /digests        the recommender
//	POST /v3/mail/send   SendGrid, for the API key that keyFile holds at the time
//	GET  /               the latest mails
//	GET  /mails/{n}      the HTML of the nth mail
//	GET  /received       how many mails each address has had, as JSON
//	     /unsubscribe/…  passed to feedback, as an ingress would
func Services(keyFile string, feedback *url.URL) http.Handler {
	box := &mailbox{keyFile: keyFile, received: map[string]int{}}
	mux := http.NewServeMux()
	mux.Handle("POST /digests", &sample.Recommender{})
	mux.HandleFunc("POST /v3/mail/send", box.accept)
	mux.HandleFunc("GET /{$}", box.list)
	mux.HandleFunc("GET /mails/{n}", box.show)
	mux.HandleFunc("GET /received", box.count)
	mux.Handle("/unsubscribe/", httputil.NewSingleHostReverseProxy(feedback))
	return mux
}

type numbered struct {
	inbox.Mail
	N int
}

type mailbox struct {
	keyFile string

	mu       sync.Mutex
	total    int
	received map[string]int
	// latest is newest first. It is replaced, never changed, so it can be read without the lock.
	latest []*numbered
}

func (b *mailbox) accept(w http.ResponseWriter, r *http.Request) {
	key, err := os.ReadFile(b.keyFile)
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	inbox.SendGrid(strings.TrimSpace(string(key)), b.deliver).ServeHTTP(w, r)
}

func (b *mailbox) deliver(m inbox.Mail) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.total++
	b.received[m.To]++
	b.latest = slices.Concat([]*numbered{{m, b.total}}, b.latest[:min(len(b.latest), keptMails-1)])
}

func (b *mailbox) kept() []*numbered {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.latest
}

func (b *mailbox) list(w http.ResponseWriter, _ *http.Request) {
	_ = page.Execute(w, b.kept()) // It fails only if the browser has gone.
}

func (b *mailbox) show(w http.ResponseWriter, r *http.Request) {
	for _, m := range b.kept() {
		if strconv.Itoa(m.N) == r.PathValue("n") {
			// As in a mail program, a mail runs no script and loads nothing.
			w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			_, _ = w.Write([]byte(m.HTML))
			return
		}
	}
	http.Error(w, "The inbox keeps only the latest mails: reload its list.", http.StatusNotFound)
}

func (b *mailbox) count(w http.ResponseWriter, _ *http.Request) {
	b.mu.Lock()
	received := maps.Clone(b.received)
	b.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(received)
}
