package render

import (
	"hash/maphash"
	"regexp"
	"strings"

	"daybreak.email/daybreak/internal/render/content"
)

// contentFunctions take content as it is stored.
var contentFunctions = map[string]function{
	"stripHTML":    converting(content.StripHTML),
	"sanitizeHTML": converting(content.SanitizeHTML),
	"markdown":     converting(content.Markdown),
	"prose":        {min: 1, max: 1, call: prose},
	"decodeEntities": {
		min: 1, max: 1, call: func(r *run, a []any) any { return content.DecodeEntities(r.text(r.rendered(a[0]))) },
	},
	"nameOf":    {min: 1, max: 1, call: func(r *run, a []any) any { return r.nameOf(a[0]) }},
	"direction": {min: 1, max: many, call: func(r *run, a []any) any { return content.Direction(r.texts(a)) }},
}

// conversion is a converter's result, kept so that an item which many readers get is converted once,
// even where the rest of its output differs between them.
type conversion struct {
	by     *content.Converter
	source string
	result any
}

// shortContent is the most bytes that a conversion is left to a fragment to hold.
const shortContent = 4 << 10

func converting(c *content.Converter) function {
	return function{min: 1, max: 1, call: func(r *run, args []any) any { return r.convertContent(c, args[0]) }}
}

func (r *run) convertContent(c *content.Converter, v any) any {
	source := r.text(r.rendered(v))
	if m, ok := v.(*content.Markup); ok {
		source = m.HTML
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
	result := c.Convert(source, r.program.baseURL)
	// A long item may outgrow a fragment, or the mail, and then no fragment is kept.
	if r.conversions++; r.fragmentHoldsConversions && len(source) <= shortContent {
		return result
	}
	size := 2 * len(source)
	if m, ok := result.(*content.Markup); ok {
		size = len(source) + len(m.HTML) + len(m.Text)
	}
	r.program.conversions.add(hash, conversion{c, source, result}, size)
	return result
}

// rendered returns the content of a field as WordPress's API wraps it, {"rendered": "…"}, and any other value as it is.
func (r *run) rendered(v any) any {
	if o, ok := v.(*object); ok {
		if inner := o.get(r, "rendered"); inner != nil {
			return inner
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
		return r.convertContent(content.StripHTML, text)
	}
	return strings.TrimSpace(content.DecodeEntities(text))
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
				return content.DecodeEntities(name)
			}
		}
	case bool:
	default:
		return content.DecodeEntities(r.text(v))
	}
	return strings.Join(names, ", ")
}
