package render

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var (
	unseenElements = []string{"title", "style", "script", "template", "noscript", "iframe", "svg", "xml"}
	voidElements   = []atom.Atom{
		atom.Img, atom.Br, atom.Hr, atom.Input, atom.Meta, atom.Link, atom.Source, atom.Col, atom.Wbr, atom.Base,
		atom.Area, atom.Embed, atom.Track,
	}
)

// readElement returns the tokenizer's start tag. It knows its parent, which selectors may ask for, and no siblings.
func readElement(z *html.Tokenizer, parent *html.Node) *html.Node {
	token := z.Token()
	return &html.Node{Type: html.ElementNode, Data: token.Data, DataAtom: token.DataAtom, Attr: token.Attr, Parent: parent}
}

func isVoid(n *html.Node) bool { return slices.Contains(voidElements, n.DataAtom) }

// isUnseen reports whether an element is hidden whatever its style.
func isUnseen(n *html.Node) bool {
	return slices.Contains(unseenElements, n.Data) ||
		slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "hidden" })
}

// skipElement reads past the end of an element that has just been opened.
func skipElement(z *html.Tokenizer, n *html.Node) {
	for depth := 1; depth > 0; {
		kind := z.Next()
		if kind == html.ErrorToken {
			return
		}
		if name, _ := z.TagName(); string(name) != n.Data {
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
