package workers

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/internal/store/suppress"
)

const (
	// bounceDays is how many dates back a delayed bounce is looked for. Mail servers give up within five days.
	bounceDays = 5
	// clockSlack allows for a provider whose clock is behind the broker's.
	clockSlack = time.Minute
)

func fingerprint(hash suppress.Hash) ledger.Fingerprint { return ledger.Fingerprint(hash[:]) }

// hashLink hashes a URL, whatever its escaping and the utm_ parameters that SendGrid's analytics add.
func hashLink(hasher suppress.Hasher, link string) suppress.Hash {
	if u, err := url.Parse(link); err == nil {
		query := u.Query()
		maps.DeleteFunc(query, func(name string, _ []string) bool { return strings.HasPrefix(name, "utm_") })
		link = u.Host + u.Path + "?" + query.Encode() + "#" + u.Fragment
	}
	return hasher.HashText(link)
}

// fingerprinter notes in the ledger what lets later events be recognised. Its zero value notes nothing.
type fingerprinter struct {
	hasher suppress.Hasher
	// ownLink is true if the campaign has unsubscribe.link.
	ownLink bool
}

func (w *worker) loadFingerprinter(ctx context.Context) (fingerprinter, error) {
	if w.Config.Events() == nil || w.Config.Shadow() {
		return fingerprinter{}, nil
	}
	hasher, err := w.suppressed.Hasher(ctx)
	return fingerprinter{hasher: hasher, ownLink: w.Config.Spec.Unsubscribe.Link != nil}, err
}

func (f fingerprinter) note(e *ledger.Entry, at int, message *mail.Message) {
	if f.hasher == nil {
		return
	}
	e.Addresses.Set(at, fingerprint(f.hasher.Hash(message.To)))
	for _, header := range message.Headers {
		if f.ownLink && header.Name == "List-Unsubscribe" {
			e.UnsubscribeLinks.Set(at, fingerprint(hashLink(f.hasher, strings.Trim(header.Value, "<>"))))
		}
	}
}

// matchByAddress gives each delayed bounce the ref of the last digest that went to its address before it.
// Those that match none are about the account's other mail, and are left out.
func (f *feedback) matchByAddress(ctx context.Context, reports []report) ([]report, error) {
	wanted := map[ledger.Fingerprint][]*report{}
	for i := range reports {
		if r := &reports[i]; r.Unmatched != nil {
			wanted[fingerprint(*r.Unmatched)] = append(wanted[fingerprint(*r.Unmatched)], r)
		}
	}
	unmatched := func(r report) bool { return r.Unmatched != nil }
	today := schedule.DateOf(f.broker.Now().UTC())
	// It is already tomorrow in the east.
	for back := -1; back <= bounceDays && slices.ContainsFunc(reports, unmatched); back++ {
		err := f.ledger.Chunks(ctx, today.Add(-back), -1, func(c *ledger.Chunk) error {
			for at, p := range c.Readers {
				for _, r := range wanted[c.Addresses.At(at)] {
					if r.Unmatched != nil && mayHaveBounced(p, r.At) {
						r.Ref, r.Address, r.Unmatched = c.Ref(at), r.Unmatched, nil
					}
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(reports, unmatched), nil
}

// mayHaveBounced reports whether a reader's digest had left by the time of a bounce.
func mayHaveBounced(p ledger.Progress, bounce time.Time) bool {
	left := p.State == ledger.Sent || p.State == ledger.Sending || p.State == ledger.Unknown
	return left && !time.Unix(p.At, 0).After(bounce.Add(clockSlack))
}
