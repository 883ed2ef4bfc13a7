package render_test

import (
	"strings"
	"testing"

	"daybreak.email/daybreak/internal/demo/sample"
)

const story = `{"author":"Bo","url":"https://example.com/a?b=1&c=d e","title":"Q&A","summary":"It's ` +
	`short.","topic":"Go","minutes":4,"image":"https://example.com/i.png"}`

func TestDerivedText(t *testing.T) {
	for body, want := range map[string]string{
		"<h1>One</h1>\n<p>Two\n  &amp;&nbsp;<b>th</b>ree<br>four<br><br>five</p><ul><li>a</li><li>b</li></ul>c": "" +
			"One\n\nTwo & three\nfour\n\nfive\n\n- a\n- b\n\nc",
		`<title>{{ .title }}</title><style>p{color:{{ .topic }}}</style>` +
			`<img src="{{ .image }}" alt="{{ .topic }}">a`: "a",

		`<div style="display:none"><div>{{ .title }}</div>hidden</div><img hidden>shown`: "shown",

		`<a href="{{ .url }}"><img alt="{{ .title }}"></a>`: "Q&A <https://example.com/a?b=1&c=d%20e>",

		`<a href="{{ .image }}"><img></a><a href="{{ .image }}">A</a> <a href="#top">B</a>`: "" +
			"A <https://example.com/i.png> B",

		`<a href="https://example.com/?a=1&amp;q={{ .title }}">A</a>`: "A <https://example.com/?a=1&q=Q%26A>",

		`<a href="mailto:a@example.com">a@example.com</a> <a href="{{ .image }}">{{ .image }}</a>`: "" +
			"a@example.com https://example.com/i.png",

		`<h{{ .minutes }}>1 < 2 {{ .summary }}`: "1 < 2 It's short.",
	} {
		set := compile(t, config(files{"body.html": "{{ range .Items }}" + body + "{{ end }}"}))
		wantEqual(t, body, mustRender(t, set, input(story)).Text.String(), want+"\n")
	}
}

func TestReferenceTemplateReadsWellAsText(t *testing.T) {
	const entry = "Bo\nQ&A <https://example.com/a?b=1&c=d%20e>\nIt's short.\nGo 4 min read\n\n"
	msg := mustRender(t, compile(t, config(files{"body.html": sample.Template})), input(story, story))
	wantEqual(t, "text", msg.Text.String(),
		"Daily Digest\n\nGood morning, Ann. Here is what to read today.\n\n"+entry+entry+
			"You get this digest because you subscribed to it. Unsubscribe <https://example.com/u/t0k>\nExample "+
			"Reader, "+
			"1 Example Street, Example City\n")
}

func TestDefaultTemplateNeedsOnlyATitleAndURL(t *testing.T) {
	set := compile(t, config(nil))
	wantEqual(t, "columns", set.CheckColumns([]string{"token"}), nil)
	msg := mustRender(t, set, input(story, `{"title":"Bare","url":"https://example.com/b"}`))
	wantEqual(t, "images", strings.Count(msg.HTML.String(), "<img"), 1)
	wantEqual(t, "text", msg.Text.String(), "Tuesday, 12 January\nYour digest\n\n"+
		"Q&A <https://example.com/a?b=1&c=d%20e>\nIt's short.\nBo · Go · 4\u00a0min\n\nBare "+
		"<https://example.com/b>\n\n"+
		"You get this digest because you subscribed to it. Unsubscribe <https://example.com/u/t0k>\n")
}
