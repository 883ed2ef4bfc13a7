package dashboard

import (
	"crypto/rand"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"daybreak.email/daybreak/internal/broker"
	"daybreak.email/daybreak/internal/inbox"
	"daybreak.email/daybreak/internal/inspect"
)

const (
	// keptFrames outlasts the moment between a page and its frame, for a few tabs.
	keptFrames = 16
	stampEvery = 150 * time.Millisecond
)

// letter is a mail on a page, and the links that show it in other ways.
type letter struct {
	*inspect.Mail
	From, To string
	// Frame is the path of the HTML part.
	Frame string
	// View is "phone", "text" or "".
	View   string
	Images bool
	page   url.URL
}

// With returns the page's URL with one parameter changed.
func (l *letter) With(key, value string) string { return with(l.page, key, value) }

func with(page url.URL, key, value string) string {
	query := page.Query()
	if query.Set(key, value); value == "" {
		query.Del(key)
	}
	return (&url.URL{Path: page.Path, RawQuery: query.Encode()}).String()
}

func (s *Server) newLetter(r *http.Request, m *inspect.Mail, from, to string) *letter {
	l := &letter{Mail: m, From: from, To: to, View: r.FormValue("view"), Images: r.FormValue("images") != "", page: *r.URL}
	l.Frame = "/frame/" + s.frames.add(m.HTML, l.Images)
	return l
}

type previewPage struct {
	Query string
	*inspect.Preview
	Letter *letter
	Live   bool
}

func (s *Server) preview(w http.ResponseWriter, r *http.Request) {
	if s.Stamp != nil {
		defer s.reloadOnEdit(w, r, s.Stamp())
	}
	query := inspect.PreviewQuery{Who: inspect.Who{ID: r.FormValue("reader"), Email: r.FormValue("email")}}
	p := previewPage{Query: query.ID, Live: s.Stamp != nil}
	var err error
	if s.Templates != nil {
		query.Templates, query.Sources, err = s.Templates()
	}
	if err == nil {
		p.Preview, err = inspect.PreviewOf(r.Context(), s.Campaign, query)
	}
	if err == nil && p.Mail != nil {
		p.Letter = s.newLetter(r, p.Mail, p.From, "reader "+p.ID)
	}
	s.show(w, r, "preview", p, err)
}

// reloadOnEdit needs no script: it leaves the page unfinished until a local file changes, and then ends it with a refresh.
func (s *Server) reloadOnEdit(w http.ResponseWriter, r *http.Request, shown string) {
	_ = http.NewResponseController(w).Flush() // If the browser has left, the request's context ends.
	for s.Stamp() == shown {
		if broker.Sleep(r.Context(), stampEvery) != nil {
			return
		}
	}
	_, _ = io.WriteString(w, `<meta http-equiv="refresh" content="0">`)
}

type inboxPage struct {
	Mails  []inbox.Mail
	Open   int
	Letter *letter
}

func (s *Server) inbox(w http.ResponseWriter, r *http.Request) {
	p := inboxPage{Mails: s.Inbox()}
	p.Open, _ = strconv.Atoi(r.FormValue("mail")) // Anything else is the first.
	if len(p.Mails) == 0 {
		w.Header().Set("Refresh", "2")
	} else {
		p.Open = min(max(p.Open, 0), len(p.Mails)-1)
		m := p.Mails[p.Open]
		p.Letter = s.newLetter(r, &inspect.Mail{Subject: m.Subject, HTML: m.HTML, Text: m.Text}, m.From, m.To)
	}
	s.show(w, r, "inbox", p, nil)
}

// frames holds the latest HTML parts. Each is a document of its own, so that it gets a policy of its own.
type frames struct {
	mu     sync.Mutex
	recent []frame
}

type frame struct {
	key, html string
	images    bool
}

func (f *frames) add(html string, images bool) (key string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	key = rand.Text()
	f.recent = append(f.recent[max(0, len(f.recent)+1-keptFrames):], frame{key, html, images})
	return key
}

func (f *frames) get(key string) (frame, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i := slices.IndexFunc(f.recent, func(f frame) bool { return f.key == key }); i >= 0 {
		return f.recent[i], true
	}
	return frame{}, false
}

// frame serves a mail as a mail client would show it: no script, no form, and no remote image unasked.
func (s *Server) frame(w http.ResponseWriter, r *http.Request) {
	f, ok := s.frames.get(r.PathValue("key"))
	if !ok {
		http.Error(w, "Reload the page to see this mail.", http.StatusNotFound)
		return
	}
	images := "data:"
	if f.images {
		images += " https: http:"
	}
	w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src "+images+"; frame-ancestors 'self'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, f.html) // A browser that has left needs no answer.
}
