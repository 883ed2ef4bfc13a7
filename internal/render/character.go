package render

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// A character here is what a reader sees as one: a grapheme cluster, such as a
// flag or a letter with its accents. Text is only ever cut between them.

// cutCharacters splits text after n characters, or at its end.
func cutCharacters(text string, n int) (head, tail string) {
	all := graphemes.FromString(text)
	for ; n > 0 && all.Next(); n-- {
	}
	return text[:all.End()], text[all.End():]
}

func countCharacters(text string) (n int) {
	for all := graphemes.FromString(text); all.Next(); {
		n++
	}
	return n
}

func characters(text string) (list []string) {
	for all := graphemes.FromString(text); all.Next(); {
		list = append(list, all.Value())
	}
	return list
}

// trunc keeps the first n characters, or the last ones if n is negative.
func trunc(r *run, args []any) any {
	n, text := r.number(args[0]).int, r.text(args[1])
	if n < 0 {
		_, tail := cutCharacters(text, countCharacters(text)+n)
		return tail
	}
	head, _ := cutCharacters(text, n)
	return head
}

// ellipsis shortens text to n characters, the last of which is then "…".
func ellipsis(r *run, args []any) any {
	n, text := max(1, r.number(args[0]).int), r.text(args[1])
	head, tail := cutCharacters(text, n-1)
	if _, excess := cutCharacters(tail, 1); excess == "" {
		return text
	}
	return strings.TrimRight(head, " ") + "…"
}

// shorten cuts text to at most limit bytes, between characters.
func shorten(text string, limit int) string {
	const ellipsis = "…"
	if len(text) <= limit {
		return text
	}
	all := graphemes.FromString(text)
	for all.Next() && all.End() <= limit-len(ellipsis) {
	}
	return text[:all.Start()] + ellipsis
}

// initials takes the first character of the first word, and of each later word that starts with a letter.
func initials(text string) string {
	var out strings.Builder
	for word := range strings.FieldsSeq(text) {
		if first, _ := utf8.DecodeRuneInString(word); out.Len() == 0 || unicode.IsLetter(first) {
			initial, _ := cutCharacters(word, 1)
			out.WriteString(initial)
		}
	}
	return out.String()
}

// firstLetter returns a function that changes the case of a text's first letter, which may change its length.
func firstLetter(change func(rune) rune) func(string) string {
	return func(text string) string {
		at := strings.IndexFunc(text, unicode.IsLetter)
		if at < 0 {
			return text
		}
		letter, size := utf8.DecodeRuneInString(text[at:])
		return text[:at] + string(change(letter)) + text[at+size:]
	}
}

// trimAll removes any of the unwanted characters from both ends of text.
func trimAll(unwanted, text string) string {
	set := map[string]bool{}
	for _, character := range characters(unwanted) {
		set[character] = true
		if character == "\r\n" { // One cluster, but whoever writes it means either.
			set["\r"], set["\n"] = true, true
		}
	}
	set["\r\n"] = set["\r"] && set["\n"]
	list := characters(text)
	list = list[max(0, slices.IndexFunc(list, func(character string) bool { return !set[character] })):]
	for len(list) > 0 && set[list[len(list)-1]] {
		list = list[:len(list)-1]
	}
	return strings.Join(list, "")
}

func splitList(separator, text string) []string {
	if separator == "" || text == "" {
		return characters(text)
	}
	return strings.Split(text, separator)
}
