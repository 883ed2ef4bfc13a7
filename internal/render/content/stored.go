package content

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"daybreak.email/daybreak/internal/render/htmlscan"
)

// Stored HTML was written for a site, and leans on that site's styles and scripts, which a mail lacks.

// siteStyles stands in for the style sheets of common forums and blogs, as far as they hide things.
var siteStyles = htmlscan.ReadStyles(`<style>
	.screen-reader-text, .sr-only, .visually-hidden, .hidden, .spoiler, .lightbox .meta { display: none }
</style>`)

var (
	// blockTag matches the tags that show that some HTML has paragraphs of its own.
	blockTag   = regexp.MustCompile(`(?i)<(p|div|br|pre|ul|ol|table|blockquote|h[1-6])\b`)
	blankLines = regexp.MustCompile(`\r?\n[ \t\r]*\n\s*`)
)

// asShown returns stored HTML as a visitor to its site would see it, without what is hidden there.
func asShown(source string) string {
	if !blockTag.MatchString(source) { // Blogs store paragraphs as blank lines, and add the tags later.
		source = blankLines.ReplaceAllString(strings.TrimSpace(source), "<br><br>")
	}
	var out strings.Builder
	out.Grow(len(source))
	htmlscan.EachSeen(source, siteStyles, func(z *html.Tokenizer, kind html.TokenType, n *html.Node) {
		switch {
		case kind == html.TextToken:
			out.Write(z.Raw())
		case isEmoji(n):
			out.WriteString(html.EscapeString(htmlscan.Attribute(n, "alt")))
		default:
			out.WriteString(html.Token{Type: kind, Data: plainTag(n.Data), Attr: n.Attr}.String())
		}
	})
	return out.String()
}

// isEmoji reports whether a picture stands for the character in its alt, as WordPress's and Twemoji's do.
func isEmoji(n *html.Node) bool {
	alt := htmlscan.Attribute(n, "alt")
	return n.DataAtom == atom.Img && alt != "" && !strings.ContainsFunc(alt, func(c rune) bool { return c < 0x80 }) &&
		slices.ContainsFunc(strings.Fields(htmlscan.Attribute(n, "class")), func(c string) bool {
			return c == "emoji" || c == "wp-smiley"
		})
}

// plainTag gives div for the blocks that mail programs do not know, so that their words stay apart.
func plainTag(name string) string {
	switch name {
	case "details", "summary", "aside", "section", "article", "header", "footer", "main", "nav", "address", "center":
		return "div"
	}
	return name
}
