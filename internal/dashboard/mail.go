package dashboard

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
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
	// longestWait is less than browsers wait for a page.
	longestWait = 4 * time.Minute
	stampEvery  = 150 * time.Millisecond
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
	query.Del("after")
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

// preview reloads without a script: the page at once asks for its next
// version, and the browser goes on showing it while that request waits for an edit.
func (s *Server) preview(w http.ResponseWriter, r *http.Request) {
	if s.Stamp != nil {
		w.Header().Set("Refresh", "1; url="+with(*r.URL, "after", s.awaitEdit(r.Context(), r.FormValue("after"))))
	}
	query := inspect.PreviewQuery{Who: inspect.Who{ID: r.FormValue("reader"), Email: r.FormValue("email")}}
	p := previewPage{Query: query.ID, Live: s.Stamp != nil}
	var err error
	if s.Templates != nil {
		query.Templates, err = s.Templates()
	}
	if err == nil {
		p.Preview, err = inspect.PreviewOf(r.Context(), s.Campaign, query)
	}
	if err == nil && p.Mail != nil {
		p.Letter = s.newLetter(r, p.Mail, p.From, "reader "+p.ID)
	}
	s.show(w, r, "preview", p, err)
}

// awaitEdit returns the version of the local files, once it is not the one seen.
func (s *Server) awaitEdit(ctx context.Context, seen string) string {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	for {
		version := fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.Stamp())))
		if version != seen || broker.Sleep(ctx, stampEvery) != nil {
			return version
		}
	}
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
