package render

import (
	"slices"
	"strconv"
	"text/template/parse"

	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/render/fold"
)

// folded compiles a condition. One in a range would double the number of
// shapes with each item, so there its output is folded into a single value. See package fold.
func (c *compiler) folded(n *parse.BranchNode, dot origin) statement {
	if c.loops == 0 || c.folding {
		return c.condition(n, dot)
	}
	c.folding = len(n.String()) <= fold.MaxWhole
	condition := c.condition(n, dot)
	c.folding = false
	id := c.mark(mark{isValue: true, isBranch: true, source: "if " + strconv.Itoa(c.newID())})
	return func(r *run, dot any) flow {
		trace, values, branches := len(r.trace), len(r.values), len(r.branches)
		f := condition(r, dot)
		if r.program.shapes != nil && len(r.branches) == branches {
			r.fold(id, trace, values)
		}
		return f
	}
}

// fold replaces the output, from a length of the trace and a number of values on, with one value.
func (r *run) fold(id uint32, trace, values int) {
	sh := r.program.shape(r.trace[trace:], asBranch)
	if !sh.folds {
		return
	}
	r.forgetDates(values)
	branch := &mail.Body{Shape: &sh.body, Values: slices.Clone(r.values[values:])}
	value, plain := fold.Branch(branch, &sh.text, r.plain[values:])
	r.values, r.plain = append(r.values[:values], value), append(r.plain[:values], plain)
	r.trace, r.branches = r.trace[:trace], append(r.branches, branch)
	r.write(id, 0) // Its size is counted already.
}
