package render

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var voidElements = []atom.Atom{atom.Img, atom.Br, atom.Hr, atom.Input, atom.Meta, atom.Link, atom.Source, atom.Col, atom.Wbr}

// isHidden reports whether a reader does not see an element, as with a preheader.
func isHidden(tag html.Token) bool {
	switch tag.DataAtom {
	case atom.Title, atom.Style, atom.Script, atom.Template, atom.Noscript:
		return true
	}
	for _, a := range tag.Attr {
		if a.Key == "hidden" || a.Key == "style" && (strings.Contains(a.Val, "display:none") || strings.Contains(a.Val, "display: none")) {
			return true
		}
	}
	return false
}

// skipElement reads past the end of the element that has just been opened.
func skipElement(z *html.Tokenizer, name string) {
	for depth := 1; depth > 0; {
		kind := z.Next()
		if kind == html.ErrorToken {
			return
		}
		if tag, _ := z.TagName(); string(tag) != name {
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

func attribute(tag html.Token, name string) string {
	for _, a := range tag.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}
