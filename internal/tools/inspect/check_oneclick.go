package inspect

import (
	"net/url"
	"slices"
	"strings"

	"daybreak.email/daybreak/internal/call/outbound"
	"daybreak.email/daybreak/internal/model/mail"
)

// checkOneClick fails a one-click link that is plain HTTP to another machine, once however many readers have one.
func (f *findings) checkOneClick(field, link string) {
	const check = "one-click"
	u, err := url.Parse(link)
	if err != nil || u.Scheme != "http" || outbound.IsLoopback(u.Hostname()) ||
		slices.ContainsFunc(*f, func(found Finding) bool { return found.Check == check }) {
		return
	}
	f.add(check, Fail, "%s gives an http:// link, and one-click unsubscribe needs HTTPS (RFC 8058): use https://",
		field)
}

// oneClickLink returns the URL that a mail offers for one click, or "". A template may take it from the reader's row.
func oneClickLink(m *mail.Message) string {
	headers := map[string]string{}
	for _, h := range m.Headers {
		headers[h.Name] = h.Value
	}
	if headers["List-Unsubscribe-Post"] == "" {
		return ""
	}
	return strings.Trim(headers["List-Unsubscribe"], "<>")
}
