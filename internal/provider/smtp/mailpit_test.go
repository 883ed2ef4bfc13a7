package smtp

import (
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/test/rig/testenv"
)

// mailpit is a real server, which requires TLS and a password, and takes mail only for example domains.
type mailpit struct {
	smtp, api net.Addr
	ca        string
}

func startMailpit(t *testing.T, tlsFlag string) *mailpit {
	program, dir := testenv.Program(t, "mailpit"), t.TempDir()
	cert, key := certificate("127.0.0.1")
	for name, content := range map[string][]byte{"cert": cert, "key": key, "users": []byte("digest:hunter2\n")} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	m := &mailpit{testenv.FreeAddress(), testenv.FreeAddress(), string(cert)}

	cmd := exec.Command(program, "--smtp", m.smtp.String(), "--listen", m.api.String(), "--database", "mail.db",
		"--smtp-tls-cert", "cert", "--smtp-tls-key", "key", tlsFlag, "--smtp-auth-file", "users",
		"--smtp-allowed-recipients", "example",
		"--smtp-strict-rfc-headers", "--smtp-disable-rdns", "--disable-version-check")
	cmd.Dir = dir
	testenv.Start(t, "Mailpit", cmd)
	testenv.Await(t, "Mailpit's relay", testenv.Listening(m.smtp.String()))
	testenv.Await(t, "Mailpit's API", testenv.Listening(m.api.String()))
	return m
}

func (m *mailpit) get(t *testing.T, path string) gjson.Result {
	reply, err := http.Get("http://" + m.api.String() + "/api/v1/" + path)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	return gjson.ParseBytes(must(io.ReadAll(reply.Body)))
}

func TestMailpitReadsEveryScript(t *testing.T) {
	texts := map[string]string{
		"ann@example.com":            "Q&A: <b>it's</b> = here =?utf-8?q?x?=",
		"jürgen@example.com":         "Grüße aus Köln",
		"yuki@xn--bcher-kva.example": strings.Repeat("今日のダイジェスト", 30),
		"omar@example.com":           "ملخص اليوم 🌅",
		"priya@example.com":          "आज का सारांश",
	}
	shape := &mail.Shape{Static: []string{"Today: \n.\n.", "\n" + strings.Repeat("long ", 400) + "end"}}
	for mode, flag := range map[v1alpha1.TLSMode]string{
		v1alpha1.TLSStartTLS: "--smtp-require-starttls", v1alpha1.TLSImplicit: "--smtp-require-tls",
	} {
		t.Run(string(mode), func(t *testing.T) {
			server := startMailpit(t, flag)
			cfg := config(server.smtp, mode, 2)
			cfg.Spec.Message.From.Name = "Утренний дайджест, выпуск для подписчиков"
			p := open(t, cfg, map[string]string{"username": "digest", "password": "hunter2", "ca.crt": server.ca})
			if err := p.Check(t.Context()); err != nil {
				t.Fatal(err)
			}
			messages := []*mail.Message{{To: "nobody@refused.invalid", Subject: "Today", Ref: "0"}}
			for address, text := range texts {
				body := mail.Body{Shape: shape, Values: []string{text}}
				messages = append(messages, &mail.Message{
					To: address, Subject: text, HTML: body, Text: body, Ref: strings.Repeat("1", len(messages)),
					Headers: []mail.Header{{Name: "List-Unsubscribe", Value: "<https://example.com/leave?t=1>"}},
				})
			}
			if got := sendAndDescribe(t, p, messages); got != "failed:addressRejected sent sent sent sent sent" {
				t.Fatal(got)
			}

			for _, m := range messages[1:] {
				id := m.Ref + "." + cfg.ID() + "@example.com"
				got := server.get(t, "message/"+server.get(t, "messages").Get(`messages.#(MessageID=="`+id+`").ID`).Str)
				body := strings.ReplaceAll(m.Text.String(), "\n", "\r\n")
				for path, want := range map[string]string{
					"To.0.Address": m.To, "From.Name": cfg.Spec.Message.From.Name, "Subject": m.Subject, "Text": body,
					"HTML":                    body,
					"ListUnsubscribe.Links.0": "https://example.com/leave?t=1",
				} {
					if got.Get(path).Str != want {
						t.Errorf("%s: %s = %q, want %q", m.To, path, got.Get(path).Str, want)
					}
				}
			}

			wrong := open(t, cfg, map[string]string{"username": "digest", "password": "wrong", "ca.crt": server.ca})
			anonymous := open(t, cfg, map[string]string{"ca.crt": server.ca})
			if got := sendAndDescribe(t, wrong, to("ann")) + ", " + sendAndDescribe(t, anonymous,
				to("ann")); got != "notTaken ProviderDenied, notTaken ProviderDenied" {
				t.Errorf("with a wrong password, and with none: %s", got)
			}
		})
	}
}
