package cli

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/emersion/go-smtp"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/inbox"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/internal/local"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/suppress"
	"daybreak.email/daybreak/internal/tools/inspect"
	"daybreak.email/daybreak/workers/unsubscribe"
)

func TestPreviewDisarmsOnlyTheReadersOwnLinks(t *testing.T) {
	w := newWorld(t, 2)
	w.sql(`UPDATE users SET name = 'Ada', unsubscribe_token = 'a1b2c3d4e5f6a7b8c9' WHERE id = 2`)
	w.setup.PerReader, w.setup.Templates = true, map[string]string{"body.html": `
		{{ if .User.name }}<img src="https://example.com/{{ .Date.Year }}/logo.png">{{ end }}
		{{ if eq (lower .User.name) "ada" }}<img src="https://example.com/static.png">{{ end }}
		{{ range .Items }}<a href="{{ .url }}">{{ .title }}</a><a href="{{ .save }}">Save</a>
			{{ if and (eq $.User.plan "pro") (ge $.User.unread 3) $.Data.fresh }}` +
		`<a href="{{ .url }}/pro">More</a>{{ end }}
		{{ end }}
		<a href="https://example.com/me?plan={{ .User.unread }}">Your page</a> ` +
		`<a href="{{ .UnsubscribeURL }}">Leave</a>`}
	w.setup.RecommenderURL = w.serve(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(rw, `{"fresh":"yes","items":[{"title":"Cats","url":"https://example.com/p/adopt-outdoor-cats",
			"save":"https://app.example.com/s?t=a1b2c3d4e5f6a7b8c9"}]}`)
	}))
	w.edit(func(s *v1alpha1.DigestCampaignSpec) {
		s.Audience.Query = "SELECT *, 'pro' AS plan, 3 AS unread, 'Node.js/Deno' AS topic FROM (" + s.Audience.Query +
			")"
		s.Message.Subject = "{{ .User.topic }} at example.com/news"
	})
	p := decode[inspect.Preview](w.run(0, "preview", "--reader", "2", "-o", "json"))
	matches(t, p.Mail.HTML, `/logo.png"`, `/static.png"`, `/p/adopt-outdoor-cats"`, `/p/adopt-outdoor-cats/pro"`)
	matches(t, p.Mail.Text, `/p/adopt-outdoor-cats/pro`)
	if p.Mail.Subject != "Node.js/Deno at example.com/news" || len(p.Disarmed) != 3 || len(p.Warnings) > 0 {
		t.Errorf("got the subject %q, disarmed %v, and warnings %v", p.Mail.Subject, p.Disarmed, p.Warnings)
	}
	said := w.run(0, "preview", "--reader", "2").says(`Disarmed “Save” to https://app.example.com…: holds`,
		`Disarmed “Your page” to https://example.com…`, `Disarmed “Leave” to .*: unsubscribes`).output()
	if strings.Contains(said, "a1b2c3") {
		t.Errorf("the reader's token is in:\n%s", said)
	}
}

func TestEachAddressGetsACopyOrTheRelaysWords(t *testing.T) {
	w := newWorld(t, 2)
	w.sql(`UPDATE users SET name = 'Ada' WHERE id = 2`)
	relay := w.relay(inbox.SMTPOptions{Intercept: func(step inbox.Step, address string) error {
		if step == inbox.Recipient && address == "gone@example.com" {
			return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 1}, Message: "Nobody lives here"}
		}
		return nil
	}})
	w.edit(func(s *v1alpha1.DigestCampaignSpec) {
		s.Delivery, s.Message.From.Name = relay, "Digest for {{ .User.name }}"
	})
	w.run(2, "preview", "--send-to", "a@example.com", "--send-to", "nonsense")
	w.run(1, "preview", "--reader", "2", "--send-to", "a@example.com", "--send-to", "gone@example.com", "--send-to",
		"b@example.com").
		says("for a@example.com", "for b@example.com", "gone@example.com: .*550.*Nobody lives here")
	mails := w.received()
	if len(mails) != 2 || mails[0].To != "a@example.com" || mails[1].To != "b@example.com" {
		t.Fatalf("got %+v", mails)
	}
	matches(t, mails[1].From, "Digest for Ada")
	matches(t, decode[inspect.Preview](w.run(0, "preview", "--reader", "2", "-o", "json")).From, "^Digest for Ada <")
}

