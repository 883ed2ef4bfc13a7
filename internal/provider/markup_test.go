package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/provider"
)

// design has what mail designs hold, and what encodings are tempted to tidy.
var design = &mail.Shape{Static: []string{
	"<?xml version=\"1.0\"?>\n<style>\n.a{b:c} \t\n..d{}\n.\n</style>  \n<!--[if mso]><v:roundrect href=\"",
	"\"><w:anchorlock/></v:roundrect><![endif]-->\r<![if !mso]>" + strings.Repeat(`<td x="=20">.`, 400) + "<!--",
	"--><![endif]>\nFrom here <a href=\"{{{ pm:unsubscribe }}}\">*|UNSUB|* %recipient% <%asm_preferences_url%></a> ",
	"\n\u00a0\u200c\n\n ",
}}

func TestMarkupArrivesByteForByte(t *testing.T) {
	const paragraph = "<p>It’s <a href=\"https://example.com/?a=1&amp;b=\\\">here</a> \n.</p>\t\n"
	eachProvider(t, func(t *testing.T, s *service) {
		// The values go from nothing to twice what SendGrid takes as substitutions, in either order.
		for _, paragraphs := range [][]int{{0, 1, 40, 100, 125, 140, 300}, {300, 140, 125, 100, 1, 0}} {
			messages := digests(len(paragraphs))
			for i, m := range messages {
				values := []string{
					fmt.Sprint("https://example.com/", i), fmt.Sprint(i), strings.Repeat(paragraph, paragraphs[i]),
				}
				m.HTML = mail.Body{Shape: design, Values: values}
			}
			_ = s.expect(t.Context(), t, messages, provider.Sent, "none")
			mails := s.take(t)
			for _, m := range messages {
				if got := mails[m.To].HTML; got != m.HTML.String() {
					t.Fatalf("%s got %q\nwant %q", m.To, got, m.HTML)
				}
			}
		}
	})
}

func TestEachReaderSeesTheirOwnSendersName(t *testing.T) {
	names := []string{
		"Team Digest", `"Ann" \ <eve@example.org> (x)`, "=?utf-8?q?x?=", "فريق 🌅", strings.Repeat("長", 85),
		strings.Repeat(`"`, 256), "",
	}
	eachProvider(t, func(t *testing.T, s *service) {
		messages := digests(len(names))
		for i, m := range messages {
			m.FromName, m.ReplyToName = names[i], names[i]
		}
		_ = s.expect(t.Context(), t, messages, provider.Sent, "none")
		mails := s.take(t)
		for i, name := range names {
			from, replyTo := name+" <digest@example.com>", name+" <help@example.com>"
			if name == "" {
				from, replyTo = "Éxample Reader <digest@example.com>", "help@example.com"
			}
			if got := mails[messages[i].To]; got.From != from || got.ReplyTo != replyTo {
				t.Errorf("got %q and %q, want %q and %q", got.From, got.ReplyTo, from, replyTo)
			}
		}
	})
}
