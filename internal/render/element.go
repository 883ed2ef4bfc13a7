package render

import (
	"slices"
	"strings"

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

// eachSeen visits a page's text and tags, but not its comments or what is hidden. n is nil for text.
func eachSeen(page string, styles styleSheet, visit func(z *html.Tokenizer, kind html.TokenType, n *html.Node)) {
	z := html.NewTokenizer(strings.NewReader(page))
	var open *html.Node // the innermost element
	style, unreadable := style{}, false
	for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
		switch kind {
		case html.TextToken:
			if !unreadable {
				visit(z, kind, nil)
			}
		case html.StartTagToken, html.SelfClosingTagToken:
			n := readElement(z, open)
			hasContent := kind == html.StartTagToken && !isVoid(n)
			if styles.styleOf(n, style); !isUnseen(n) && !style.hidesAll() {
				if visit(z, kind, n); hasContent {
					open, unreadable = n, style.hidesOwnText()
				}
			} else if hasContent {
				skipElement(z, n)
			}
		case html.EndTagToken:
			n := readElement(z, nil)
			visit(z, kind, n)
			if unreadable = false; open != nil && open.Data == n.Data {
				open = open.Parent
			}
		}
	}
}

// readElement returns the tokenizer's tag. It knows its parent, which selectors may ask for, and no siblings.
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
