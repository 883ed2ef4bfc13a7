package inspect

import (
	"fmt"
	"html"
	"regexp"
	"strings"

	"golang.org/x/net/html/atom"
)

// fault is one thing that a reader would notice. Its message quotes no value, which might be a reader's token.
type fault struct{ check, kind, message string }

var (
	// A bare tag between spaces, as in "Why <div> is bad", is being talked about. These are being used.
	tagsInUse = []*regexp.Regexp{
		regexp.MustCompile(`(?i)<([a-z][a-z0-9]*)(?:\s[^<>]*)?>[^<]*</[a-z][a-z0-9]*>`),
		regexp.MustCompile(`(?i)\S</([a-z][a-z0-9]*)>`),
		regexp.MustCompile(`(?i)<(a|img)\s[^<>]*\b(?:href|src)=["']?[^\s"'>]`),
		regexp.MustCompile(`(?i)[^\s(“"'` + "`" + `]<(br|hr|p) ?/?>`),
		regexp.MustCompile(`(?i)^\s*<(p|div|span|h[1-6]|ul|ol|blockquote|b|i|em|strong)(?:\s[^<>]*)?>[\pL\pN<]`),
	}
	entity = regexp.MustCompile(`&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});`)
)

// markupIn finds a tag or an entity that shows as text.
func markupIn(place, text string) *fault {
	for _, pattern := range tagsInUse {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			if name := atom.Lookup([]byte(strings.ToLower(match[1]))); name != 0 {
				return &fault{"text", "tag", fmt.Sprintf("%s shows tags such as <%s> as text: pass the value through "+
					"stripHTML, or in the HTML through sanitizeHTML to keep its formatting", place, name)}
			}
		}
	}
	for _, match := range entity.FindAllString(text, -1) {
		if decoded := html.UnescapeString(match); !strings.HasSuffix(decoded, ";") {
			return &fault{"text", "entity", fmt.Sprintf("%s shows entities such as %s as text: "+
				"pass the value through stripHTML", place, match)}
		}
	}
	return nil
}

var markdownSigns = []struct {
	example string
	pattern *regexp.Regexp
}{
	{"**bold**", regexp.MustCompile(`(?:^|[\s(])\*\*[\pL\pN](?:[^*\n]*[^\s*])?\*\*(?:$|[^\pL\pN])`)},
	{"[a link](url)", regexp.MustCompile(`\[[^\[\]\n]*\]\((?:https?://|mailto:|/)[^\s)]*\)`)},
	{"## a heading", regexp.MustCompile(`(?m)^\s*#{2,6} \pL`)},
	{"```code```", regexp.MustCompile("(?m)^\\s*```")},
}

// markdownIn finds Markdown that shows as text.
func markdownIn(place, text string) *fault {
	for _, sign := range markdownSigns {
		if sign.pattern.MatchString(text) {
			return &fault{"text", "markdown", fmt.Sprintf("%s shows Markdown such as %s as text: "+
				"pass the value through markdown, and then through stripHTML for plain text", place, sign.example)}
		}
	}
	return nil
}

var (
	// followable matches a scheme, a place in the mail itself, or a tag that the provider replaces.
	followable = regexp.MustCompile(`(?i)^(?:[a-z][a-z0-9+.-]*:|#|<%|%[a-z_.]+%|\*\||[{\[$])`)
	hostless   = regexp.MustCompile(`(?i)^https?:/*(?:$|[?#])|^https?:///`)
	// strayQuery matches a second ?, a query after # unless that starts an app's route, and & with no ? before it.
	strayQuery = regexp.MustCompile(`(?i)^https?://(?:[^?#]*\?[^?#=]*(?:=[^?#:]*)?\?|` +
		`[^#]*#(?:[^/!?][^?]*)?\?|[^?#]*&)[\w.-]+=`)
)

func (l link) fault(kind, format string, args ...any) *fault {
	noun := "link"
	if l.picture {
		noun = "picture"
	}
	return &fault{"links", noun + kind, "a mail has a " + noun + " " + fmt.Sprintf(format, args...)}
}

// deadLink finds what no mail program can follow or load.
func deadLink(l link, hasBaseURL bool) *fault {
	switch {
	case l.url == "":
		return l.fault("Empty", "with an empty URL: check the field's name, or put it inside {{ if }}")
	case strings.Contains(l.url, "ZgotmplZ"):
		return l.fault("Blocked", "that became #ZgotmplZ, since its value is not a safe URL: "+
			"give it one that starts with https://")
	case hostless.MatchString(l.url):
		return l.fault("Hostless", "with no host: check the value that follows https://")
	case followable.MatchString(l.url):
		return nil
	case hasBaseURL:
		return l.fault("Relative", "to %q, which will not work: message.baseURL applies to values, "+
			"so start it with https:// in the template", shortened(l.url))
	}
	return l.fault("Relative", "to %q, which will not work: start it with https://, "+
		"or set message.baseURL if it comes from a value", shortened(l.url))
}

// misplacedQuery finds a parameter that was appended to a URL as text.
func misplacedQuery(l link) *fault {
	if !strayQuery.MatchString(l.url) {
		return nil
	}
	return l.fault("Query", "to %q with a second ?, or a parameter after # or before any ?: "+
		"add parameters with withQuery KEY VALUE url", shortened(l.url))
}
