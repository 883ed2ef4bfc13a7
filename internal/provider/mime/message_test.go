package mime

import (
	"bytes"
	"fmt"
	"io"
	"mime/quotedprintable"
	netmail "net/mail"
	"strings"
	"testing"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/mail"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func to(names ...string) (messages []*mail.Message) {
	for i, name := range names {
		body := mail.Body{Shape: &mail.Shape{Static: []string{"Hello"}}}
		messages = append(messages, &mail.Message{To: name + "@example.com", Ref: fmt.Sprint("ref.", i), Text: body})
	}
	return messages
}

func compose(from v1alpha1.Address, m *mail.Message) (raw []byte, header netmail.Header) {
	cfg := &campaign.Config{Namespace: "mail", Name: "daily"}
	cfg.Spec.Message.From = from
	raw = must(NewWriter(cfg)).AppendMessage(nil, m)
	return raw, must(netmail.ReadMessage(bytes.NewReader(raw))).Header
}

func TestMessageIDIsStableAndNamesNoReader(t *testing.T) {
	id := func(m *mail.Message) string {
		_, header := compose(v1alpha1.Address{Email: "digest@bücher.example"}, m)
		return header.Get("Message-ID")
	}
	messages := to("ann", "bob")
	want := "<ref.0." + (&campaign.Config{Namespace: "mail", Name: "daily"}).ID() + "@xn--bcher-kva.example>"
	if id(messages[0]) != want || id(messages[1]) == want {
		t.Errorf("got %s and %s, want %s and another", id(messages[0]), id(messages[1]), want)
	}
}

func TestLongAndForeignHeadersFitTheirLinesAndReadBack(t *testing.T) {
	link := "<https://example.com/?=?&t=" + strings.Repeat("0123456789", 300) + ">"
	for _, name := range []string{
		`Example, "Inc."; \ News`, "=?utf-8?q?x?=", "x\r\nBcc: eve@example.com", strings.Repeat("日本語", 80),
	} {
		m := to("ann")[0]
		m.Headers = []mail.Header{{Name: "List-Unsubscribe", Value: link}}
		raw, header := compose(v1alpha1.Address{Name: name, Email: "digest@example.com"}, m)
		if from := must(header.AddressList("From")); len(from) != 1 || from[0].Name != name {
			t.Errorf("%q reads back as %v", name, from)
		}
		if got := strings.ReplaceAll(header.Get("List-Unsubscribe"), " ", ""); got != link {
			t.Errorf("the link reads back as %s", got)
		}
		for line := range strings.SplitSeq(string(raw), "\r\n") {
			if len(line) > 998 || len(line) > 76 && strings.Contains(line, "=?utf-8?b?") || !IsASCII(line) {
				t.Errorf("bad line %q", line)
			}
		}
	}
}

func FuzzPrintable(f *testing.F) {
	for _, special := range []string{".", " \n", "\r\n.\r\n", "\r", "=", "\t\n", "é", "\xff", " "} {
		for _, before := range []int{0, 72, 73, 74, 75, 76} {
			f.Add(strings.Repeat("a", before)+special, special, special+"b")
		}
	}
	f.Fuzz(func(t *testing.T, before, value, after string) {
		body := mail.Body{Shape: &mail.Shape{Static: []string{before, after}}, Values: []string{value}}
		_, encoded, _ := strings.Cut(string(new(Writer).appendPart(nil, "text/plain", body)), "\r\n\r\n")
		for line := range strings.SplitSeq(encoded, "\r\n") {
			if len(line) > 76 || strings.HasPrefix(line, ".") || strings.HasSuffix(line, " ") ||
				strings.ContainsAny(line, "\r\n\t") || !IsASCII(line) {
				t.Errorf("bad line %q", line)
			}
		}
		crlf := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace
		decoded, err := io.ReadAll(quotedprintable.NewReader(strings.NewReader(encoded)))
		if want := crlf(before) + crlf(value) + crlf(after); err != nil || string(decoded) != want {
			t.Errorf("%q decodes to %q, want %q: %v", encoded, decoded, want, err)
		}
	})
}

func TestAListsIDStaysReadableBesideANameInAnyScript(t *testing.T) {
	const want = "List-Id: =?utf-8?b?UsOpc3Vtw6k=?=\r\n <digest.example.com>\r\n"
	if got := string(appendHeader(nil, "List-Id", "Résumé <digest.example.com>")); got != want {
		t.Errorf("got %q", got)
	}
}
