package render_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/mail"
)

// ownHeaders leaves out the defaults of a campaign with no sender.
func ownHeaders(msg *mail.Message) []mail.Header {
	return slices.DeleteFunc(slices.Clone(msg.Headers), func(h mail.Header) bool {
		return h.Name == "Auto-Submitted" || h.Name == "X-Auto-Response-Suppress"
	})
}

func TestDefaultHeadersGiveWayToTheCampaignsOwn(t *testing.T) {
	const auto, suppress = "{Auto-Submitted auto-generated}", "{X-Auto-Response-Suppress OOF, AutoReply}"
	for want, headers := range map[string]files{
		auto + " " + suppress + " {List-Id <daily.xn--bcher-kva.example>}": nil,
		"{LIST-ID Ann <a.example.com>} " + auto + " " + suppress: {
			"LIST-ID": "{{ .User.name }} <a.example.com>",
		},
		"{x-auto-response-suppress All}": {
			"x-auto-response-suppress": "All\n", "auto-submitted": "", "List-Id": "{{ .User.null }}",
		},
	} {
		cfg := config(nil)
		cfg.Name, cfg.Spec.Message.From.Email, cfg.Spec.Message.Headers = "daily", "digest@Bücher.example", headers
		wantEqual(t, "headers", fmt.Sprint(mustRender(t, compile(t, cfg), input(item)).Headers[1:]), "["+want+"]")
	}
}

func TestDisplayNamesAreRenderedOnOneShortLine(t *testing.T) {
	cfg := config(nil)
	cfg.Spec.Message.From.Name = "{{ .User.name }} Digest"
	cfg.Spec.Message.ReplyTo = &v1alpha1.Address{Name: "{{ .User.token }}"}
	set, in := compile(t, cfg), input(item)
	in.User["name"] = "Q&A\r\nBcc: x"
	msg := mustRender(t, set, in)
	wantEqual(t, "names", msg.FromName+"|"+msg.ReplyToName, "Q&A Bcc: x Digest|t0k")

	in.User["name"] = strings.Repeat("é", 1000)
	if name := mustRender(t, set, in).FromName; len(name) > 256 || len(name) < 250 || !utf8.ValidString(name) {
		t.Errorf("a long name comes to %q", name)
	}
	if err := set.CheckColumns([]string{"token"}); !strings.Contains(fmt.Sprint(err), "message.from.name") {
		t.Errorf("without the name's column: %v", err)
	}

	cfg.Spec.Message.From.Name = "Example Digest"
	wantEqual(t, "a fixed name", mustRender(t, compile(t, cfg), in).FromName, "")
}
