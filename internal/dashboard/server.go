// Package dashboard owns the read-only pages that show a campaign in a browser.
// They are HTML and SVG made here, with nothing fetched from elsewhere. Only a live preview has a script.
package dashboard

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"daybreak.email/daybreak/internal/campaign"
	"daybreak.email/daybreak/internal/inbox"
	"daybreak.email/daybreak/internal/inspect"
	"daybreak.email/daybreak/internal/outbound"
)

// Options configure a Server.
type Options struct {
	Campaign inspect.Campaign
	// Inbox, if set, returns the mails that the demo has delivered. It only ever grows.
	Inbox func() []inbox.Mail
	// Templates, if set, returns files that previews use in place of the campaign's.
	Templates func() (map[string]string, campaign.Sources, error)
	// Stamp, if set, changes whenever a preview should be reloaded.
	Stamp func() string
}

// Server is a running dashboard.
type Server struct {
	Options
	// URL has no path.
	URL    string
	http   *http.Server
	frames frames
}

// Start serves the dashboard on a loopback address. It has no login, so it refuses any other.
func Start(address string, opts Options) (*Server, error) {
	if host, _, err := net.SplitHostPort(address); err != nil || !outbound.IsLoopback(host) {
		return nil, fmt.Errorf("the dashboard has no login, so it cannot listen on %q: use a loopback address such as 127.0.0.1:8600", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	s := &Server{Options: opts, URL: "http://" + listener.Addr().String()}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.overview)
	mux.HandleFunc("GET /reader", s.reader)
	mux.HandleFunc("GET /preview", s.preview)
	mux.HandleFunc("GET /frame/{key}", s.frame)
	mux.HandleFunc("GET "+disarmedPath, func(w http.ResponseWriter, r *http.Request) {
		s.show(w, r, "disarmed", nil, nil)
	})
	if opts.Stamp != nil {
		mux.HandleFunc("GET /stamp", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, hash(s.Stamp())) })
	}
	if opts.Inbox != nil {
		mux.HandleFunc("GET /inbox", s.inbox)
	}
	s.http = &http.Server{Handler: guard(mux), ReadHeaderTimeout: 10 * time.Second}
	go s.http.Serve(listener) //nolint:errcheck // It ends with Close.
	return s, nil
}

// Close stops the server, and the requests that it is working on.
func (s *Server) Close() { _ = s.http.Close() }

// guard keeps other sites out: one whose name has been pointed at loopback, and one that asks from its own pages.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-DNS-Prefetch-Control", "off")
		from := r.Header.Get("Sec-Fetch-Site")
		linked := r.Header.Get("Sec-Fetch-User") == "?1" && r.Header.Get("Sec-Fetch-Dest") == "document" // A person followed a link.
		if !outbound.IsLoopback((&url.URL{Host: r.Host}).Hostname()) || ((from == "cross-site" || from == "same-site") && !linked) {
			http.Error(w, "The dashboard answers only its own pages, at the URL that daybreak printed.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
