package fold

import (
	"cmp"
	"slices"

	"daybreak.email/daybreak/internal/model/mail"
)

// Unfold takes bodies of one shape, and moves each branch that they all took back into the static text.
// It replaces each Body, and changes nothing that a Body points to.
func Unfold(bodies []*mail.Body) {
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

// Carried returns the first branch that a message still carries as a value, or nil, and how many bytes of static
// text are in all of them. Messages with the same first branch can unfold at least that one.
func Carried(m *mail.Message) (first *mail.Shape, staticBytes int) {
	for _, branch := range slices.Concat(m.HTML.Branches, m.Text.Branches) {
		first = cmp.Or(first, branch.Shape)
		for _, static := range branch.Shape.Static {
			staticBytes += len(static)
		}
	}
	return first, staticBytes
}
