package sendgrid

import (
	"crypto/rand"
	"slices"

	"daybreak.email/daybreak/internal/mail"
)

// layout says what stands in each slot of a shared request's content. Slots
// number the values of the text part, then those of the HTML part.
type layout struct {
	// slots holds each slot's token, or "" where all readers have the same value.
	slots  []string
	tokens []token
}

// token is one substitution, which fills every slot that equals its first for all readers.
type token struct {
	name   string
	member string // "name":" as JSON
	slot   int
}

// newLayout lays out letters that have the same shapes. It fails if they need too many tokens.
//
// SendGrid also substitutes inside values and subjects, in an order that it
// does not state. So the tokens hold 40 random bits, drawn after the text is
// fixed: nobody's text can spell one, whole or in pieces. They have one length,
// so none is a part of another.
func newLayout(letters []letter) (*layout, bool) {
	const hex = "0123456789abcdef"
	first := letters[0]
	prefix := "-" + rand.Text()[:8]
	l := &layout{slots: make([]string, len(first.Text.Values)+len(first.HTML.Values))}
	for slot := range l.slots {
		value := first.value(slot)
		if !slices.ContainsFunc(letters[1:], func(other letter) bool { return other.value(slot) != value }) {
			continue
		}
		n := slices.IndexFunc(l.tokens, func(t token) bool { return sameValues(letters, t.slot, slot) })
		if n < 0 {
			if n = len(l.tokens); n == maxSubstitutions {
				return nil, false
			}
			member := `"` + prefix + hex[n/16:][:1] + hex[n%16:][:1] + `-":"`
			l.tokens = append(l.tokens, token{name: member[1 : len(member)-3], member: member, slot: slot})
		}
		l.slots[slot] = l.tokens[n].name
	}
	return l, true
}

// size returns the bytes of a letter's substitutions, before escaping.
func (l *layout) size(of letter) (bytes int) {
	for _, t := range l.tokens {
		bytes += len(t.member) + len(of.value(t.slot)) + len(`",`)
	}
	return bytes
}

// sameValues reports whether each reader has one value in both slots.
func sameValues(letters []letter, a, b int) bool {
	for _, l := range letters {
		if l.value(a) != l.value(b) {
			return false
		}
	}
	return true
}

func (l letter) value(slot int) string {
	if slot < len(l.Text.Values) {
		return l.Text.Values[slot]
	}
	return l.HTML.Values[slot-len(l.Text.Values)]
}

type part struct {
	mediaType string
	mail.Body
}

// parts returns the bodies in the order that SendGrid requires.
func (l letter) parts() [2]part { return [2]part{{"text/plain", l.Text}, {"text/html", l.HTML}} }
