package sendgrid

import (
	"maps"
	"slices"

	"daybreak.email/daybreak/internal/model/mail"
)

// A branch that readers take differently travels as a substitution, static text
// and all. That keeps them in one request for as long as the limits allow.

func (l outgoing) hasBranches() bool { return len(l.HTML.Branches)+len(l.Text.Branches) > 0 }

// unfold returns the mails with each branch that they all took put back into
// the static text, where it is sent once.
func unfold(mails []outgoing) []outgoing {
	if len(mails) == 1 || !mails[0].hasBranches() {
		return mails
	}
	copies, messages := slices.Clone(mails), make([]mail.Message, len(mails))
	html, text := make([]*mail.Body, len(mails)), make([]*mail.Body, len(mails))
	for i, l := range mails {
		messages[i] = *l.Message
		copies[i].Message, html[i], text[i] = &messages[i], &messages[i].HTML, &messages[i].Text
	}
	unfoldBodies(html)
	unfoldBodies(text)
	return copies
}

// unfoldBodies replaces bodies that have one shape.
func unfoldBodies(bodies []*mail.Body) {
	first := *bodies[0]
	agreed := make([]bool, len(first.Branches))
	for n, branch := range first.Branches {
		agreed[n] = !slices.ContainsFunc(bodies, func(b *mail.Body) bool { return b.Branches[n].Shape != branch.Shape })
	}
	if !slices.Contains(agreed, true) {
		return
	}
	shape := unfoldShape(first, agreed)
	for _, body := range bodies {
		unfolded := mail.Body{Shape: shape, Values: make([]string, 0, len(shape.Static)-1)}
		done := 0
		for n, slot := range first.Shape.Branches {
			if branch := body.Branches[n]; agreed[n] {
				unfolded.Values = append(append(unfolded.Values, body.Values[done:slot]...), branch.Values...)
				done = slot + 1
			} else {
				unfolded.Branches = append(unfolded.Branches, branch)
			}
		}
		unfolded.Values = append(unfolded.Values, body.Values[done:]...)
		*body = unfolded
	}
}

func unfoldShape(body mail.Body, agreed []bool) *mail.Shape {
	shape := &mail.Shape{Static: []string{body.Shape.Static[0]}}
	for slot, after := range body.Shape.Static[1:] {
		last := len(shape.Static) - 1
		n, isBranch := slices.BinarySearch(body.Shape.Branches, slot)
		if isBranch && agreed[n] {
			inner := body.Branches[n].Shape.Static
			shape.Static[last] += inner[0]
			shape.Static = append(shape.Static, inner[1:]...)
			shape.Static[len(shape.Static)-1] += after
			continue
		}
		if isBranch {
			shape.Branches = append(shape.Branches, last)
		}
		shape.Static = append(shape.Static, after)
	}
	return shape
}

// split groups mails that were past the limits by the first branch that they still
// carry, which each group can then unfold. One that no unfolding would help goes alone.
func split(layout *layout, mails []outgoing) (rest [][]outgoing) {
	groups := map[*mail.Shape][]outgoing{}
	for _, l := range mails {
		branches := slices.Concat(l.HTML.Branches, l.Text.Branches)
		least := layout.size(l)
		for _, branch := range branches {
			for _, static := range branch.Shape.Static {
				least -= len(static)
			}
		}
		if len(branches) == 0 || least > maxSubstitutionBytes {
			rest = append(rest, []outgoing{l})
		} else {
			groups[branches[0].Shape] = append(groups[branches[0].Shape], l)
		}
	}
	return slices.AppendSeq(rest, maps.Values(groups))
}
