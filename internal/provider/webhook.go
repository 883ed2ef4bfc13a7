package provider

import (
	"context"
	"net/http"
	"time"

	"daybreak.email/daybreak/internal/model/outcome"
)

// Webhook takes the events that a provider posts.
type Webhook interface {
	// Path is where the provider posts.
	Path() string
	// Handler verifies each post, and answers 2xx only after the sink has stored its events.
	Handler(Sink) http.Handler
	// Key returns the text of the key that verifies posts, and an error if it cannot be used.
	Key() (string, error)
	// KeyAdvice says which key a refused post should have been signed with, and how to mend that.
	KeyAdvice() string
}

// Sink is where a Webhook's findings go.
type Sink struct {
	// Store keeps the events of one verified post.
	Store func(context.Context, []Event) error
	// Failed is told of what a person may need to mend.
	Failed func(error)
	// Refused, if set, gets the first of the campaign's refs in a post whose signature is missing or wrong.
	Refused func(ref string)
}

// Event is one thing that happened to one of the campaign's digests.
type Event struct {
	Kind outcome.EventKind
	// Earlier is true if the provider dropped this mail because Kind had happened to an earlier one.
	Earlier bool
	// Dropped is why the provider discarded the mail, or "".
	Dropped outcome.Reason
	// Ref is empty for a delayed bounce, which may be about any of the account's mail.
	Ref string
	// URL is the link of a click.
	URL     string
	Address string
	At      time.Time
}
