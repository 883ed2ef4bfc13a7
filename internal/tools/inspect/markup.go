package inspect

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"
)

// link is the target of a link, or the source of a picture.
type link struct {
	url string
	// words are what the reader sees of it.
	words   string
	picture bool
}

// linkHead is enough to recognise a link by. The rest may hold a reader's token.
var linkHead = regexp.MustCompile(
	`(?i)^(?:(?:https?:)?//[^/?#\s]*|[a-z][a-z0-9+.-]*:|[a-z0-9.-]+[/?#]|/[a-z-]{1,15}/|[/?#]|)`)

// shortened returns the start of a URL.
func shortened(url string) string {
	if head := linkHead.FindString(url); head != url {
		return head + "…"
	}
	return url
}

// document is what a reader gets of an HTML part, in any mail program.
type document struct {
	links []link
	// prose holds each run of text, but for code, where markup is meant to show.
	prose []string
	// styles holds each style sheet and style attribute.
	styles []string
}

var (
	verbatimElements = []string{"style", "script", "title", "xml", "pre", "code", "kbd", "samp", "textarea"}
	// The href of these is not for a reader to follow.
	headElements = []string{"base", "link"}
)

func readHTML(source string) *document {
	d := &document{}
	d.read(source)
	return d
}

func (d *document) read(source string) {
	tokens := html.NewTokenizer(strings.NewReader(source))
	verbatim, inStyle := 0, false
	open, openName := -1, "" // The link that the text belongs to.
	for tokens.Next() != html.ErrorToken {
		raw := string(tokens.Raw())
		switch token := tokens.Token(); token.Type {
		case html.CommentToken:
			if inside, conditional := strings.CutPrefix(raw, "<!--[if"); conditional { // Outlook shows it.
				_, inside, _ = strings.Cut(inside, ">")
				d.read(inside)
			}
		case html.TextToken:
			if verbatim == 0 {
				d.prose = append(d.prose, token.Data)
			}
			if inStyle {
				d.styles = append(d.styles, token.Data)
			}
			if open >= 0 {
				d.links[open].words += token.Data
			}
		case html.EndTagToken:
			inStyle = false
			if verbatim > 0 && slices.Contains(verbatimElements, token.Data) {
				verbatim--
			}
			if token.Data == openName {
				open = -1
			}
		case html.StartTagToken, html.SelfClosingTagToken:
			if token.Type == html.StartTagToken && slices.Contains(verbatimElements, token.Data) {
				verbatim++
			}
			inStyle = token.Data == "style"
			if open >= 0 && token.Data == "img" {
				d.links[open].words += attribute(token, "alt")
			}
			for _, a := range token.Attr {
				switch url := strings.TrimSpace(a.Val); {
				case a.Key == "href" && !slices.Contains(headElements, token.Data):
					open, openName = len(d.links), token.Data
					d.links = append(d.links, link{url: url})
				case a.Key == "style":
					d.styles = append(d.styles, a.Val)
				case a.Key == "src", a.Key == "background" && url != "":
					d.links = append(d.links, link{url: url, words: attribute(token, "alt"), picture: true})
				}
			}
		}
	}
}

func attribute(token html.Token, key string) string {
	if i := slices.IndexFunc(token.Attr, func(a html.Attribute) bool { return a.Key == key }); i >= 0 {
		return token.Attr[i].Val
	}
	return ""
}

// stringsIn returns the strings of some JSON values, at any depth.
func stringsIn(values []string) map[string]bool {
	found := map[string]bool{}
	for _, value := range values {
		for _, quoted := range jsonString.FindAllString(value, -1) {
			found[strings.TrimSpace(gjson.Parse(quoted).Str)] = true
		}
	}
	return found
}
