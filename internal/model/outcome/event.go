package outcome

// EventKind is what happened to a digest.
type EventKind string

// What a provider, or the built-in unsubscribe page, reports.
const (
	EventAccepted     EventKind = "accepted"     // says no more than that the provider has the mail
	EventDelivered    EventKind = "delivered"    // the reader's mail server took it
	EventOpened       EventKind = "opened"       // a person opened it
	EventClicked      EventKind = "clicked"      // a link in it was followed
	EventBounced      EventKind = "bounced"      // the address is refused for good
	EventBlocked      EventKind = "blocked"      // the reader's mail server refused the mail, but not the address
	EventComplained   EventKind = "complained"   // the reader reported it as spam
	EventUnsubscribed EventKind = "unsubscribed" // the reader wants no more
	EventResubscribed EventKind = "resubscribed" // the reader took that back
)

// What Daybreak itself reports, for write-back.
const (
	EventSent    EventKind = "sent"    // the reader reached Sent
	EventSkipped EventKind = "skipped" // the reader reached Skipped
)
