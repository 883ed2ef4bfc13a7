package render

import (
	"hash/maphash"
	"net/url"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"
)

// contentFunctions take content as it is stored.
var contentFunctions = map[string]function{
	"stripHTML":      converting(stripHTML),
	"sanitizeHTML":   converting(sanitizeHTML),
	"markdown":       converting(markdown),
	"prose":          {min: 1, max: 1, call: prose},
	"decodeEntities": {min: 1, max: 1, call: func(r *run, a []any) any { return decodeEntities(r.text(r.rendered(a[0]))) }},
	"nameOf":         {min: 1, max: 1, call: func(r *run, a []any) any { return r.nameOf(a[0]) }},
	"direction":      {min: 1, max: many, call: func(r *run, a []any) any { return directionOf(r.texts(a)) }},
}

// markup is sanitised HTML, and the only kind of value that is written as it is: between tags, and nowhere else.
// In any other place, and to any function, it is its text.
type markup struct {
	html string
	// text is what the text part shows of it, with its paragraphs and links.
	text string
}

func (m markup) String() string { return stripTags(m.html) }

// MarshalText has JSON write the text.
func (m markup) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// A converter turns stored content into a string or a *markup. Its result depends on nothing else.
type converter struct {
	convert func(source string, base *url.URL) (any, error)
}

var (
	stripHTML    = &converter{func(source string, _ *url.URL) (any, error) { return stripTags(asShown(source)), nil }}
	sanitizeHTML = &converter{toMarkup}
	markdown     = &converter{func(source string, base *url.URL) (any, error) {
		if isTangledMarkdown(source) {
			return nil, errTangled
		}
		raw := []byte(source)
		document := commonMark.Parser().Parse(text.NewReader(raw))
		if sizeOfLinks(document) > maxRepeated {
			return nil, errTangled
		}
		var out strings.Builder
		if err := commonMark.Renderer().Render(&out, raw, document); err != nil {
			return nil, err
		}
		return toMarkup(out.String(), base)
	}}
)

// commonMark lets HTML within Markdown through, as forums do. The result is sanitised like any other.
var commonMark = goldmark.New(
	goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.Linkify),
	goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe()),
)

// toMarkup gives "" if nothing is left, so that if and default see it as empty.
func toMarkup(source string, base *url.URL) (any, error) {
	clean, err := sanitize(asShown(source), base)
	if err != nil {
		return nil, err
	}
	text := fragmentText(clean)
	if text == "" && !strings.Contains(clean, "<img") {
		return "", nil
	}
	return &markup{html: clean, text: text}, nil
}

// conversion is a converter's result, kept so that an item which many readers get is converted once,
// even where the rest of its output differs between them.
type conversion struct {
	by     *converter
	source string
	result any
}

// shortContent is the most bytes that a conversion is left to a fragment to hold.
const shortContent = 4 << 10

func converting(c *converter) function {
	return function{min: 1, max: 1, call: func(r *run, args []any) any { return r.convertContent(c, args[0]) }}
}

func (r *run) convertContent(c *converter, v any) any {
	source := r.text(r.rendered(v))
	if m, ok := v.(*markup); ok {
		source = m.html
	}
	if source == "" {
		return ""
	}
	r.allow(len(source))
	hash := maphash.String(seed, source) + maphash.Comparable(seed, c)
	var found [1]conversion
	if r.program.conversions.get([]uint64{hash}, found[:]); found[0].by == c && found[0].source == source {
		return found[0].result
	}
	source = strings.Clone(source) // A slice of the item would pin the reply that it came in.
	result, err := c.convert(source, r.program.baseURL)
	if err != nil { // It is nested too deep, or too tangled. Its words are still worth sending.
		result = stripTags(asShown(source))
	}
	// A long item may outgrow a fragment, or the mail, and then no fragment is kept.
	if r.conversions++; r.keptInFragment && len(source) <= shortContent {
		return result
	}
	size := 2 * len(source)
	if m, ok := result.(*markup); ok {
		size = len(source) + len(m.html) + len(m.text)
	}
	r.program.conversions.add(hash, conversion{c, source, result}, size)
	return result
}

// rendered returns the content of a field as WordPress's API wraps it, {"rendered": "…"}, and any other value as it is.
func (r *run) rendered(v any) any {
	if o, ok := v.(*object); ok {
		if content := o.get(r, "rendered"); content != nil {
			return content
		}
	}
	return v
}

// signOfHTML matches what HTML has, and a sentence that mentions a <div> or a List<T> lacks.
var signOfHTML = regexp.MustCompile(`(?i)</[a-z][a-z0-9]*>|<br\s*/?>|<(?:img|a)\s[^>]*=|^\s*<p[\s>]`)

// prose is the text of a value that may be HTML or plain text.
func prose(r *run, args []any) any {
	text := r.text(r.rendered(args[0]))
	if strings.Contains(text, "<") && signOfHTML.MatchString(text) {
		return r.convertContent(stripHTML, text)
	}
	return strings.TrimSpace(decodeEntities(text))
}

// entity requires the semicolon that HTML does not, so that "R&D" and "?a=1&copy=2" stay as they are.
var entity = regexp.MustCompile(`&(?:#[0-9]+|#[xX][0-9a-fA-F]+|[a-zA-Z][a-zA-Z0-9]+);`)

func decodeEntities(text string) string {
	if !strings.Contains(text, "&") {
		return text
	}
	return entity.ReplaceAllStringFunc(text, func(name string) string {
		// Of a name that it does not know, such as &notes;, the library decodes the start.
		if decoded := html.UnescapeString(name); decoded == ";" || !strings.HasSuffix(decoded, ";") {
			return decoded
		}
		return name
	})
}

// nameFields are where APIs keep what an author or a tag is called, best first.
var nameFields = []string{"name", "display_name", "displayName", "full_name", "title", "label", "username", "login"}

// nameOf returns text as it is, an object's name, or a list's names.
func (r *run) nameOf(v any) string {
	var names []string
	switch v := v.(type) {
	case []any:
		for _, element := range v {
			if name := r.nameOf(element); name != "" {
				names = append(names, name)
			}
		}
	case *object, map[string]any:
		for _, field := range nameFields {
			if name, _ := r.field(v, field).(string); name != "" {
				return decodeEntities(name)
			}
		}
	case bool:
	default:
		return decodeEntities(r.text(v))
	}
	return strings.Join(names, ", ")
}
