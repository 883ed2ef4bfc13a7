package unsubscribe

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/test/rig/testenv"
)

const oldKey, newKey = "the key of last year", "the key of this year"

var claim = Claim{Ref: "2027-01-12.3.0.7.abc", Reader: "ada lovelace@example.com"}

func campaignWith(name string, keys map[string]string) (*campaign.Config, campaign.Secrets) {
	cfg := &campaign.Config{Name: name}
	cfg.Spec.Message.From.Name = "Q&A <b>Weekly</b>"
	cfg.Spec.Unsubscribe.Builtin = &v1alpha1.BuiltinUnsubscribe{
		BaseURL: "https://mail.example.com/", SigningKeysSecretRef: v1alpha1.LocalRef{Name: "keys"},
	}
	return cfg, campaign.StaticSecrets(map[string]map[string]string{"keys": keys})
}

func keysOf(t testing.TB, name string, keys map[string]string) *Keys {
	t.Helper()
	loaded, err := LoadKeys(campaignWith(name, keys))
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestTokens(t *testing.T) {
	old, both, current := keysOf(t, "daily", map[string]string{"2026": oldKey}),
		keysOf(t, "daily", map[string]string{"2026": oldKey, "2027": newKey + "\n"}), keysOf(t, "daily",
			map[string]string{"renamed": newKey})
	link := old.Link(claim)
	token, ok := strings.CutPrefix(link, "https://mail.example.com/unsubscribe/")
	if raw, _ := base64.RawURLEncoding.DecodeString(token); !ok || strings.Contains(string(raw), "example") {
		t.Errorf("the link %s is misplaced, or shows the reader", link)
	}
	for name, c := range map[string]struct {
		keys  *Keys
		token string
		opens bool
	}{
		"after a key is added":         {both, token, true},
		"sealed by the last key":       {current, path.Base(both.Link(claim)), true},
		"after its key is removed":     {current, token, false},
		"in a campaign that shares it": {keysOf(t, "weekly", map[string]string{"2026": oldKey}), token, false},
		"cut short":                    {old, token[:len(token)-2], false},
		"as the first release wrote it": {
			old, "AWM-gSgoyVwbe3kPeM0b4HVY0T05Mn_KuKPGVECjdQhZ-i2vujxM3b63bf4qYvgZ0" +
				"_u6S8Ts-nmi2p2q-dxz2SbR7YnyxtmPkq5Q4umHaVDac6B-FSg", true,
		},
	} {
		if got, ok := c.keys.Open(c.token); ok != c.opens || (ok && got != claim) {
			t.Errorf("%s: opened %+v, %t", name, got, ok)
		}
	}
	for _, keys := range []map[string]string{{}, {"2027": "short"}} {
		if _, err := LoadKeys(campaignWith("daily", keys)); err == nil || !strings.Contains(err.Error(),
			`Secret "keys"`) {
			t.Errorf("the keys %q gave %v", keys, err)
		}
	}
}

func FuzzOpen(f *testing.F) {
	keys := keysOf(f, "daily", map[string]string{"2026": oldKey})
	f.Add(path.Base(keys.Link(claim)))
	f.Fuzz(func(t *testing.T, token string) {
		if got, ok := keys.Open(token); ok && got != claim {
			t.Errorf("%q opened as %+v", token, got)
		}
	})
}

// notebook is a Roll that only notes what it is told.
type notebook struct {
	mu    sync.Mutex
	notes []string
}

func (n *notebook) note(text string) (bool, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.notes = append(n.notes, text)
	return true, nil
}

func (n *notebook) Leave(_ context.Context, c Claim, undoFor time.Duration) (bool, error) {
	return n.note(fmt.Sprint("leave ", c == claim, undoFor))
}

func (n *notebook) Undo(_ context.Context, c Claim) (bool, error) {
	return n.note(fmt.Sprint("undo ", c == claim))
}

func (n *notebook) want(t *testing.T, notes ...string) {
	t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Equal(n.notes, notes) {
		t.Fatalf("the page did %q, want %q", n.notes, notes)
	}
}

func newPage(t *testing.T) (page *Page, roll *notebook, target string) {
	keys := map[string]string{"2027": newKey}
	cfg, secrets := campaignWith("daily", keys)
	roll = &notebook{}
	return NewPage(cfg, secrets, roll,
		func(err error) { t.Error(err) }), roll, Path + path.Base(keysOf(t, "daily", keys).Link(claim))
}

func TestThePageInABrowser(t *testing.T) {
	handler, roll, target := newPage(t)
	server := httptest.NewServer(handler)
	defer server.Close()
	page := testenv.Browser(t).MustPage(server.URL + target).Timeout(time.Minute)
	defer page.MustClose()

	if sender := page.MustElement(".sender").MustText(); sender != "Q&A <b>Weekly</b>" {
		t.Errorf("the sender shows as %q", sender)
	}
	roll.want(t)
	page.MustElementR("button", "Unsubscribe").MustClick()
	page.MustElementR("h1", "You are unsubscribed")
	roll.want(t, "leave true 5m0s")
	page.MustElementR("button", "Undo").MustClick()
	page.MustElementR("h1", "request is cancelled")
	roll.want(t, "leave true 5m0s", "undo true")
}

func TestRefusals(t *testing.T) {
	page, roll, target := newPage(t)
	post := func(target, body string) int {
		reply := httptest.NewRecorder()
		page.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, target, strings.NewReader(body)))
		return reply.Code
	}
	if wrong, large := post(target+"x", ""), post(target, strings.Repeat("x", maxForm+1)); wrong != 404 ||
		large != 413 {
		t.Errorf("a wrong token gave %d and a large body %d", wrong, large)
	}
	page.limiter.SetLimit(0)
	page.limiter.SetBurst(0)
	if code := post(target, ""); code != 429 {
		t.Errorf("past the rate, a POST gave %d", code)
	}
	roll.want(t)
}
