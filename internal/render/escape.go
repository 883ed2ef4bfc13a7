package render

import (
	"fmt"
	"html"
	"html/template"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"
)

// An escaper returns a value as it is written in its place, and as plain text.
type escaper func(r *run, v any) (written, plain string)

const escaperPrefix = "_html_template_"

// escaper splits an action's commands into those that make the value and the
// escaping that follows them. isURL tells whether the value is part of a link.
func (c *compiler) escaper(cmds []*parse.CommandNode) (value []*parse.CommandNode, escape escaper, isURL bool) {
	last := commandName(cmds[len(cmds)-1])
	switch {
	case c.format == formatHTML:
		at := slices.IndexFunc(cmds, func(cmd *parse.CommandNode) bool { return strings.HasPrefix(commandName(cmd), escaperPrefix) })
		if at < 1 {
			return cmds, alreadyHTML, false // It ends in html, which stands in for the escaper.
		}
		return cmds[:at], c.htmlEscaper(cmds[at:]), strings.HasPrefix(commandName(cmds[at]), escaperPrefix+"url")
	case c.format == formatURL && last != "urlquery":
		return cmds, escapeURLValue, true
	case c.format == formatJSON && c.inString:
		return cmds, escapeJSONString, false
	case c.format == formatJSON && last != "json" && last != "toJSON":
		return cmds, escapeJSONValue, false
	}
	return cmds, verbatim, false
}

func commandName(cmd *parse.CommandNode) string {
	if name, ok := cmd.Args[0].(*parse.IdentifierNode); ok {
		return name.Ident
	}
	return ""
}

// htmlEscaper does the escapings that make up nearly all of a digest, and leaves the rest to html/template.
func (c *compiler) htmlEscaper(cmds []*parse.CommandNode) escaper {
	switch chain := chainOf(cmds); {
	case chain == "htmlescaper":
		return escapeBetweenTags
	case chain == "attrescaper", chain == "rcdataescaper":
		return escapeText
	case chain == "urlnormalizer attrescaper":
		return func(r *run, v any) (string, string) { return escapeString(normaliseURL(r.text(v))) }
	case strings.HasPrefix(chain, "urlfilter urlnormalizer") && c.before != "":
		// The value starts a link. After another value, html/template's stricter
		// filter stays, since "java" and "script:" are each harmless alone.
		return asLink(c.htmlEscaper(cmds[1:]))
	case strings.HasPrefix(chain, "srcsetescaper") && startsCandidate.MatchString(c.before):
		return asSource(c.sharedEscaper(cmds))
	case chain == "urlescaper attrescaper":
		general := c.sharedEscaper(cmds)
		return func(r *run, v any) (string, string) {
			if s := r.text(v); unreserved.all(s) {
				return s, s
			}
			return general(r, v)
		}
	}
	return c.sharedEscaper(cmds)
}

// startsCandidate matches the text before a URL of a srcset.
var startsCandidate = regexp.MustCompile(`(["']|,\s)\s*$`)

func asLink(escape escaper) escaper {
	return func(r *run, v any) (string, string) {
		if s, ok := v.(string); !ok || !isWebURL(s) || !isNormalURL(s) {
			v = r.link(r.text(v))
		}
		return escape(r, v)
	}
}

// asSource is asLink for a srcset, where a value may also be a whole list of URLs and sizes.
func asSource(escape escaper) escaper {
	single := asLink(escape)
	return func(r *run, v any) (string, string) {
		if strings.ContainsAny(strings.TrimSpace(r.text(v)), " ,") {
			return escape(r, v)
		}
		return single(r, v)
	}
}

// chainOf names a series of html/template's escapers.
func chainOf(cmds []*parse.CommandNode) string {
	names := make([]string, len(cmds))
	for i, cmd := range cmds {
		names[i] = strings.TrimPrefix(commandName(cmd), escaperPrefix)
	}
	return strings.Join(names, " ")
}

func (c *compiler) sharedEscaper(cmds []*parse.CommandNode) escaper {
	chain := chainOf(cmds)
	if c.escapers[chain] == nil {
		c.escapers[chain] = libraryEscaper(cmds)
	}
	return c.escapers[chain]
}

