package content

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/bidi"
)

// firstRTL is the start of the Hebrew block. No letter before it runs right to left.
const firstRTL = 0x590

// Direction gives a value for the dir attribute. "auto" goes by the first letter, which is wrong for an Arabic title
// that starts with iPhone, so text whose words mostly run right to left gets "rtl".
func Direction(texts []string) string {
	mayBeRTL := func(text string) bool { return strings.ContainsFunc(text, func(c rune) bool { return c >= firstRTL }) }
	if !slices.ContainsFunc(texts, mayBeRTL) {
		return "auto"
	}
	lead := 0
	for _, text := range texts {
		for word := range strings.FieldsSeq(text) {
			lead += wordDirection(word)
		}
	}
	if lead > 0 {
		return "rtl"
	}
	return "auto"
}

// wordDirection is 1 for right to left, -1 for left to right, and 0 for a word with no letters.
func wordDirection(word string) int {
	for _, letter := range word {
		switch properties, _ := bidi.LookupRune(letter); properties.Class() {
		case bidi.R, bidi.AL:
			return 1
		case bidi.L:
			return -1
		}
	}
	return 0
}
