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

// Joiner joins pieces of text that were laid out apart. Where two meet, only the widest of their gaps is kept.
type Joiner struct {
	strings.Builder
	pending gap
}

// Verbatim adds text with its white space as it is.
func (j *Joiner) Verbatim(text string) {
	if text == "" {
		return
	}
	if j.Len() > 0 {
		j.WriteString(gapText[j.pending])
	}
	j.WriteString(text)
	j.pending = noGap
}

// Piece adds text whose white space at either end is a gap.
func (j *Joiner) Piece(text string) {
	for ; text != "" && isWhite(text[0]); text = text[1:] {
		j.pending = max(j.pending, gapAt(text))
	}
	end := len(text)
	for end > 0 && isWhite(text[end-1]) {
		end--
	}
	if end > 0 {
		j.Verbatim(text[:end])
		j.pending = gapAt(text[end:])
	}
}

func isWhite(c byte) bool { return c == ' ' || c == '\n' }
