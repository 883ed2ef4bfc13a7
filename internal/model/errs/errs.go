// Package errs owns the kinds of error that stages act on, and the
// scrubbing that makes an error fit for a log or the status.
//
// A Stalling error needs a person. A Refusal ends one reader's digest. Any other error
// is an outage: the stage waits and probes.
package errs

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"daybreak.email/daybreak/internal/model/outcome"
)

// Stalling is a mistake in the campaign or its accounts. Mail waits, and the
// Stalled condition shows the message.
type Stalling struct {
	// Reason is the condition's reason, in CamelCase.
	Reason string
	// Message names the object, the cause and the fix.
	Message string
}

func (s *Stalling) Error() string { return s.Message }

// NewStalling returns a Stalling error.
func NewStalling(reason, format string, args ...any) error {
	return &Stalling{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Refusal is why one reader's digest cannot be made or sent.
type Refusal struct {
	// Reason is what the ledger and the status record.
	Reason outcome.Reason
	// Message says more, for logs and previews.
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// NewRefusal returns a Refusal.
func NewRefusal(reason outcome.Reason, format string, args ...any) error {
	return &Refusal{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// ReasonOf returns the reason of the Refusal in err, or else the fallback.
func ReasonOf(err error, fallback outcome.Reason) outcome.Reason {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Reason
	}
	return fallback
}

// maxMessage keeps a talkative server from filling the status.
const maxMessage = 1000

var (
	// People leave a slash in a password unescaped, and a driver's error may then quote it.
	userinfo = regexp.MustCompile(`://([^/\s]*|[^/\s:]*:[^/\s]*[^/\s\d][^/\s]*/[^\s@,]*)@`)
	password = regexp.MustCompile(`(?i)(password=)('[^']*'|[^\s&"]+)`)
	address  = regexp.MustCompile(`("[^"@]*"|(\w[\w.+-]*')?[^\s<>"'(),;:=/]+)(@|%40)[^\s<>"'(),;:/]+`)
)

// Scrub returns text without email addresses or the credentials of URLs.
// Errors from outside pass through it before they are logged or stored.
func Scrub(text string) string {
	text = userinfo.ReplaceAllString(text, "://")
	text = password.ReplaceAllString(text, "${1}[secret]")
	text = address.ReplaceAllString(text, "[address]")
	if len(text) > maxMessage {
		text = text[:maxMessage] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
