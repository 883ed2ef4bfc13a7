package quickstart

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"daybreak.email/daybreak/internal/local/manifest"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/model/zone"
)

func TestMailIsDueWithinMinutesAtAnyTimeOfDay(t *testing.T) {
	bundle, err := manifest.Load("../../../config/samples/quickstart/campaign.yaml")
	if err != nil {
		t.Fatal(err)
	}
	start := time.Date(2027, 1, 12, 0, 0, 0, 0, time.UTC)
	for now := start; now.Before(start.Add(24 * time.Hour)); now = now.Add(59 * time.Second) {
		zones := dawnZones(now, MaxZones)
		date := schedule.Date(now.In(zone.Or(zones[0], "")).Format(time.DateOnly))
		for i, name := range zones {
			loc, err := zone.Parse(name)
			if err != nil {
				t.Fatalf("at %s: %v", now, err)
			}
			window := schedule.WindowOf(bundle.Config.Spec.Schedule, date, loc, -1)
			if wait := window.Opens.Sub(now) - time.Duration(i)*time.Minute; wait < 2*time.Minute ||
				wait > 3*time.Minute {
				t.Fatalf("at %s, delivery to zone %d, %s, opens at %s", now, i, name, window.Opens)
			}
		}
	}
}

func TestARestartKeepsTheAudience(t *testing.T) {
	path := filepath.Join(t.TempDir(), "readers.db")
	seed := func(now time.Time) []byte {
		if err := Seed(t.Context(), path, 10, 2, now); err != nil {
			t.Fatal(err)
		}
		content, _ := os.ReadFile(path)
		return content
	}
	now := time.Date(2027, 1, 12, 12, 0, 0, 0, time.UTC)
	first := seed(now)
	if !bytes.Contains(first, []byte("-04:04")) || !bytes.Contains(first, []byte("-04:05")) {
		t.Error("the readers are not in the zones where 08:00 is four and five minutes away")
	}
	if !bytes.Equal(first, seed(now.Add(time.Hour))) {
		t.Error("the second start changed the audience")
	}
}

func TestInboxFollowsItsKeyAndShowsMail(t *testing.T) {
	keyFile := filepath.Join(t.TempDir(), "apiKey")
	services := Services(keyFile, &url.URL{})
	call := func(method, path string, body io.Reader) *httptest.ResponseRecorder {
		request, reply := httptest.NewRequest(method, path, body), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer first")
		request.Header.Set("Content-Type", "application/json")
		services.ServeHTTP(reply, request)
		return reply
	}
	const mail = `{"personalizations":[{"to":[{"email":"a@example.com"}]}],"from":{"email":"b@example.com"},
		"subject":"<i>Q</i>","content":[{"type":"text/html","value":"<p>Hello</p>"}]}`
	for key, want := range map[string]int{"first\n": http.StatusAccepted, "second": http.StatusUnauthorized} {
		if err := os.WriteFile(keyFile, []byte(key), 0o600); err != nil {
			t.Fatal(err)
		}
		if reply := call("POST", "/v3/mail/send", strings.NewReader(mail)); reply.Code != want {
			t.Errorf("with the key %q, sending gave %d, want %d: %s", key, reply.Code, want, reply.Body)
		}
	}
	for path, want := range map[string]string{
		"/": `<a href="/mails/1"><b>&lt;i&gt;Q`, "/mails/1": "<p>Hello</p>", "/mails/2": "only the latest",
		"/received": `{"a@example.com":1}`,
	} {
		if got := call("GET", path, nil).Body.String(); !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", path, want, got)
		}
	}
}
