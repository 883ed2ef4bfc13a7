package render

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"regexp"
	"strings"
	"text/template/parse"
)

var linkFunctions = map[string]function{
	"withQuery":   {min: 3, max: 3, call: withQuery},
	"absoluteURL": {min: 1, max: 1, call: func(r *run, a []any) any { return r.link(r.text(a[0])) }},
	"hmacSHA256":  {min: 2, max: 2, call: sign},
	// expandLiterals has taken each proper use. Anywhere else the text would be escaped after all.
	"literal":   {min: 1, max: 0},
	"hex":       encoding(hex.EncodeToString),
	"base64":    encoding(base64.StdEncoding.EncodeToString),
	"base64url": encoding(base64.RawURLEncoding.EncodeToString),
}

// blockedLink is what html/template writes in place of a link that it refuses.
const blockedLink = "#ZgotmplZ"

var (
	scheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:`)
	// blockedScheme matches those that run code, hold a page of their own, or reach the reader's own files and
	// shares. Apps have schemes of every name, so the ones that are allowed cannot be listed.
	blockedScheme = regexp.MustCompile(`(?i)^([a-z]*script|vbs|mocha|data|blob|about|jar|view-source|filesystem|` +
		`file|smb|mhtml|mk|its|res|hcp|shell|search|search-ms|ms-[a-z0-9+.-]*):`)
	linkBreaks = strings.NewReplacer("\t", "", "\n", "", "\r", "")
)

// link returns a value that starts a URL as a mail program needs it.
func (r *run) link(text string) string { return resolveLink(r.program.baseURL, text) }

// resolveLink drops the white space that browsers ignore, makes a relative link whole, and blocks one that would
// run code. Without a base, which may be nil, a relative link stays as it is.
func resolveLink(base *url.URL, link string) string {
	link = strings.TrimFunc(linkBreaks.Replace(link), func(c rune) bool { return c <= ' ' || c == '\u00a0' })
	switch {
	case link == "" || link[0] == '#' || isWebURL(link):
		return link
	case blockedScheme.MatchString(link):
		return blockedLink
	case scheme.MatchString(link):
		return link
	case strings.HasPrefix(link, "www."):
		return "https://" + link
	case base == nil && strings.HasPrefix(link, "//"):
		return "https:" + link
	case base == nil:
		return link
	}
	if !strings.HasPrefix(link, "/") && !strings.HasPrefix(link, "?") {
		link = "./" + link // Otherwise a colon in the first segment would be refused.
	}
	whole, err := base.Parse(normaliseURL(link))
	if err != nil {
		return blockedLink
	}
	return whole.String()
}

// parseBaseURL returns nil if message.baseURL is not set.
func parseBaseURL(text string) (*url.URL, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	base, err := url.Parse(text)
	if err != nil || !isWebURL(text) || base.User != nil {
		return nil, invalid("message.baseURL is not a public URL: write it as https://example.com/")
	}
	return base, nil
}

// withQuery sets one parameter, and leaves the order and the spelling of the others alone: they may be signed.
func withQuery(r *run, args []any) any {
	if tag, ok := args[2].(providerTag); ok {
		return tag
	}
	link := r.link(r.text(args[2]))
	if link == "" || link == blockedLink || strings.EqualFold(link[:min(len(link), 4)], "tel:") { // RFC 3966 has no query.
		return link
	}
	key := r.text(args[0])
	link, fragment, hasFragment := strings.Cut(link, "#")
	link, query, _ := strings.Cut(link, "?")
	var out strings.Builder
	out.WriteString(link + "?")
	for parameter := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(parameter, "=")
		if name, _ = url.QueryUnescape(name); parameter != "" && name != key {
			out.WriteString(parameter + "&")
		}
	}
	out.WriteString(escapeParameter(key) + "=" + escapeParameter(r.text(args[1])))
	if hasFragment {
		out.WriteString("#" + fragment)
	}
	return out.String()
}

// escapeParameter writes a space as %20, which also means one in a path and in a mailto link.
func escapeParameter(text string) string {
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
}

// signature is bytes, for hex and base64 to encode. By itself it prints as hex.
type signature [sha256.Size]byte

func (s signature) String() string { return hex.EncodeToString(s[:]) }

// MarshalText keeps JSON from writing it as a list of numbers.
func (s signature) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// sign gives nothing for an empty value, since that signature would be the same for every reader who lacks one.
func sign(r *run, args []any) any {
	name, text := r.text(args[0]), r.text(args[1])
	key := r.in.Keys[name]
	r.keyReads++
	if key == "" {
		r.fail("message.keysSecretRef has no key %q", name)
	}
	if text == "" {
		return nil
	}
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return signature(mac.Sum(nil))
}

func encoding(encode func([]byte) string) function {
	return function{min: 1, max: 1, call: func(r *run, args []any) any {
		if s, ok := args[0].(signature); ok {
			return encode(s[:])
		}
		return encode([]byte(r.text(args[0])))
	}}
}

// noteKeys records the keys that a program signs with, so that a missing one stalls the campaign before any mail.
func (c *compiler) noteKeys(cmd *parse.CommandNode) {
	if commandName(cmd) != "hmacSHA256" {
		return
	}
	name, quoted := cmd.Args[min(1, len(cmd.Args)-1)].(*parse.StringNode)
	switch {
	case !quoted:
		c.fail(cmd, `hmacSHA256 takes the key's name first, in quotes: hmacSHA256 "links" .User.id`)
	case strings.HasPrefix(c.program.name, "recommender."):
		c.fail(cmd, "only the mail can be signed: authenticate to the recommender with headersSecretRef")
	case c.reads.keys[name.Text] == "":
		c.reads.keys[name.Text] = locate(cmd)
	}
}
