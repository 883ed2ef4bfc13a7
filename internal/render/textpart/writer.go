package textpart

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"daybreak.email/daybreak/internal/render/htmlscan"
)

type word struct {
	before gap
	text   string
	// bare is the target of a link that has no words, such as one around a picture.
	bare string
}

// textWriter lays out mail HTML, which is mostly tables, as plain text.
type textWriter struct {
	Context
	// wordsOnly leaves out URLs and bullets.
	wordsOnly bool
	words     []word
	pending   gap
	tables    int
	link      struct {
		href, alt string
		start     int
	}
	worded map[string]bool // the targets of links that have words
}

func (w *textWriter) read(page string) {
	w.worded = map[string]bool{}
	htmlscan.EachSeen(page, w.Styles, func(z *html.Tokenizer, kind html.TokenType, n *html.Node) {
		switch kind {
		case html.TextToken:
			w.text(string(z.Text()))
		case html.EndTagToken:
			w.close(n.DataAtom)
		default:
			w.open(n)
		}
	})
	w.endLink()
}

func (w *textWriter) open(n *html.Node) {
	switch n.DataAtom {
	case atom.A:
		w.endLink()
		w.link.href, w.link.alt, w.link.start = strings.TrimSpace(htmlscan.Attribute(n, "href")), "", len(w.words)
	case atom.Img:
		w.link.alt = htmlscan.Attribute(n, "alt")
	case atom.Br:
		w.pending = min(max(w.pending, space)+1, blankLine)
	case atom.Li:
		w.leave(newLine)
		if !w.wordsOnly {
			w.text("- ")
		}
	case atom.Table:
		w.tables++
		w.leave(newLine)
	case atom.Tr:
		w.leave(newLine)
	default:
		w.leave(w.gapAround(n.DataAtom))
	}
}

func (w *textWriter) close(tag atom.Atom) {
	switch tag {
	case atom.A:
		w.endLink()
	case atom.Table:
		w.tables--
	case atom.Tr:
		w.leave(blankLine)
	default:
		w.leave(w.gapAround(tag))
	}
}

func (w *textWriter) gapAround(tag atom.Atom) gap {
	switch tag {
	case atom.Td, atom.Th:
		return space
	case atom.Div, atom.Li, atom.Dt, atom.Dd, atom.Center, atom.Figcaption:
		return newLine
	case atom.P, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		if w.tables > 0 {
			return newLine // A row is usually one item, and its lines belong together.
		}
		return blankLine
	case atom.Hr, atom.Ul, atom.Ol, atom.Dl, atom.Blockquote, atom.Pre, atom.Section, atom.Article, atom.Header,
		atom.Footer:
		return blankLine
	}
	return noGap
}

func (w *textWriter) leave(g gap) { w.pending = max(w.pending, g) }

// spacers are the invisible characters with which designs pad a preheader, or hold a cell open.
const spacers = "\u00ad\u034f\u2007\u200a\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"

func (w *textWriter) text(text string) {
	const white = " \t\n\r\f\u00a0"
	for text != "" {
		end := strings.IndexAny(text, white)
		if end == 0 {
			w.leave(space)
			text = strings.TrimLeft(text, white)
			continue
		}
		if end < 0 {
			end = len(text)
		}
		if strings.Trim(text[:end], spacers) != "" {
			w.add(word{text: text[:end]})
		}
		text = text[end:]
	}
}

func (w *textWriter) add(next word) {
	next.before, w.pending = w.pending, noGap
	w.words = append(w.words, next)
}

// endLink writes the open link's URL after its words.
func (w *textWriter) endLink() {
	href, words := w.link.href, w.words[w.link.start:]
	w.link.href = ""
	if href == "" || href[0] == '#' || w.wordsOnly {
		return
	}
	target := w.target(href)
	if len(words) == 0 {
		if w.InBranch && w.link.alt == "" { // A decoration. The link that it repeats is outside the branch.
			return
		}
		w.leave(space)
		w.add(word{text: strings.TrimSpace(w.link.alt + " <" + href + ">"), bare: target})
		return
	}
	w.worded[target] = true
	if len(words) > 1 || w.target(words[0].text) != strings.TrimPrefix(target, "mailto:") {
		w.words = append(w.words, word{before: space, text: "<" + href + ">"})
	}
}

// target names what a link points at, by its static text and expressions.
func (w *textWriter) target(href string) string {
	parts := strings.Split(href, Hole)
	for i := 1; i < len(parts); i += 2 {
		if n, err := strconv.Atoi(parts[i]); err == nil && n >= 0 && n < len(w.Sources) {
			parts[i] = w.Sources[n]
		}
	}
	return strings.Join(parts, Hole)
}

// String leaves out each picture's link that a link with words repeats.
func (w *textWriter) String() string {
	var out strings.Builder
	before := noGap
	for _, next := range w.words {
		before = max(before, next.before)
		if next.bare != "" && w.worded[next.bare] {
			continue
		}
		if out.Len() > 0 || w.InBranch {
			out.WriteString(gapText[before])
		}
		out.WriteString(next.text)
		before = noGap
	}
	if w.InBranch {
		return out.String() + gapText[max(before, w.pending)]
	}
	return out.String() + "\n"
}
