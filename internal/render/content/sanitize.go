package content

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/microcosm-cc/bluemonday"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"daybreak.email/daybreak/internal/render/htmlscan"
	"daybreak.email/daybreak/internal/render/links"
)

// allowList is all that a value may bring into a mail: formatting, links and pictures.
// It lets any URL through, since fitForMail puts each to the test that the template's own links get.
var allowList = bluemonday.NewPolicy()

func init() {
	allowList.AllowElements(strings.Fields(`p div span br hr h1 h2 h3 h4 h5 h6 blockquote pre code kbd samp
		b strong i em u s strike del ins mark small sub sup abbr cite q bdi ruby rt rp figure figcaption
		ul ol li dl dt dd table caption thead tbody tfoot tr th td`)...)
	allowList.AllowNoAttrs().OnElements("a", "bdi")
	allowList.AllowAttrs("href").OnElements("a")
	allowList.AllowAttrs("src", "alt").OnElements("img")
	allowList.AllowAttrs("width", "height").Matching(bluemonday.Integer).OnElements("img")
	allowList.AllowAttrs("colspan", "rowspan").Matching(bluemonday.Integer).OnElements("td", "th")
	allowList.AllowAttrs("start").Matching(bluemonday.Integer).OnElements("ol")
	allowList.AllowAttrs("dir").Matching(bluemonday.Direction).Globally()
	allowList.SkipElementsContent("svg", "template", "select", "textarea")
}

// widestPicture fits the usual column of 600 pixels. Outlook ignores max-width, and goes by the attribute.
const widestPicture = 520

// sanitize returns the allowed part of some HTML, with every tag closed. The allow-list comes first and
// the parser second, so that what is written is a tree: taking tags out of one need not leave one.
func sanitize(source string, base *url.URL) (string, error) {
	source = allowList.Sanitize(source)
	if reopenedBytes(source) > maxRepeated {
		return "", errTangled
	}
	parent := &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div}
	nodes, err := html.ParseFragment(strings.NewReader(source), parent)
	if err != nil {
		return "", err
	}
	for _, node := range nodes {
		parent.AppendChild(node)
	}
	for _, node := range slices.Collect(parent.Descendants()) {
		fitForMail(node, base)
	}
	var out strings.Builder
	for node := range parent.ChildNodes() {
		if err := html.Render(&out, node); err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(out.String()), nil
}

// fitForMail makes an element's link whole, and keeps it within the design around it.
func fitForMail(n *html.Node, base *url.URL) {
	switch n.DataAtom {
	case atom.A:
		resolveAttribute(n, "href", base)
	case atom.Img:
		if !links.IsWeb(resolveAttribute(n, "src", base)) {
			n.Parent.RemoveChild(n)
			return
		}
		if width, _ := strconv.Atoi(htmlscan.Attribute(n, "width")); width > widestPicture {
			setAttribute(n, "width", strconv.Itoa(widestPicture))
			setAttribute(n, "height", "")
		}
		setAttribute(n, "style", "max-width:100%;height:auto")
	case atom.P, atom.Ul, atom.Ol, atom.Blockquote, atom.H1, atom.H2, atom.H3:
		if htmlscan.Attribute(n, "dir") == "" && Direction(textWithin(n)) == "rtl" {
			setAttribute(n, "dir", "rtl")
		}
	case atom.Pre:
		setAttribute(n, "style", "white-space:pre-wrap")
	case atom.Li, atom.Dt, atom.Dd:
		// Outside a list of its own, it would end the design's list item.
		if list := n.Parent.DataAtom; list != atom.Ul && list != atom.Ol && list != atom.Dl {
			n.Data, n.DataAtom = "div", atom.Div
		}
	}
}

// textWithin returns the start of an element's text.
func textWithin(n *html.Node) (texts []string) {
	const enough = 8 // So that nested elements cost no more than their number.
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			if texts = append(texts, d.Data); len(texts) == enough {
				break
			}
		}
	}
	return texts
}

// resolveAttribute removes a link that is blocked, or that leads to a place in a page which the mail lacks.
func resolveAttribute(n *html.Node, key string, base *url.URL) string {
	link := links.Normalise(links.Resolve(base, htmlscan.Attribute(n, key)))
	if strings.HasPrefix(link, "#") {
		link = ""
	}
	setAttribute(n, key, link)
	return link
}

// setAttribute removes the attribute if the value is empty.
func setAttribute(n *html.Node, key, value string) {
	n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
	if value != "" {
		n.Attr = append(n.Attr, html.Attribute{Key: key, Val: value})
	}
}
