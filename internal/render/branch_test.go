package render_test

import (
	"testing"
)

const (
	withFlag    = `{"flag":true,"title":"Q&A","url":"https://example.com/a"}`
	withoutFlag = `{"title":"B","url":"https://example.com/b"}`
)

func TestConditionsInARangeShareAShapeWhereTheTextAllows(t *testing.T) {
	for _, c := range []struct {
		item, text string
		shared     bool
	}{
		{`<p>{{ .title }}{{ if .flag }} · <b>new</b>{{ end }}</p>`, "Q&A · new\n\nB", true},
		{
			`<p>{{ .title }}</p>{{ if .flag }}<p>new</p>{{ end }}{{ if .flag }}<p>hot</p>{{ end }}`,
			"Q&A\n\nnew\n\nhot\n\nB", true,
		},
		{`<p class="{{ if .flag }}new{{ else }}old{{ end }}">{{ .title }}</p>`, "Q&A\n\nB", true},
		{
			`{{ if .flag }}<p>{{ if .title }}{{ .title }}{{ end }}</p>{{ else if .url }}<p>none of it</p>{{ end }}`,
			"Q&A\n\nnone of it", true,
		},
		{
			`<p><a href="{{ .url }}">{{ .title }}</a>{{ if .flag }}<a href="{{ .url }}"><img alt=""></a>{{ end }}</p>`,
			"Q&A <https://example.com/a>\n\nB <https://example.com/b>", true,
		},
		{
			`<p><a href="{{ if .flag }}{{ .url }}{{ else }}/b{{ end }}">{{ if .flag }}A{{ else }}B{{ end }}</a></p>`,
			"A <https://example.com/a>\n\nB </b>", true,
		},

		// The text of these depends on what is around the condition.
		{
			`<p>{{ if .flag }}<a href="{{ .url }}">{{ end }}{{ .title }}{{ if .flag }}</a>{{ end }}</p>`,
			"Q&A <https://example.com/a>\n\nB", false,
		},
		{
			`<p><a {{ if .flag }}href="{{ .url }}"{{ end }}>{{ .title }}</a></p>`, "Q&A <https://example.com/a>\n\nB",
			false,
		},
		{`<p style="{{ if .flag }}display:none{{ end }}">{{ .title }}</p>`, "B", false},
		{
			`<p><a href="/?a=1{{ if .flag }}&copy=1{{ end }}">{{ .title }}</a></p>`, "Q&A </?a=1&copy=1>\n\nB </?a=1>",
			false,
		},
	} {
		set := compile(t, config(files{"body.html": "{{ range .Items }}" + c.item + "{{ end }}"}))
		for range 3 { // The third comes from the cache of items.
			one, other := mustRender(t, set, input(withFlag, withoutFlag)), mustRender(t, set,
				input(withoutFlag, withFlag))
			wantEqual(t, c.item+": text", one.Text.String(), c.text+"\n")
			wantEqual(t, c.item+": shared", one.HTML.Shape == other.HTML.Shape && one.Text.Shape == other.Text.Shape,
				c.shared)
		}
	}
}

func TestAGroupsTagStaysStaticTextInACondition(t *testing.T) {
	cfg := config(files{
		"body.html": `{{ range .Items }}{{ if .flag }}<a href="{{ $.UnsubscribeURL }}">Leave</a>{{ end }}{{ end }}`,
	})
	cfg.Spec.Unsubscribe.Link, cfg.Spec.Unsubscribe.SendGridGroupID = nil, 7
	msg := mustRender(t, compile(t, cfg), input(withFlag))
	wantEqual(t, "values", len(msg.HTML.Values), 0)
}