// leave suppresses a reader, as the built-in unsubscribe page does before their row changes.
func (w *world) leave(reader string) {
	options, release, err := local.Reach(w.Context(), w.data)
	must(w.T, err)
	defer release()
	b, err := broker.Connect(local.Embedded(w.bundle().Config), w.bundle().Secrets, options...)
	must(w.T, err)
	defer b.Close()
	_, err = suppress.New(b).Leave(w.Context(), reader, "", 0)
	must(w.T, err)
}

func TestAReadersOwnCopyIsWholeAndTheirsAlone(t *testing.T) {
	const key = "0123456789abcdef0123456789abcdef"
	w := newWorld(t, 3)
	w.sql(`UPDATE users SET unsubscribe_token = 'theirs' WHERE id = 2`)
	w.sql(`UPDATE users SET unsubscribed = true WHERE id = 3`)
	w.setup.Templates = map[string]string{"body.html": `{{ range .Items }}{{ .title }}{{ end }}
		<a href="https://example.com/u/{{ .User.unsubscribe_token }}">You</a> <a href="{{ .UnsubscribeURL }}">Leave</a>
		<a href="https://example.com/vote?sig={{ hmacSHA256 "links" "up" | hex }}">Vote</a>`}
	w.edit(func(s *v1alpha1.DigestCampaignSpec) {
		s.Message.KeysSecretRef = &v1alpha1.LocalRef{Name: "keys"}
		s.WriteBack = &v1alpha1.WriteBack{
			URLSecretRef:   s.Audience.URLSecretRef,
			OnUnsubscribed: "UPDATE users SET unsubscribed = true WHERE id = :id",
		}
		s.Unsubscribe = v1alpha1.Unsubscribe{Builtin: &v1alpha1.BuiltinUnsubscribe{
			BaseURL: "https://mail.example.com", SigningKeysSecretRef: v1alpha1.LocalRef{Name: "keys"},
		}}
	})
	w.run(3, "check").says(`FAIL +manifest .*"keys"`)
	withKey := func(name string) {
		secret := "\n---\n{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {%s: %s}}\n"
		write(t, w.manifest, string(w.setup.Manifest())+fmt.Sprintf(secret, name, key))
	}
	withKey("other")
	w.run(3, "check").says(`FAIL .*"links"`)
	withKey("links")
	w.run(2, "preview", "--send-to-reader").says("--reader or --email")
	w.run(2, "preview", "--reader", "2", "--send-to-reader", "--send-to", "me@example.com")
	w.run(1, "preview", "--reader", "3", "--send-to-reader").says(`must get no mail \(unsubscribed`)
	if page := w.run(0, "preview", "--reader", "2").stdout.String(); strings.Contains(page, "sig=") {
		t.Errorf("a signed link is armed in:\n%s", page)
	}

	start(t, "preview", "-f", w.manifest, "--reader", "2", "--send-to-reader").wait(0)
	w.run(1, "run", "--send-now").says("--keep-running")
	run := start(t, w.local("run", "--send-now", "--keep-running", "--public", "127.0.0.1:0")...)
	run.await("The next target is")
	run.interrupt(0)
	w.leave("1")
	a := w.toCluster(v1alpha1.DigestCampaignStatus{})
	a.run(1, "preview", "daily", "--reader", "1", "--send-to-reader").says("must get no mail")
	said := a.run(0, "preview", "daily", "--email", sample.Email(2), "--send-to-reader", "-o", "json").output()
	mails := w.received()
	if len(mails) != 4 || w.mailsTo(2) != 3 || strings.Contains(said, "theirs") {
		t.Fatalf("want reader 2 to get two copies and the day's digest; got %+v, and the output:\n%s", mails, said)
	}
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte("up"))
	keys, err := unsubscribe.LoadKeys(w.bundle().Config, w.bundle().Secrets)
	must(t, err)
	for _, m := range []inbox.Mail{mails[0], mails[3]} {
		matches(t, m.HTML, "/u/theirs", fmt.Sprintf("sig=%x", mac.Sum(nil)))
		token := strings.TrimPrefix(regexp.MustCompile(unsubscribe.Path+`[\w-]+`).FindString(m.HTML), unsubscribe.Path)
		claim, _ := keys.Open(token)
		if claim.Reader != "2" || m.To != sample.Email(2) || m.Args["daybreak_campaign"] == w.bundle().Config.ID() {
			t.Errorf("got the claim %+v in %+v", claim, m)
		}
	}
}
