package pipeline_test

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/test/rig"
)

func TestValuesPrintAsWritten(t *testing.T) {
	eachWay(t, 1, func(r *rig.Rig) {
		const body = `[{{ .User.name }}]{{ range .Items }}[{{ .summary }}][{{ .author }}][{{ .id }}][{{ .minutes ` +
			`}}]{{ end }}`
		r.Setup.Templates = map[string]string{"body.html": body, "body.txt": body}
		r.Edit(func(s *spec) { s.Message.Subject = body })
		r.Exec(`UPDATE users SET name = NULL`)
		r.Recommend = func(int) (int, string) {
			return http.StatusOK, `{"items":[{"id":12345678901234567,"minutes":1000000,"author":null}]}`
		}
		deliver(r)
		m := mailOf(r, 1)
		for part, got := range map[string]string{"subject": m.Subject, "HTML": m.HTML, "text": m.Text} {
			if want := "[][][][12345678901234567][1000000]"; !strings.HasPrefix(got, want) {
				r.Errorf("the %s is %q, want %q", part, got, want)
			}
		}
	})
}

func TestTextStaysText(t *testing.T) {
	texts := []string{
		"Q&A: <b>it's</b> here",
		"one\r\nBcc: eve@example.org",
		"{{ .User.email }} {{{ name }}}",
		"-name- %name% [%0%] <%1%> $1 ${a} ~0~ ~1~ {0} {1}",
		`"quoted" \n \u0041 &amp;`,
	}
	eachWay(t, len(texts), func(r *rig.Rig) {
		// They share one request.
		r.Edit(func(s *spec) { s.Shards, s.Message.Subject = 1, "{{ (index .Items 0).title }}" })
		for i, text := range texts {
			r.Exec(`UPDATE users SET name = ? WHERE id = ?`, text, i+1)
		}
		r.Recommend = func(id int) (int, string) {
			title, _ := json.Marshal(texts[id-1])
			return http.StatusOK, fmt.Sprintf(`{"items":[{"title":%s}]}`, title)
		}
		deliver(r)
		wantDay(r, int64(len(texts)), nil, nil)
		words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
		for i, text := range texts {
			m := mailOf(r, i+1)
			if want := fmt.Sprintf(`<p>%s</p><h2>%[1]s</h2><a href="https://example.com/unsubscribe/token%d">Leave</a>`,
				html.EscapeString(text), i+1); m.HTML != want {
				r.Errorf("the HTML is %q, want %q", m.HTML, want)
			}
			if words(m.Subject) != words(text) || strings.ContainsAny(m.Subject, "\r\n") || m.Headers["Bcc"] != "" {
				r.Errorf("the subject is %q, want %q on one line", m.Subject, text)
			}
			if strings.Count(words(m.Text), words(text)) != 2 {
				r.Errorf("the text part is %q, want %q twice", m.Text, text)
			}
		}
	})
}

func TestALongDigestDropsItemsToKeepItsUnsubscribeLink(t *testing.T) {
	run(t, 1, func(r *rig.Rig) {
		items := make([]string, 10)
		for i := range items {
			items[i] = fmt.Sprintf(`{"title":"item %d %s"}`, i, strings.Repeat("x", 15_000))
		}
		r.Recommend = func(int) (int, string) { return http.StatusOK, `{"items":[` + strings.Join(items, ",") + `]}` }
		deliver(r)
		body := mailOf(r, 1).HTML
		if len(body) > 102_000 || !strings.HasSuffix(body, `/unsubscribe/token1">Leave</a>`) {
			r.Errorf("the HTML has %d bytes, and ends %q", len(body), body[len(body)-40:])
		}
		for i := range items {
			if kept := strings.Contains(body, fmt.Sprintf("item %d ", i)); kept != (i < 6) {
				r.Errorf("item %d kept: %t; the first six fit", i, kept)
			}
		}
		if d := r.Day(today); d.Shortened != 1 || d.DroppedItems != 4 {
			r.Errorf("the status has %+v, want 4 items dropped from 1 mail", d)
		}
	})
}

func TestAMailHasItsReadersSenderAndTheDefaultHeaders(t *testing.T) {
	run(t, 2, func(r *rig.Rig) {
		r.Edit(func(s *spec) { s.Shards, s.Message.From.Name = 1, "{{ .User.name }} Digest" })
		deliver(r)
		for id := 1; id <= 2; id++ {
			m := mailOf(r, id)
			if m.From != fmt.Sprintf("Reader %d Digest <digest@example.com>", id) ||
				m.Headers["List-Id"] != "<daily.example.com>" || m.Headers["Auto-Submitted"] != "auto-generated" {
				r.Errorf("reader %d has mail from %q with %v", id, m.From, m.Headers)
			}
		}
		if d := r.Day(today); d.Shortened != 0 || d.DroppedItems != 0 {
			r.Errorf("the status has %+v, want nothing dropped", d)
		}
	})
}

func TestAColumnThatTheQueryLacksStopsAllMailUntilItIsAdded(t *testing.T) {
	run(t, 3, func(r *rig.Rig) {
		r.Setup.Templates = map[string]string{
			"body.html": `{{ if eq .User.id 3 }}{{ .User.nickname }}{{ end }}` + rig.Template,
		}
		r.Start()
		r.Until(today + " 07:58")
		if c := r.Condition(v1alpha1.ConditionStalled); c.Status != metav1.ConditionTrue || !strings.Contains(c.Message,
			"nickname") {
			r.Errorf("Stalled is %+v, want it to name the column", c)
		}
		if len(r.Mails())+len(r.Asks()) > 0 {
			r.Errorf("%d mails were sent and %d readers asked about", len(r.Mails()), len(r.Asks()))
		}

		r.Edit(func(s *spec) {
			s.Audience.Query = strings.Replace(s.Audience.Query, " FROM", ", 'Nick' AS nickname FROM", 1)
		})
		r.Until(target)
		wantDay(r, 3, nil, nil)
		if got := mailOf(r, 3).HTML; !strings.HasPrefix(got, "Nick<p>") {
			r.Errorf("reader 3 got %s", got)
		}
	})
}
