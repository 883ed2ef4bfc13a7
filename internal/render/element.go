package render

import (
	"bytes"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// element is what the text part needs of a start tag.
type element struct {
	name      string
	atom      atom.Atom
	href, alt string
	hidden    bool // from the reader, as a preheader is
}

var (
	unseenElements = []atom.Atom{atom.Title, atom.Style, atom.Script, atom.Template, atom.Noscript}
	voidElements   = []atom.Atom{atom.Img, atom.Br, atom.Hr, atom.Input, atom.Meta, atom.Link, atom.Source, atom.Col, atom.Wbr}
)

// readElement reads the current tag without copying its styles, which are most of a mail.
func readElement(z *html.Tokenizer) element {
	name, more := z.TagName()
	e := element{name: atom.String(name), atom: atom.Lookup(name)}
	e.hidden = slices.Contains(unseenElements, e.atom)
	for more {
		var key, value []byte
		switch key, value, more = z.TagAttr(); string(key) {
		case "href":
			e.href = string(bytes.TrimSpace(value))
		case "alt":
			e.alt = string(value)
		case "hidden":
			e.hidden = true
		case "style":
			e.hidden = e.hidden || bytes.Contains(value, []byte("display:none")) || bytes.Contains(value, []byte("display: none"))
		}
	}
	return e
}

// skip reads past the end of the element, which has just been opened.
func (e element) skip(z *html.Tokenizer) {
	if slices.Contains(voidElements, e.atom) {
		return
	}
	for depth := 1; depth > 0; {
		kind := z.Next()
		if kind == html.ErrorToken {
			return
		}
		if name, _ := z.TagName(); string(name) != e.name {
			continue
		}
		switch kind {
		case html.StartTagToken:
			depth++
		case html.EndTagToken:
			depth--
		}
	}
}
