package textpart

import "strings"

// gap is the white space between two words. Of several, the widest is kept.
type gap int

const (
	noGap gap = iota
	space
	newLine
	blankLine
)

var gapText = [...]string{"", " ", "\n", "\n\n"}

// gapAt returns the gap that some text starts with.
func gapAt(text string) gap {
	g := blankLine
	for !strings.HasPrefix(text, gapText[g]) {
		g--
	}
	return g
}

// Joiner works out the gaps between pieces of text that were laid out apart. Where two meet, only the widest of their
// gaps is kept. It copies no text.
type Joiner struct {
	begun   bool
	pending gap
}

// Verbatim takes text whose white space stays as it is, and returns the gap that goes before it.
func (j *Joiner) Verbatim(text string) (before string) {
	if text == "" {
		return ""
	}
	if j.begun {
		before = gapText[j.pending]
	}
	j.begun, j.pending = true, noGap
	return before
}

// Piece takes text whose white space at either end is a gap. It returns the rest, and the gap that goes before that.
func (j *Joiner) Piece(text string) (before, words string) {
	for ; text != "" && isWhite(text[0]); text = text[1:] {
		j.pending = max(j.pending, gapAt(text))
	}
	end := len(text)
	for end > 0 && isWhite(text[end-1]) {
		end--
	}
	if end > 0 {
		before = j.Verbatim(text[:end])
		j.pending = gapAt(text[end:])
	}
	return before, text[:end]
}

func isWhite(c byte) bool { return c == ' ' || c == '\n' }
