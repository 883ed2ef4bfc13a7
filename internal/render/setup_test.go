package render_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/render"
)

type files = map[string]string

func config(templates files) *campaign.Config {
	cfg := &campaign.Config{Templates: templates}
	cfg.Spec.Message.Subject = "Your digest"
	cfg.Spec.Unsubscribe.Link = &v1alpha1.UnsubscribeLink{URL: "https://example.com/u/{{ .User.token }}"}
	if templates != nil {
		cfg.Spec.Message.Template = &v1alpha1.Template{}
	}
	return cfg
}

func input(items ...string) render.Input {
	return render.Input{
		User:  map[string]any{"id": int64(7), "name": "Ann", "token": "t0k", "null": nil},
		Items: items,
		Date:  time.Date(2027, 1, 12, 8, 0, 0, 0, time.FixedZone("", 13*3600)),
	}
}

func compile(t testing.TB, cfg *campaign.Config) *render.Set {
	t.Helper()
	set, err := render.Compile(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func mustRender(t testing.TB, set *render.Set, in render.Input) *mail.Message {
	t.Helper()
	msg, err := set.Render(in)
	if err != nil {
		t.Fatal(err)
	}
	return msg
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func wantFault(t *testing.T, err error, text string) {
	t.Helper()
	if _, ok := errors.AsType[*errs.Stalling](err); !ok || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a Stalling error with %q", err, text)
	}
}

func wantRefusal(t *testing.T, err error, reason string) {
	t.Helper()
	if got := errs.ReasonOf(err, "none"); string(got) != reason {
		t.Errorf("got the reason %s (%v), want %s", got, err, reason)
	}
}
