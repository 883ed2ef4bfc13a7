package inspect

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"daybreak.email/daybreak/internal/audience"
	"daybreak.email/daybreak/internal/mail"
)

var (
	linkTarget = regexp.MustCompile(`(?i)<(?:a|img)\s[^>]*?\b(?:href|src)="([^"]+)"`)
	// A mail has no base URL. The last is SendGrid's tag for a group's link.
	wholeLink = regexp.MustCompile(`(?i)^(?:[a-z][a-z0-9+.-]*:|#(?:$|[^Z])|<%)`)
	// The rest of a link may hold a reader's token.
	linkHead = regexp.MustCompile(`^.[^/?#]{0,15}`)
)

// proofs gathers what a person would notice in the sampled readers' mail, and a template cannot.
type proofs struct {
	mails int
	// fields is true for each field of the items that a template asked for, if any item had it.
	fields map[string]bool
	// brokenLink is the start of the first link that a mail program cannot follow.
	brokenLink string
	// exits holds the distinct unsubscribe links, and hidden counts the bodies that show none.
	exits  map[string]bool
	hidden int
	// identified is true if any item has an id.
	identified bool
}

func newProofs() *proofs { return &proofs{fields: map[string]bool{}, exits: map[string]bool{}} }

func (p *proofs) observe(field string, found bool) { p.fields[field] = p.fields[field] || found }

func (p *proofs) read(m *mail.Message, items []string) {
	p.mails++
	p.identified = p.identified || slices.ContainsFunc(items, func(item string) bool { return gjson.Get(item, "id").Exists() })
	html := m.HTML.String()
	for _, link := range linkTarget.FindAllStringSubmatch(html, -1) {
		if p.brokenLink == "" && !wholeLink.MatchString(link[1]) {
			p.brokenLink = linkHead.FindString(link[1])
		}
	}
	exit := "<%asm_" // A SendGrid group has a tag, and no header.
	for _, header := range m.Headers {
		if header.Name == "List-Unsubscribe" {
			exit = strings.Trim(header.Value, "<>")
		}
	}
	start, _, _ := strings.Cut(exit, "?") // The rest may be escaped.
	if p.exits[exit] = true; html != "" && !strings.Contains(html, start) && !strings.Contains(m.Text.String(), exit) {
		p.hidden++
	}
}

func (p *proofs) report(f *findings, d *desk) {
	absent := slices.DeleteFunc(slices.Sorted(maps.Keys(p.fields)), func(field string) bool { return p.fields[field] })
	if len(absent) > 0 && d.spec.Message.Template != nil { // The built-in design asks for many that are optional.
		f.add("item fields", Warn, "the templates read %q, which no sampled item has, so they come out empty: check the spelling and the case", absent)
	}
	if p.mails > 0 && !p.identified && audience.WantsItems(d.spec.WriteBack) {
		f.add("item fields", Warn, "no sampled item has an id, so writeBack.onSent gets none: return each item's id as the field id")
	}
	if p.brokenLink != "" {
		f.add("links", Warn, "a mail has a link that starts with %q, which will not work: give items whole URLs that start with https://", p.brokenLink)
	}
	if link := d.spec.Unsubscribe.Link; link != nil && p.mails > 1 && len(p.exits) == 1 && !strings.HasPrefix(link.URL, "mailto:") {
		f.add("unsubscribe", Warn, "every sampled reader has the same link, so it cannot say who is leaving: put a value such as {{ .User.token }} in unsubscribe.link.url")
	}
	if p.hidden > 0 {
		f.add("unsubscribe", Warn, "%d of %d sampled mails show no unsubscribe link: put {{ .UnsubscribeURL }} in each body", p.hidden, p.mails)
	}
}
