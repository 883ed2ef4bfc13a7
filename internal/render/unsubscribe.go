package render

import (
	"fmt"
	"strings"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/render/byteset"
	"daybreak.email/daybreak/internal/render/links"
)

// groupTag is what the provider replaces with the reader's link for an unsubscribe group.
const groupTag providerTag = v1alpha1.GroupTag

// unsubscribe makes .UnsubscribeURL and the headers that go with it.
type unsubscribe struct {
	link     *program
	oneClick bool
	mailto   bool // the link's own text says so; a value cannot
	group    bool
}

func (l *library) unsubscribe(spec v1alpha1.Unsubscribe) (unsubscribe, error) {
	u := unsubscribe{group: spec.HasGroup()}
	if spec.Link == nil {
		return u, nil
	}
	source := strings.TrimSpace(clean(spec.Link.URL))
	u.oneClick = spec.Link.OneClick
	u.mailto = strings.HasPrefix(source, "mailto:") && !u.oneClick
	if !links.IsWeb(source) && !u.mailto && !strings.HasPrefix(source, "{{") {
		return u, invalid("unsubscribe.link.url must start with https://, or be one value that holds the whole URL")
	}
	var err error
	u.link, err = l.compile("unsubscribe.link.url", source, formatURL)
	return u, err
}

func (u unsubscribe) apply(r *run, msg *mail.Message) error {
	link, oneClick := r.in.UnsubscribeURL, true
	switch {
	case u.group:
		// The provider adds the headers, and takes a group or ours but not both.
		r.unsubscribeURL = groupTag
		return nil
	case link != "":
	case u.link == nil:
		return errs.NewRefusal(outcome.ReasonEmptyUnsubscribe, "unsubscribe.builtin has no link for this reader")
	default:
		var err error
		if link, err = u.render(r); err != nil {
			return err
		}
		oneClick = u.oneClick
	}
	if !links.IsWeb(link) && !u.mailto || len(link) > maxLine || strings.ContainsFunc(link, breaksLine) {
		return errs.NewRefusal(outcome.ReasonInvalidUnsubscribe,
			"the unsubscribe link is not an http or https URL on one line, of up to %d bytes: "+
				"in unsubscribe.link.url, write the start as text, or make one value the whole URL", maxLine)
	}
	link = escapeUnsafe(link)
	r.unsubscribeURL = link
	msg.Headers = append(msg.Headers, mail.Header{Name: "List-Unsubscribe", Value: "<" + link + ">"})
	if oneClick {
		msg.Headers = append(msg.Headers,
			mail.Header{Name: "List-Unsubscribe-Post", Value: "List-Unsubscribe=One-Click"})
	}
	return nil
}

func (u unsubscribe) render(r *run) (string, error) {
	link, err := u.link.text(r)
	if err != nil {
		return "", err
	}
	link = strings.TrimSpace(link)
	empty := link == ""
	for _, value := range r.plain {
		empty = empty || strings.TrimSpace(value) == ""
	}
	if empty {
		return "", errs.NewRefusal(outcome.ReasonEmptyUnsubscribe,
			"a value in unsubscribe.link.url is empty for this reader, so the link would not work: fill it in at "+
				"its source")
	}
	if len(r.values) == 1 && r.values[0] == link {
		return strings.TrimSpace(r.plain[0]), nil
	}
	return link, nil
}

var linkBytes = byteset.Of(byteset.Alphanumeric + "-._~!#$&'()*+,/:;=?@[]%")

// escapeUnsafe percent-escapes what no URL may hold, such as the > that would end the header's value.
func escapeUnsafe(link string) string {
	if linkBytes.All(link) {
		return link
	}
	var out strings.Builder
	for _, b := range []byte(link) {
		if linkBytes[b] {
			out.WriteByte(b)
		} else {
			fmt.Fprintf(&out, "%%%02X", b)
		}
	}
	return out.String()
}