// libraryEscaper runs html/template's own escapers. They are not exported, but
// a template that has been executed once can call them.
func libraryEscaper(cmds []*parse.CommandNode) escaper {
	t := template.Must(template.New("").Parse("{{.}}"))
	_ = t.Execute(io.Discard, "") // Printing "" cannot fail.
	pipe := t.Tree.Root.Nodes[0].(*parse.ActionNode).Pipe
	pipe.Cmds = append(pipe.Cmds[:1], cmds...)
	typed := commandName(cmds[0]) == escaperPrefix+"jsvalescaper"
	return func(r *run, v any) (string, string) {
		r.weigh(v)
		if text := r.text(v); typed {
			v = r.exported(v)
		} else {
			v = text
		}
		var out strings.Builder
		if err := t.Execute(&out, v); err != nil {
			r.fail("the value cannot be escaped for this place")
		}
		return out.String(), html.UnescapeString(out.String())
	}
}

var htmlReplacer = strings.NewReplacer("\x00", "\ufffd", `"`, "&#34;", "&", "&amp;", "'", "&#39;", "+", "&#43;", "<", "&lt;", ">", "&gt;")

// escapeBetweenTags is the one place where a value can be markup.
func escapeBetweenTags(r *run, v any) (string, string) {
	if m, ok := v.(*markup); ok {
		return m.html, m.text
	}
	return escapeText(r, v)
}

func escapeText(r *run, v any) (string, string) { return escapeString(r.text(v)) }

func escapeString(s string) (written, plain string) {
	if htmlSafe.all(s) {
		return s, s
	}
	return htmlReplacer.Replace(s), s
}

func alreadyHTML(r *run, v any) (string, string) {
	s := r.text(v)
	return s, html.UnescapeString(s)
}

func verbatim(r *run, v any) (string, string) {
	if m, ok := v.(*markup); ok {
		return m.text, m.text
	}
	s := r.text(v)
	return s, s
}

// escapeURLValue keeps a value within one path segment or query parameter.
func escapeURLValue(r *run, v any) (string, string) {
	s := r.text(v)
	if s == "." || s == ".." {
		return strings.Repeat("%2E", len(s)), s
	}
	return escapeParameter(s), s
}

func escapeJSONValue(r *run, v any) (string, string) {
	r.weigh(v)
	s := r.json(v)
	return s, s
}

func escapeJSONString(r *run, v any) (string, string) {
	s := r.json(r.text(v))
	return s[1 : len(s)-1], s
}

// isWebURL reports whether s starts with http:// or https://, and a host.
func isWebURL(s string) bool {
	scheme, rest, _ := strings.Cut(s, ":")
	return (strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http")) &&
		len(rest) > 2 && rest[:2] == "//" && !strings.ContainsAny(rest[2:3], "/?#")
}

// isNormalURL reports whether normaliseURL would change nothing.
func isNormalURL(s string) bool {
	for i := range len(s) {
		if !urlSafe[s[i]] && !isPercentEscape(s[i:]) {
			return false
		}
	}
	return true
}

func isPercentEscape(s string) bool { return len(s) > 2 && s[0] == '%' && hexDigit.all(s[1:3]) }

// normaliseURL percent-escapes what html/template would: all that no URL may hold, and quotes and parentheses.
func normaliseURL(s string) string {
	if isNormalURL(s) {
		return s
	}
	var out []byte
	for i := range len(s) {
		if urlSafe[s[i]] || isPercentEscape(s[i:]) {
			out = append(out, s[i])
		} else {
			out = fmt.Appendf(out, "%%%02x", s[i])
		}
	}
	return string(out)
}

const alphanumeric = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

var (
	hexDigit   = bytesIn("0123456789ABCDEFabcdef")
	unreserved = bytesIn(alphanumeric + "-._~")
	urlSafe    = bytesIn(alphanumeric + "-._~!#$&*+,/:;=?@[]")
	htmlSafe   = bytesIn("\x00\"&'+<>").inverse()
)

type byteSet [256]bool

func bytesIn(members string) *byteSet {
	var set byteSet
	for i := range len(members) {
		set[members[i]] = true
	}
	return &set
}

func (set *byteSet) inverse() *byteSet {
	var other byteSet
	for i, member := range set {
		other[i] = !member
	}
	return &other
}

func (set *byteSet) all(s string) bool {
	for i := range len(s) {
		if !set[s[i]] {
			return false
		}
	}
	return true
}
