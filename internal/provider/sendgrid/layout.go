package sendgrid

import (
	"crypto/rand"
	"slices"

	"daybreak.email/daybreak/internal/model/mail"
)

const hexDigits = "0123456789abcdef"

// layout says what stands in each slot of a shared request's content. Slots
// number the values of the HTML part, then those of the text part.
type layout struct {
	// slots holds each slot's token, or "" where all readers have the same value.
	slots []string
	// tokens starts with so many whose values are escaped for HTML, and so hold no quote.
	tokens []token
	inHTML int
}

// token is one substitution, which fills every slot that equals its first for all readers.
type token struct {
	member [len(`"-12345678ab-":"`)]byte
	slot   int
}

// newLayout lays out mails that have the same shapes. It fails if they need too many tokens.
//
// SendGrid also substitutes inside values and subjects, in an order that it
// does not state. So the tokens hold 40 random bits, drawn after the text is
// fixed: nobody's text can spell one, whole or in pieces. They have one length,
// so none is a part of another.
func newLayout(mails []outgoing) (*layout, bool) {
	first := mails[0]
	l := &layout{slots: make([]string, len(first.HTML.Values)+len(first.Text.Values))}
	if len(mails) == 1 {
		return l, true
	}
	prefix := "-" + rand.Text()[:8]
	var others []token
	for slot, twin := range twins(mails) {
		if twin < slot {
			l.slots[slot] = l.slots[twin]
			continue
		}
		value := first.value(slot)
		if !slices.ContainsFunc(mails[1:], func(other outgoing) bool { return other.value(slot) != value }) {
			continue
		}
		n := len(l.tokens) + len(others)
		if n == maxSubstitutions {
			return nil, false
		}
		l.slots[slot] = prefix + hexDigits[n/16:][:1] + hexDigits[n%16:][:1] + "-"
		t := token{slot: slot}
		copy(t.member[:], `"`+l.slots[slot]+`":"`)
		if slot < len(first.HTML.Values) && !slices.Contains(first.HTML.Shape.Branches, slot) {
			l.tokens = append(l.tokens, t)
		} else {
			others = append(others, t)
		}
	}
	l.inHTML, l.tokens = len(l.tokens), append(l.tokens, others...)
	return l, true
}

// twins returns, for each slot, the first one that has the same value in every
// mail. It reads one mail at a time, which is how they lie in memory.
func twins(mails []outgoing) []int {
	first := mails[0]
	twins := make([]int, len(first.HTML.Values)+len(first.Text.Values))
	firstWith := make(map[string]int, len(twins))
	for slot := range slices.Backward(twins) {
		firstWith[first.value(slot)] = slot
	}
	for slot := range twins {
		twins[slot] = firstWith[first.value(slot)]
	}
	var paired []int
	for slot, twin := range twins {
		if twin != slot {
			paired = append(paired, slot)
		}
	}
	for n, l := range mails {
		for _, slot := range paired {
			if l.value(twins[slot]) != l.value(slot) {
				for twins[slot]++; !sameValues(mails[:n+1], twins[slot], slot); twins[slot]++ {
				}
			}
		}
	}
	return twins
}

// sameValues reports whether each reader has one value in both slots.
func sameValues(mails []outgoing, a, b int) bool {
	for _, l := range slices.Backward(mails) {
		if l.value(a) != l.value(b) {
			return false
		}
	}
	return true
}

// size returns the bytes of a mail's substitutions, before escaping.
func (l *layout) size(of outgoing) int {
	bytes := len(l.tokens) * (len(token{}.member) + len(`",`))
	for i := range l.tokens {
		bytes += len(of.value(l.tokens[i].slot))
	}
	return bytes
}

func (m outgoing) value(slot int) string {
	if html := m.HTML.Values; slot < len(html) {
		return html[slot]
	}
	return m.Text.Values[slot-len(m.HTML.Values)]
}

type part struct {
	mediaType string
	mail.Body
	firstSlot int
}

// parts returns the bodies in the order that SendGrid requires.
func (m outgoing) parts() [2]part {
	return [2]part{{"text/plain", m.Text, len(m.HTML.Values)}, {"text/html", m.HTML, 0}}
}

// partition separates the mails whose substitutions may be within the limit from those that are past it.
func (l *layout) partition(mails []outgoing) (fitting, over []outgoing) {
	for _, m := range mails {
		if l.size(m) > maxSubstitutionBytes {
			over = append(over, m)
		} else {
			fitting = append(fitting, m)
		}
	}
	return fitting, over
}
