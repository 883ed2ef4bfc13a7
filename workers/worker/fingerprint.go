package worker

import (
	"context"
	"maps"
	"net/url"
	"strings"

	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/internal/store/suppress"
)

// Fingerprint shortens a hash to what the ledger keeps of it.
func Fingerprint(hash suppress.Hash) ledger.Fingerprint { return ledger.Fingerprint(hash[:]) }

// HashLink hashes a URL, whatever its escaping and the utm_ parameters that a provider's analytics add.
func HashLink(hasher suppress.Hasher, link string) suppress.Hash {
	if u, err := url.Parse(link); err == nil {
		query := u.Query()
		maps.DeleteFunc(query, func(name string, _ []string) bool { return strings.HasPrefix(name, "utm_") })
		link = u.Host + u.Path + "?" + query.Encode() + "#" + u.Fragment
	}
	return hasher.HashText(link)
}

// Fingerprinter notes in the ledger what lets later events be recognised. Its zero value notes nothing.
type Fingerprinter struct {
	hasher suppress.Hasher
	// ownLink is true if the campaign has unsubscribe.link.
	ownLink bool
}

// LoadFingerprinter returns one that notes nothing unless the provider will send events.
func (w *Worker) LoadFingerprinter(ctx context.Context) (Fingerprinter, error) {
	if w.Config.Events() == nil || w.Config.Shadow() {
		return Fingerprinter{}, nil
	}
	hasher, err := w.Suppressed.Hasher(ctx)
	return Fingerprinter{hasher: hasher, ownLink: w.Config.Spec.Unsubscribe.Link != nil}, err
}

// Note records the address and the unsubscribe link of the reader at a position.
func (f Fingerprinter) Note(e *ledger.Entry, at int, message *mail.Message) {
	if f.hasher == nil {
		return
	}
	e.Addresses.Set(at, Fingerprint(f.hasher.Hash(message.To)))
	for _, header := range message.Headers {
		if f.ownLink && header.Name == "List-Unsubscribe" {
			e.UnsubscribeLinks.Set(at, Fingerprint(HashLink(f.hasher, strings.Trim(header.Value, "<>"))))
		}
	}
}
