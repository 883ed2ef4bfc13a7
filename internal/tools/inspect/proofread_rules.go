package inspect

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// defect is one thing that a reader would notice. Its message quotes no value, which might be a reader's token.
type defect struct{ check, kind, message string }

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
func markupIn(place, text string) *defect {
	for _, pattern := range tagsInUse {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			if name := atom.Lookup([]byte(strings.ToLower(match[1]))); name != 0 {
				return &defect{"text", "tag", fmt.Sprintf("%s shows tags such as <%s> as text: pass the value through "+
					"stripHTML, or in the HTML through sanitizeHTML to keep its formatting", place, name)}
			}
		}
	}
	for _, match := range entity.FindAllString(text, -1) {
		if decoded := html.UnescapeString(match); !strings.HasSuffix(decoded, ";") {
			return &defect{"text", "entity", fmt.Sprintf("%s shows entities such as %s as text: "+
				"pass the value through decodeEntities", place, match)}
		}
	}
	return nil
}

var jsonSign = regexp.MustCompile(`\{"[^"\s]+":\s?(?:["\d{\[-]|true|false|null)|(?:^|\s)\["[^"]*"(?:,\s?"[^"]*")*\]`)

// jsonIn finds an object or a list that was printed whole.
func jsonIn(place, text string) *defect {
	if !jsonSign.MatchString(text) {
		return nil
	}
	return &defect{"text", "json", place + " shows JSON as text: print one field, as in .author.name, " +
		"or pass an object through nameOf and a list through join"}
}

var foreignTags = []struct {
	kind, advice string
	pattern      *regexp.Regexp
}{
	{"shortcode", "a shortcode such as [caption]: have the recommender return the rendered content",
		regexp.MustCompile(`\[(?:caption|gallery|embed|audio|video|playlist|[a-z]+_[a-z_]+) [a-z_]+=[^\[\]]*\]|` +
			`\[/[a-z][a-z_]{3,}\]`)},
	{"mergeTag", "a merge tag such as *|FNAME|*: put an action such as {{ .User.name }} in its place, " +
		"or write it with literal if your provider fills it in", regexp.MustCompile(`\*\|[A-Z][^|\n]*\|\*`)},
}

// foreignTagIn finds a tag that another program was to replace, unless it is among a template's literals.
func foreignTagIn(place, text string, literals []string) *defect {
	for _, tag := range foreignTags {
		for _, match := range tag.pattern.FindAllString(text, -1) {
			if !slices.ContainsFunc(literals, func(literal string) bool { return strings.Contains(literal, match) }) {
				return &defect{"text", tag.kind, place + " shows " + tag.advice}
			}
		}
	}
	return nil
}

// blockedStyle finds a value that the escaper kept out of CSS.
func blockedStyle(style string) *defect {
	if !strings.Contains(style, "ZgotmplZ") {
		return nil
	}
	return &defect{"text", "style", "a style has ZgotmplZ in the place of a value that is not safe there: " +
		"give each action one plain value, such as #336699 or 12px, or an https:// URL inside url()"}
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
func markdownIn(place, text string) *defect {
	for _, sign := range markdownSigns {
		if sign.pattern.MatchString(text) {
			return &defect{"text", "markdown", fmt.Sprintf("%s shows Markdown such as %s as text: "+
				"pass the value through markdown, and then through stripHTML for plain text", place, sign.example)}
		}
	}
	return nil
}

var (
	// followable matches a scheme, a place in the mail itself, or a tag that the provider replaces.
	followable = regexp.MustCompile(`(?i)^(?:[a-z][a-z0-9+.-]*:|#|<%|%[a-z_.]+%|\*\||[{\[$])`)
	hostless   = regexp.MustCompile(`(?i)^https?:/*(?:$|[?#])|^https?:///`)
	doubled    = regexp.MustCompile(`(?i)^https?://[^/?#]*https?(?::|%3a)(?:/|%2f)`)
	// strayQuery matches a second ?, a query after # unless that starts an app's route, and & with no ? before it.
	strayQuery = regexp.MustCompile(`(?i)^https?://(?:[^?#]*\?[^?#=]*(?:=[^?#:]*)?\?|` +
		`[^#]*#(?:[^/!?][^?]*)?\?|[^?#]*&)[\w.-]+=`)
)

func (l link) defect(kind, format string, args ...any) *defect {
	noun := "link"
	if l.picture {
		noun = "picture"
	}
	return &defect{"links", noun + kind, "a mail has a " + noun + " " + fmt.Sprintf(format, args...)}
}

// named returns the link's words, for a message about one whose URL cannot tell it from the others.
func (l link) named() string {
	words := strings.Join(strings.Fields(replaceLinks(linkInText, l.words, shortened)), " ")
	if words == "" {
		return "and no words"
	}
	return fmt.Sprintf("(“%.60s”)", words)
}

// deadLink finds what no mail program can follow or load.
func deadLink(l link, hasBaseURL bool) *defect {
	switch {
	case l.url == "":
		return l.defect("Empty", "with an empty URL %s: check the field's name, or put it inside {{ if }}", l.named())
	case l.url == "#":
		return l.defect("Placeholder", "to the placeholder # %s: give it a URL, or remove it", l.named())
	case doubled.MatchString(l.url):
		return l.defect("Doubled", "with one URL straight after another's host %s: "+
			"the value is a whole URL, so remove what the template puts before it", l.named())
	case strings.Contains(l.url, "&amp;"):
		return l.defect("Escaped", "whose & is escaped twice, as &amp;amp; %s: "+
			"pass the value through decodeEntities", l.named())
	case strings.Contains(l.url, "ZgotmplZ"):
		return l.defect("Blocked", "that became #ZgotmplZ, since its value is not a safe URL: "+
			"give it one that starts with https://")
	case hostless.MatchString(l.url):
		return l.defect("Hostless", "with no host: check the value that follows https://")
	case followable.MatchString(l.url):
		return nil
	case hasBaseURL:
		return l.defect("Relative", "to %q, which will not work: message.baseURL applies to values, "+
			"so start it with https:// in the template", shortened(l.url))
	}
	return l.defect("Relative", "to %q, which will not work: start it with https://, "+
		"or set message.baseURL if it comes from a value", shortened(l.url))
}

// misplacedQuery finds a parameter that was appended to a URL as text.
func misplacedQuery(l link) *defect {
	if !strayQuery.MatchString(l.url) {
		return nil
	}
	return l.defect("Query", "to %q with a second ?, or a parameter after # or before any ?: "+
		"add parameters with withQuery KEY VALUE url", shortened(l.url))
}
