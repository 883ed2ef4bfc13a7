package render

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"daybreak.email/daybreak/internal/model/mail"
)

// maxFoldedWhole is the most source that a condition may have and still hide
// the conditions within it. A longer one is likely to wrap a whole item.
const maxFoldedWhole = 1500

// folded compiles a condition. One in a range would double the number of
// shapes with each item, so there its output is folded into a single value.
func (c *compiler) folded(n *parse.BranchNode, dot origin) statement {
	if c.loops == 0 || c.folding {
		return c.condition(n, dot)
	}
	c.folding = len(n.String()) <= maxFoldedWhole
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

// fold replaces the output from some point on with one value.
func (r *run) fold(id uint32, trace, values int) {
	sh := r.program.shape(r.trace[trace:], asBranch)
	if !sh.folds {
		return
	}
	r.forgetDates(values)
	branch := &mail.Body{Shape: &sh.body, Values: slices.Clone(r.values[values:])}
	var plain strings.Builder
	for i, static := range sh.text.Static {
		if plain.WriteString(static); i < len(sh.picks) {
			plain.WriteString(r.plain[values+sh.picks[i]])
		}
	}
	r.values, r.plain = append(r.values[:values], branch.String()), append(r.plain[:values], plain.String())
	r.trace, r.branches = r.trace[:trace], append(r.branches, branch)
	r.write(id, 0) // Its size is counted already.
}

// partOfTag matches text that may really be within a tag, and would then bear
// on the text part: a link, a style that hides, or a URL's parameter that reads as an entity.
var partOfTag = regexp.MustCompile(`(?i)[<>]|(href|alt)\s*=|hidden|none|&\w+([^\w;]|$)`)

// foldable reports whether static text means the same as a value. It must hold
// no tag of the provider's, and the text of HTML must not depend on what is around it.
func foldable(static []string, isHTML bool) bool {
	page := strings.Join(static, hole)
	if strings.Contains(page, "<%") {
		return false
	}
	var open []string
	for z := html.NewTokenizer(strings.NewReader(page)); isHTML; {
		switch kind := z.Next(); kind {
		case html.ErrorToken:
			return len(open) == 0 && len(z.Raw()) == 0
		case html.TextToken:
			if len(open) == 0 && partOfTag.Match(z.Raw()) {
				return false
			}
		case html.CommentToken:
			if !isWholeComment(z.Raw()) {
				return false
			}
		case html.StartTagToken:
			if name, _ := z.TagName(); !slices.Contains(voidElements, atom.Lookup(name)) {
				open = append(open, string(name))
			}
		case html.EndTagToken:
			if name, _ := z.TagName(); len(open) == 0 || open[len(open)-1] != string(name) {
				return false
			}
			open = open[:len(open)-1]
		}
	}
	return true
}

// joinText returns the text part of a body that has branches. Where a branch
// meets the text around it, only the widest of their gaps is kept. The text is
// cut after each branch, so that the stretches that readers have in common are sent once.
func (sh *shape) joinText(plain []string) []string {
	size := 0
	for i, static := range sh.text.Static {
		if size += len(static); i < len(sh.picks) {
			size += len(plain[sh.picks[i]])
		}
	}
	var out strings.Builder
	out.Grow(size + 1)
	values := make([]string, len(sh.joined.Static)-1)
	pending, next, cut := noGap, 0, 0
	write := func(text string) {
		if out.Len() > 0 {
			out.WriteString(gapText[pending])
		}
		out.WriteString(text)
		pending = noGap
	}
	seam := func(text string) {
		for ; text != "" && isWhite(text[0]); text = text[1:] {
			pending = max(pending, gapAt(text))
		}
		end := len(text)
		for end > 0 && isWhite(text[end-1]) {
			end--
		}
		if end > 0 {
			write(text[:end])
			pending = gapAt(text[end:])
		}
	}
	for i, pick := range sh.picks {
		seam(sh.text.Static[i])
		if _, isBranch := slices.BinarySearch(sh.body.Branches, pick); isBranch {
			seam(plain[pick])
			if next < len(values)-1 {
				values[next], next, cut = out.String()[cut:], next+1, out.Len()
			}
		} else if plain[pick] != "" {
			write(plain[pick])
		}
	}
	seam(sh.text.Static[len(sh.picks)])
	out.WriteByte('\n')
	values[len(values)-1] = out.String()[cut:]
	return values
}

func isWhite(c byte) bool { return c == ' ' || c == '\n' }

// gapAt returns the gap that some text starts with.
func gapAt(text string) gap {
	g := blankLine
	for !strings.HasPrefix(text, gapText[g]) {
		g--
	}
	return g
}
