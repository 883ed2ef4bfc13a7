// Package textpart derives a mail's plain text from its HTML.
package textpart

import (
	"strconv"
	"strings"

	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/render/htmlscan"
)

// Hole stands on both sides of a value's index while static HTML is turned into
// text. It is a noncharacter, which Unicode keeps for such use.
const Hole = "\ufdd0"

// Layout is the text part of some static HTML.
type Layout struct {
	mail.Shape
	// Picks has, for each value of the text, its index among the HTML's values.
	Picks []int
}

// Context is what Derive must know beyond the static HTML.
type Context struct {
	// Sources has an element for each value: its expression, if a link uses it.
	Sources []string
	Styles  htmlscan.StyleSheet
	// InBranch is true for a piece of a mail, which keeps the gaps at its ends. InTable says that a table is around it.
	InBranch, InTable bool
}

// Derive lays out the static HTML that goes around some values.
func Derive(static []string, c Context) (layout Layout) {
	w := textWriter{Context: c}
	if c.InTable {
		w.tables = 1
	}
	page := make([]string, 0, 2*len(static))
	for i, piece := range static {
		page = append(page, strings.ReplaceAll(piece, Hole, ""))
		if i < len(c.Sources) {
			page = append(page, Hole+strconv.Itoa(i)+Hole)
		}
	}
	w.read(strings.Join(page, ""))
	for i, part := range strings.Split(w.String(), Hole) {
		if i%2 == 0 {
			layout.Static = append(layout.Static, part)
		} else if pick, err := strconv.Atoi(part); err == nil && pick >= 0 && pick < len(c.Sources) {
			layout.Picks = append(layout.Picks, pick)
		} else {
			return Layout{Shape: mail.Shape{Static: []string{""}}} // The template spells the hole as an entity.
		}
	}
	if len(layout.Static) == len(layout.Picks) {
		layout.Static = append(layout.Static, "")
	}
	return layout
}

// Of returns what the text part shows of a value that is HTML.
func Of(fragment string) string {
	var w textWriter
	w.read(strings.ReplaceAll(fragment, Hole, ""))
	return strings.TrimSpace(w.String())
}

// Words returns the words of some HTML on one line.
func Words(fragment string) string {
	w := textWriter{wordsOnly: true}
	w.read(fragment)
	return strings.Join(strings.Fields(w.String()), " ")
}
