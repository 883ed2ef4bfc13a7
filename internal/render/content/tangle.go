package content

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"golang.org/x/net/html"
)

// Some content costs the parsers the square of its size. It is found first, and only its words are sent.

var errTangled = errors.New("the content would take too much work to convert")

const (
	// maxRepeated is how many bytes of links and tags a conversion may write that the source spells only once.
	maxRepeated = 1 << 20
	// maxScanned is how far, in all, Markdown's marks may look for their other halves.
	maxScanned = 1 << 27
	// maxPadding is how many table cells there may be beyond one for each byte. Short rows are filled up.
	maxPadding = 1 << 14
)

// deepMarkdown matches a line that opens a hundred quotes or lists, each of which every later line must pass.
var deepMarkdown = regexp.MustCompile(`(?m)^(?:[ \t]*(?:>|(?:[-+*]|[0-9]+[.)])[ \t])){100}`)

// isTangledMarkdown goes by paragraphs, since neither a mark nor a table reaches past a blank line.
func isTangledMarkdown(source string) bool {
	scanned, cells := 0, 0
	for _, paragraph := range blankLines.Split(source, -1) {
		for _, mark := range []string{"*", "_", "~", "[", "<", "`"} {
			scanned += strings.Count(paragraph, mark) * len(paragraph)
		}
		columns := 0
		for line := range strings.Lines(paragraph) {
			columns = max(columns, strings.Count(line, "|"))
			cells += columns
		}
	}
	return scanned > maxScanned || cells > len(source)+maxPadding || deepMarkdown.MatchString(source)
}

// sizeOfLinks adds up a document's links. Each use of a reference repeats its whole definition.
func sizeOfLinks(document ast.Node) (size int) {
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // It returns no error.
		if link, ok := n.(*ast.Link); ok && entering {
			size += len(link.Destination) + len(link.Title)
		} else if image, ok := n.(*ast.Image); ok && entering {
			size += len(image.Destination) + len(image.Title)
		}
		return ast.WalkContinue, nil
	})
	return size
}

// formatting names the allowed elements that HTML's parser opens again in each block, until their end tag comes.
var formatting = strings.Fields("a b code em i s small strike strong u")

// reopenedBytes estimates how much the parser would add to some HTML in that way.
func reopenedBytes(source string) (size int) {
	open, openBytes := map[string][]int{}, 0
	z := html.NewTokenizer(strings.NewReader(source))
	for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
		length := len(z.Raw())
		tag, _ := z.TagName()
		name := string(tag)
		if !slices.Contains(formatting, name) {
			if name != "" {
				size += openBytes
			}
			continue
		}
		// A link also ends the one before it.
		if last := len(open[name]) - 1; last >= 0 && (kind == html.EndTagToken || name == "a") {
			openBytes, open[name] = openBytes-open[name][last], open[name][:last]
		}
		if kind != html.EndTagToken {
			openBytes, open[name] = openBytes+length, append(open[name], length)
		}
	}
	return size
}
