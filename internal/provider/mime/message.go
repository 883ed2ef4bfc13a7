// Package mime owns the MIME form of a message, for any provider that takes mail in that form.
package mime

import (
	"strings"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/model/mail"
)

// boundary cannot occur in a part, since quoted-printable never has "=_".
const boundary = "=_daybreak"

// Writer writes one campaign's messages.
type Writer struct {
	// Sender is the campaign's From address, and Domain the part of it after the @.
	Sender, Domain string
	// NeedsUTF8 is whether the campaign's own addresses need SMTPUTF8.
	NeedsUTF8 bool

	// replyTo is zero if the campaign has none.
	from, replyTo mailbox
	// idSuffix follows a message's Ref in its Message-ID.
	idSuffix string
	shapes   mail.ShapeCache[printable]
}

// mailbox is the campaign's From or Reply-To field.
type mailbox struct {
	header, address string
	// fixed is the whole field, for a message with no name of its own.
	fixed []byte
}

func (m *mailbox) appendTo(b []byte, name string) []byte {
	if name == "" {
		return append(b, m.fixed...)
	}
	return appendMailbox(b, m.header, name, m.address)
}

// NewWriter returns a campaign's Writer, or a Stalling error if its own addresses are invalid.
func NewWriter(cfg *campaign.Config) (*Writer, error) {
	w := &Writer{}
	var err error
	if w.from, err = w.newMailbox("From", "from", cfg.Spec.Message.From); err != nil {
		return nil, err
	}
	if replyTo := cfg.Spec.Message.ReplyTo; replyTo != nil {
		if w.replyTo, err = w.newMailbox("Reply-To", "replyTo", *replyTo); err != nil {
			return nil, err
		}
	}
	w.Sender = w.from.address
	_, w.Domain, _ = strings.Cut(w.Sender, "@")
	w.idSuffix = "." + cfg.ID() + "@" + w.Domain
	return w, nil
}

func (w *Writer) newMailbox(header, field string, a v1alpha1.Address) (mailbox, error) {
	address, err := mail.ParseAddress(a.Email)
	if err != nil {
		return mailbox{}, errs.NewStalling("ProviderRejected", "spec.message.%s.email: %v", field, err)
	}
	w.NeedsUTF8 = w.NeedsUTF8 || !IsASCII(address)
	return mailbox{header, address, appendMailbox(nil, header, a.Fixed().Name, address)}, nil
}

// AppendMessage appends a message that ends with a line break. No line of it
// starts with a dot, so it is sent without dot-stuffing.
func (w *Writer) AppendMessage(b []byte, m *mail.Message) []byte {
	b = append(b, "MIME-Version: 1.0\r\n"...)
	b = w.replyTo.appendTo(w.from.appendTo(b, m.FromName), m.ReplyToName)
	b = time.Now().UTC().AppendFormat(append(b, "Date: "...), time.RFC1123Z)
	b = append(b, "\r\nMessage-ID: <"+m.Ref+w.idSuffix+">\r\n"...)
	b = appendMailbox(b, "To", "", m.To)
	b = appendHeader(b, "Subject", m.Subject)
	for _, h := range m.Headers {
		b = appendHeader(b, h.Name, h.Value)
	}

	switch {
	case m.HTML.Shape == nil:
		return w.appendPart(b, "text/plain", m.Text)
	case m.Text.Shape == nil:
		return w.appendPart(b, "text/html", m.HTML)
	}
	b = append(b, "Content-Type: multipart/alternative; boundary=\""+boundary+"\"\r\n"...)
	b = w.appendPart(append(b, "\r\n--"+boundary+"\r\n"...), "text/plain", m.Text)
	b = w.appendPart(append(b, "\r\n--"+boundary+"\r\n"...), "text/html", m.HTML)
	return append(b, "\r\n--"+boundary+"--\r\n"...)
}

func (w *Writer) appendPart(b []byte, mediaType string, body mail.Body) []byte {
	b = append(append(b, "Content-Type: "...), mediaType...)
	b = append(b, "; charset=utf-8\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n"...)
	if body.Shape == nil {
		return b
	}
	out := printable{text: b}
	for i, static := range w.shapes.Encoded(body.Shape, newPrintable) {
		out.writeEncoded(static)
		if i < len(body.Values) {
			out.write(body.Values[i])
		}
	}
	out.endLine()
	return out.text
}
