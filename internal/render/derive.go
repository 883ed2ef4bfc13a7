package render

import (
	"strconv"
	"strings"
)

// hole stands on both sides of a value's index while static HTML is turned into
// text. It is a noncharacter, which Unicode keeps for such use.
const hole = "\ufdd0"

// deriveText returns the static text of the text part for some static HTML, and
// which of the HTML's values go between its pieces.
func deriveText(w textWriter, static []string) (text []string, picks []int) {
	sources := w.sources
	page := make([]string, 0, 2*len(static))
	for i, piece := range static {
		page = append(page, strings.ReplaceAll(piece, hole, ""))
		if i < len(sources) {
			page = append(page, hole+strconv.Itoa(i)+hole)
		}
	}
	w.read(strings.Join(page, ""))
	for i, part := range strings.Split(w.String(), hole) {
		if i%2 == 0 {
			text = append(text, part)
		} else if pick, err := strconv.Atoi(part); err == nil && pick >= 0 && pick < len(sources) {
			picks = append(picks, pick)
		} else {
			return []string{""}, nil // The template spells the hole as an entity.
		}
	}
	if len(text) == len(picks) {
		text = append(text, "")
	}
	return text, picks
}

// fragmentText returns what the text part shows of a value that is HTML.
func fragmentText(fragment string) string {
	var w textWriter
	w.read(strings.ReplaceAll(fragment, hole, ""))
	return strings.TrimSpace(w.String())
}

// stripTags returns the words of some HTML on one line.
func stripTags(fragment string) string {
	w := textWriter{wordsOnly: true}
	w.read(fragment)
	return strings.Join(strings.Fields(w.String()), " ")
}
