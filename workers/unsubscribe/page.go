package unsubscribe

import (
	"cmp"
	"context"
	_ "embed"
	"html/template"
	"io"
	"net/http"
	"path"
	"time"

	"golang.org/x/time/rate"

	"daybreak.email/daybreak/internal/model/campaign"
)

const (
	// UndoFor is how long a reader who used the page may change their mind. Write-back waits for it.
	UndoFor = 5 * time.Minute

	maxForm = 8 << 10
	// changesPerSecond is for each replica, and counts only requests with a valid token.
	changesPerSecond, changesBurst = 500, 2000
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Parse(pageSource))

type view struct {
	code                        int
	Sender                      string
	Title, Text, Action, Button string
}

var (
	ask = view{
		code: http.StatusOK, Title: "Unsubscribe from this digest?", Text: "You will get no more of these emails.",
		Action: "leave", Button: "Unsubscribe",
	}
	left = view{
		code: http.StatusOK, Title: "You are unsubscribed",
		Text:   "You will get no more of these emails. If that was a mistake, you can undo it in the next few minutes.",
		Action: "undo", Button: "Undo",
	}
	gone = view{
		code: http.StatusOK, Title: "You are unsubscribed",
		Text: "You will get no more of these emails. To get them again, use the settings of your account.",
	}
	stayed = view{
		code: http.StatusOK, Title: "Your request is cancelled", Text: "Nothing has changed.", Action: "leave",
		Button: "Unsubscribe",
	}
	invalid = view{
		code: http.StatusNotFound, Title: "This link does not work",
		Text: "It may have been cut short. Try the link in a recent email, or the settings of your account.",
	}
	tooBig = view{
		code: http.StatusRequestEntityTooLarge, Title: "That did not work",
		Text: "The request was too large. Nothing has changed.",
	}
	busy = view{
		code: http.StatusTooManyRequests, Title: "That did not work",
		Text: "Too many requests are arriving. Please reload this page in a minute.",
	}
	broken = view{
		code: http.StatusServiceUnavailable, Title: "That did not work",
		Text: "Something is wrong on our side. Please reload this page in a minute.",
	}
)

// Roll is where leaving is recorded. Each method returns nil only once the change is durable.
type Roll interface {
	// Leave returns whether the reader can still undo it.
	Leave(ctx context.Context, c Claim, undoFor time.Duration) (bool, error)
	// Undo returns false if it is too late.
	Undo(ctx context.Context, c Claim) (bool, error)
}

// Page serves the links of Keys.Link. A GET changes nothing, since mail scanners follow every link.
type Page struct {
	cfg     *campaign.Config
	secrets campaign.Secrets
	roll    Roll
	failed  func(error)
	limiter *rate.Limiter
}

// NewPage returns the page of a campaign. failed is told why a reader had to be asked to try again.
func NewPage(cfg *campaign.Config, secrets campaign.Secrets, roll Roll, failed func(error)) *Page {
	return &Page{
		cfg: cfg, secrets: secrets, roll: roll, failed: failed, limiter: rate.NewLimiter(changesPerSecond,
			changesBurst),
	}
}

// ServeHTTP answers a request for an unsubscribe link.
func (p *Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v, err := p.answer(r)
	if err != nil {
		p.failed(err)
		v = broken
	}
	from := p.cfg.Spec.Message.From.Fixed()
	v.Sender = cmp.Or(from.Name, from.Email)
	for name, value := range map[string]string{
		"Content-Type": "text/html; charset=utf-8",
		"Content-Security-Policy": "" +
			"default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'",
		"Cache-Control":   "no-store",
		"Referrer-Policy": "no-referrer",
		"X-Robots-Tag":    "noindex",
	} {
		w.Header().Set(name, value)
	}
	w.WriteHeader(v.code)
	_ = pageTemplate.Execute(w, v) // It fails only if the reader has gone.
}

func (p *Page) answer(r *http.Request) (view, error) {
	keys, err := LoadKeys(p.cfg, p.secrets)
	if err != nil {
		return view{}, err
	}
	claim, ok := keys.Open(path.Base(r.URL.Path))
	switch {
	case !ok:
		return invalid, nil
	case r.Method != http.MethodPost:
		return ask, nil
	case !p.limiter.Allow():
		return busy, nil
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxForm+1))
	if err != nil || len(body) > maxForm {
		return tooBig, nil // The client's fault, not ours.
	}
	// The page's own forms send exactly these. Any other POST is a mail
	// program's one click, urlencoded or multipart, and has no undo.
	switch string(body) {
	case "action=undo":
		undone, err := p.roll.Undo(r.Context(), claim)
		return either(undone, stayed, gone), err
	case "action=leave":
		undoable, err := p.roll.Leave(r.Context(), claim, UndoFor)
		return either(undoable, left, gone), err
	}
	_, err = p.roll.Leave(r.Context(), claim, 0)
	return gone, err
}

func either(yes bool, then, otherwise view) view {
	if yes {
		return then
	}
	return otherwise
}
