package errs

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"daybreak.email/daybreak/internal/model/outcome"
)

func TestScrub(t *testing.T) {
	for text, want := range map[string]string{
		"550 5.1.1 <ann@example.com>: no such user":        "550 5.1.1 <[address]>: no such user",
		"to=ann+x@example.com, bo@example.org":             "to=[address], [address]",
		`{"email":"ann@example.com","n":1}`:                `{"email":"[address]","n":1}`,
		"Duplicate entry 'ann@example.com' for key":        "Duplicate entry '[address]' for key",
		"Key (email)=(ann@example.com) exists":             "Key (email)=([address]) exists",
		`"ann lee"@example.com bounced`:                    "[address] bounced",
		"<siobhan.o'neill@example.ie> bounced":             "<[address]> bounced",
		"jürgen@bücher.example bounced":                    "[address] bounced",
		"GET /users/ann%40example.com/digest":              "GET /users/[address]/digest",
		"dial postgres://app:hunter2@db:5432/app: refused": "dial postgres://db:5432/app: refused",
		"mysql://app:hun@ter2@db/app":                      "mysql://db/app",
		"postgres://app:hun/ter2@db/app":                   "postgres://db/app",
		"postgres://db/app?user=app&password=hunter2&a=b":  "postgres://db/app?user=app&password=[secret]&a=b",
		"host=db password='hun ter2' user=app":             "host=db password=[secret] user=app",
		"nats://a:hunter2@one:4222,nats://a:hunter2@two":   "nats://one:4222,nats://two",
		"broken \xff byte":                                 "broken  byte",
		"NATS at nats://nats:4222 is down: see spec.nats":  "NATS at nats://nats:4222 is down: see spec.nats",
	} {
		if got := Scrub(text); got != want {
			t.Errorf("Scrub(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestScrubCutsLongTextAfterScrubbingIt(t *testing.T) {
	for padding := maxMessage - 20; padding <= maxMessage; padding++ {
		got := Scrub(strings.Repeat(" ", padding) + "reader@example.com " + strings.Repeat("é", 100))
		if len(got) > maxMessage+len("…") || !utf8.ValidString(got) || strings.Contains(got, "read") {
			t.Errorf("after %d spaces: %q", padding, strings.TrimSpace(got))
		}
	}
}

func TestReasonOf(t *testing.T) {
	for want, err := range map[string]error{
		"tooLarge": fmt.Errorf("rendering: %w", NewRefusal(outcome.ReasonTooLarge, "over %d", 1)),
		"fallback": errors.Join(NewStalling("QueryInvalid", "no"), errors.New("down")),
	} {
		if got := ReasonOf(err, "fallback"); string(got) != want {
			t.Errorf("the reason of %q is %s, want %s", err, got, want)
		}
	}
}
