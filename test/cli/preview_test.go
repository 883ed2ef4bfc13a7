package cli

import (
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/inbox"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/internal/tools/inspect"
)

// ownLinks builds links that act for the reader in every way that a template can.
const ownLinks = `<p>Hello {{ .User.name }}</p>
{{ range .Items }}<a href="{{ .url }}">{{ .title }}</a> <a href="{{ .leave }}">Mute</a>{{ end }}
<a href="{{ .UnsubscribeURL }}">Leave</a>
<a href='https://example.com/u/{{ .User.unsubscribe_token }}'>Leave</a>
<a href="https://example.com/u?h={{ .User.unsubscribe_token | upper }}">Leave</a>
<a href="{{ .Data.settings }}">Settings</a> or visit example.com/s/{{ .Data.key }}
<a href="mailto:leave+{{ .Data.key }}@example.com">Write</a>
<a href="/u/{{ .Data.key }}">Relative</a> <a href="sms:5550100?body={{ .User.unsubscribe_token }}">Text us</a>
<a href="https://example.com/a b/{{ .Data.key }}">Spaced</a> intranet.corp/s/{{ .Data.key }}
<!--[if mso]><v:roundrect href="https://example.com/v/{{ .Data.key }}">Outlook</v:roundrect><![endif]-->
<div style="background:url(/b/{{ .Data.key }}.png)"></div>
<img src="https://example.com/open/{{ .Data.key }}.gif">`

// relay starts an SMTP server that delivers to the world.
func (w *world) relay(options inbox.SMTPOptions) v1alpha1.Delivery {
	relay := inbox.SMTP(options, w.deliver)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(w.T, err)
	go relay.Serve(listener) //nolint:errcheck // It ends with Close.
	w.Cleanup(func() { _ = relay.Close() })
	port := int32(listener.Addr().(*net.TCPAddr).Port)
	return v1alpha1.Delivery{SMTP: &v1alpha1.SMTP{Host: "127.0.0.1", Port: port, TLS: v1alpha1.TLSNone}}
}

func TestATestCopyCannotActForTheReader(t *testing.T) {
	w := newWorld(t, 3)
	w.sql(`UPDATE users SET name = 'Ada', unsubscribe_token = 'theirs' WHERE id = 2`)
	w.setup.PerReader, w.setup.Templates = true, map[string]string{"body.html": ownLinks}
	w.setup.RecommenderURL = w.serve(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(rw,
			`{"items":[{"title":"News","url":"https://example.com/news",`+
				`"leave":"https://example.com/unsubscribe?t=theirs"}],
			"settings":"https://example.com/settings/theirs","key":"theirs"}`)
	}))
	relay := w.relay(inbox.SMTPOptions{})

	plain := w.setup
	for i, edit := range []func(*v1alpha1.DigestCampaignSpec){
		func(s *v1alpha1.DigestCampaignSpec) {
			s.Message.Headers = map[string]string{"X-Reader": "{{ .User.unsubscribe_token }}"}
		},
		func(s *v1alpha1.DigestCampaignSpec) { s.Unsubscribe = v1alpha1.Unsubscribe{SendGridGroupID: 7} },
		func(s *v1alpha1.DigestCampaignSpec) { s.Delivery = relay },
		func(s *v1alpha1.DigestCampaignSpec) { s.Delivery.SendGrid.TemplateID, s.Message.Template = "d-1", nil },
	} {
		w.setup = plain
		w.edit(edit)
		w.run(0, "preview", "--reader", "2", "--send-to", "me@example.com").says("has taken a test copy")
		mails := w.received()
		if len(mails) != i+1 {
			t.Fatalf("case %d: the provider has %d mails", i, len(mails))
		}
		m := mails[i]
		if m.TemplateData == "" {
			matches(t, m.HTML, "Hello Ada", `href="https://example.com/news"`)
		} else {
			matches(t, m.TemplateData, "https://example.com/news")
		}
		all := strings.ToLower(fmt.Sprintf("%+v", m))
		if m.To != "me@example.com" || m.Subject != "[Test] News" || strings.Contains(all, "theirs") ||
			strings.Contains(all, "asm_") || strings.Contains(all, sample.Email(2)) {
			t.Errorf("case %d: got %+v", i, m)
		}
		if m.Args["daybreak_campaign"] == w.bundle().Config.ID() {
			t.Errorf("case %d: the copy's events would count as the campaign's", i)
		}
	}
}

func TestPreviewSaysWhyThereIsNoMail(t *testing.T) {
	w := newWorld(t, 3)
	w.sql(`UPDATE users SET suspended = true WHERE id = 1`)
	w.sql(`UPDATE users SET unsubscribe_token = NULL WHERE id = 3`)
	if p := decode[inspect.Preview](w.run(0, "preview", "-o", "json")); p.ID != "2" ||
		p.Mail.Subject != sample.ItemByID(sample.ItemIDs(2)[0]).Title {
		t.Errorf("got %+v, want the first eligible reader's digest", p)
	}
	w.run(0, "preview", "--reader", "1").says("<html", `would not get it \(suspended`)
	w.run(3, "preview", "--reader", "3", "--send-to", "me@example.com").says("unsubscribe.link.url is empty")
	w.run(3, "preview", "--reader", "9").says("no such reader")

	draft := filepath.Join(t.TempDir(), "draft.html")
	write(t, draft, "\ufeff<p>{{ len .Items }} items</p>\r\n")
	w.run(0, "preview", "--template", draft).says("^<p>10 items</p>")
	write(t, draft, "\n{{ end }}")
	w.run(1, "preview", "--template", draft).says("draft.html:2: `{{ end }}`")

	w.refuse.Store(http.StatusForbidden)
	w.run(1, "preview", "--send-to", "me@example.com").says("did not take")
	if len(w.received()) > 0 {
		t.Error("a mail was sent")
	}
}
