package render

import (
	"slices"
	"strings"

	"daybreak.email/daybreak/internal/mail"
)

// shape is the static text of one trace, and of the text part derived from it.
type shape struct {
	body, text mail.Shape
	picks      []int // for each value of text, its index among the body's
}

// shapes gives mails with the same static text the same *mail.Shape.
type shapes struct{ cache *cache[*shape] }

// body returns the output of p, which r has just executed.
func (s shapes) body(r *run, p *program) mail.Body {
	return mail.Body{Shape: &s.intern(r, p, false).body, Values: slices.Clone(r.values)}
}

// bodyWithText also returns a text part derived from it.
func (s shapes) bodyWithText(r *run, p *program) (html, text mail.Body) {
	sh := s.intern(r, p, true)
	n := len(r.values)
	values := make([]string, n+len(sh.picks))
	copy(values, r.values)
	for i, pick := range sh.picks {
		values[n+i] = r.plain[pick]
	}
	return mail.Body{Shape: &sh.body, Values: values[:n:n]}, mail.Body{Shape: &sh.text, Values: values[n:]}
}

func (s shapes) intern(r *run, p *program, derive bool) *shape {
	owner, trace := p.id, string(r.trace)
	if derive {
		owner = -owner
	}
	if sh := s.cache.get(owner, trace); sh != nil {
		return sh
	}
	sh, held := &shape{}, 0
	var pieces, sources []string
	endStatic := func() {
		static := strings.Join(pieces, "")
		if held += stringHeader; len(pieces) > 1 { // A lone piece is the program's own.
			held += len(static)
		}
		sh.body.Static, pieces = append(sh.body.Static, static), pieces[:0]
	}
	for m := range p.replay(r.trace) {
		if m.isValue {
			endStatic()
			sources = append(sources, m.source)
		} else {
			pieces = append(pieces, m.static)
		}
	}
	endStatic()
	if derive {
		sh.text.Static, sh.picks = deriveText(sh.body.Static, sources)
		for _, static := range sh.text.Static {
			held += len(static) + 2*stringHeader
		}
	}
	return s.cache.add(owner, trace, sh, held)
}
