package render

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strings"
	"text/template/parse"

	"daybreak.email/daybreak/internal/render/links"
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

// link returns a value that starts a URL as a mail program needs it.
func (r *run) link(text string) string { return links.Resolve(r.program.baseURL, text) }

// parseBaseURL returns nil if message.baseURL is not set.
func parseBaseURL(text string) (*url.URL, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	base, err := url.Parse(text)
	if err != nil || !links.IsWeb(text) || base.User != nil {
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
	// RFC 3966 has no query.
	if link == "" || link == links.Blocked || strings.EqualFold(link[:min(len(link), 4)], "tel:") {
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
	out.WriteString(links.EscapeParameter(key) + "=" + links.EscapeParameter(r.text(args[1])))
	if hasFragment {
		out.WriteString("#" + fragment)
	}
	return out.String()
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
