package render_test

import (
	"fmt"
	"html"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestSanitizeHTML(t *testing.T) {
	const picture = ` style="max-width:100%;height:auto"/>`
	for _, c := range []struct{ source, html, text string }{
		{
			"<p>Proof the dough <em>twice</em></p><p>Bake", "<p>Proof the dough <em>twice</em></p><p>Bake</p>",
			"Proof the dough twice\n\nBake",
		},
		{`<b class="x" style="color:red" onclick="f()">a</td></tr></table></div>b`, "<b>ab</b>", "ab"},
		{
			`<script>f()</script><style>p{}</style><iframe src="a">b</iframe><form><input>c</form><!--[if mso]>`, "c",
			"c",
		},
		{`<svg><td>a</td></svg><math><td>b</math><li>c`, "b<div>c</div>", "b\nc"},
		{
			`<a href="/t/1?a=1&amp;b=2" target="x">Topic</a>`,
			`<a href="https://example.com/t/1?a=1&amp;b=2">Topic</a>`, "Topic <https://example.com/t/1?a=1&b=2>",
		},
		{`<a href="&#106;avascript:f()" href="javascript:g()">a</a><a href="#note">1</a>`, "<a>a</a><a>1</a>", "a1"},
		{
			`<img src="a b.png" width="2000" height="1000" onerror="f()">`,
			`<img src="https://example.com/forum/a%20b.png" width="520"` + picture, "",
		},
		{`a<img src="data:image/png;base64,AA"><img alt="b">`, "a", "a"},
		{"<ul><li>a<li>b</ul>", "<ul><li>a</li><li>b</li></ul>", "- a\n- b"},
		{`a<span style="display:none">b</span><span hidden>c</span><span class="spoiler">d</span>`, "a", "a"},
		{"<details><summary>More</summary>words</details>", "<div><div>More</div>words</div>", "More\nwords"},
		{
			`I <img class="emoji" alt="❤️" src="/h.png"> it<a class="lightbox"><span class="meta">245 KB</span></a>`,
			"I ❤️ it<a></a>", "I ❤️ it",
		},
		{"One\r\n\r\nTwo\n", "One<br/><br/>Two", "One\n\nTwo"},
		{
			"<p>iPhone الجديد يصل</p><p>Today.</p>", `<p dir="rtl">iPhone الجديد يصل</p><p>Today.</p>`,
			"iPhone الجديد يصل\n\nToday.",
		},
		{"<p> </p>", "none", "none"},
		{strings.Repeat("<div>", 2000) + "deep", "deep", "deep"},
	} {
		html, text := bodies(t, `{{ sanitizeHTML .v | default "none" }}`, itemWith("v", c.source))
		wantEqual(t, c.source[:min(80, len(c.source))], html, c.html)
		wantEqual(t, "its text", text, c.text)
	}
}

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"Proof it *twice* ~~once~~": "<p>Proof it <em>twice</em> <del>once</del></p>",
		"[a](/t/1) https://example.org/": `<p><a href="https://example.com/t/1">a</a> <a ` +
			`href="https://example.org/">https://example.org/</a></p>`,
		"[a](javascript:f()) <b onclick=f()>": "<p><a>a</a> <b></b></p>",
		"`<div>` & 1 < 2":                     "<p><code>&lt;div&gt;</code> &amp; 1 &lt; 2</p>",
	} {
		got, _ := bodies(t, `{{ markdown .v }}`, itemWith("v", source))
		wantEqual(t, source, strings.TrimSuffix(got, "<b>\n</b>"), want)
	}
}

func TestMarkupIsTextAnywhereButBetweenTags(t *testing.T) {
	item := itemWith("v", `<p>"A" <a href="/b">B</a></p>`)
	for source, want := range map[string]string{
		`<p title="{{ sanitizeHTML .v }}">`:          `<p title="&#34;A&#34; B">`,
		`<title>{{ sanitizeHTML .v }}</title>`:       `<title>&#34;A&#34; B</title>`,
		`<script>f({{ sanitizeHTML .v }})</script>`:  `<script>f("\"A\" B")</script>`,
		`{{ sanitizeHTML .v | ellipsis 4 }}`:         `&#34;A&#34;…`,
		`{{ print (sanitizeHTML .v) .v | trunc 8 }}`: `&#34;A&#34; B&lt;p&gt;`,
	} {
		got, _ := bodies(t, source, item)
		wantEqual(t, source, got, want)
	}
}

func TestTextOfStoredContent(t *testing.T) {
	for _, c := range []struct {
		function string
		value    any
		want     string
	}{
		{
			"stripHTML", "<p>Proof the dough <em>twice</em></p><p>Salt &amp; smoke<br>it",
			"Proof the dough twice Salt & smoke it",
		},
		{
			"stripHTML", `<style>p{}</style><ul><li><a href="/a">a</a><li>b</ul><img alt="c"> &lt;script&gt; <a hr`,
			"a b <script>",
		},
		{"stripHTML", nil, ""},
		{"prose", map[string]any{"rendered": "<p>A &#8211; B</p>"}, "A – B"},
		{"decodeEntities", "Salt &amp; smoke: a cook&#8217;s notes", "Salt & smoke: a cook’s notes"},
		{
			"decodeEntities", "Why <div> is bad, R&D ?a=1&copy=2 &notes; &amp;amp;",
			"Why <div> is bad, R&D ?a=1&copy=2 &notes; &amp;",
		},
		{"prose", "Why <div> is bad &amp; List<T> is not", "Why <div> is bad & List<T> is not"},
		{"prose", "Read <em>this</em>&hellip;", "Read this…"},
		{"nameOf", map[string]any{"id": 3, "username": "bo", "name": "Bo Li"}, "Bo Li"},
		{"nameOf", []any{"Ann", map[string]any{"id": 3}, map[string]any{"login": "bo"}}, "Ann, bo"},
		{"direction", "iPhone الجديد يصل اليوم", "rtl"},
		{"direction", "The word سلام means peace", "auto"},
	} {
		got, _ := bodies(t, "{{ .id }}{{ "+c.function+" .v }}",
			strings.Replace(itemWith("v", c.value), "{", `{"id":"",`, 1))
		wantEqual(t, fmt.Sprint(c.function, " ", c.value), html.UnescapeString(got), c.want)
	}
}

func TestTheBuiltInDesignShowsContentAsItIsStored(t *testing.T) {
	msg := mustRender(t, compile(t, config(nil)), input(
		`{"title":"Salt &amp; smoke: a cook&#8217;s notes","url":"https://example.com/a","summary":"<p>Proof it `+
			`<em>twice</em></p>",`+
			`"author":{"id":3,"name":"Bo"},"minutes":3.4166666666666665,"image":"https://example.com/wide.png"}`,
		`{"url":"https://example.com/untitled"}`,
		`{"title":"Why <div> is bad","minutes":"a few"}`,
		`{"title":"iPhone الجديد يصل","url":"https://example.com/c","summary":"In English."}`,
	))
	text, page := msg.Text.String(), msg.HTML.String()
	wantEqual(t, "text", text[strings.Index(text, "Salt"):strings.Index(text, "You get")],
		"Salt & smoke: a cook’s notes <https://example.com/a>\nProof it twice\nBo · 3\u00a0min\n\nWhy <div> is "+
			"bad\na few\u00a0min\n\n"+
			"iPhone الجديد يصل <https://example.com/c>\nIn English.\n\n")
	for _, unwanted := range []string{`href=""`, "untitled", "object-fit", `height="`} {
		wantEqual(t, unwanted, strings.Contains(page, unwanted), false)
	}
	wantEqual(t, "headings that run right to left", strings.Count(page, `<h2 class="title" dir="rtl"`), 1)
	wantEqual(t, "paragraphs that do", strings.Count(page, `<p class="soft" dir="rtl"`), 0)
	wantEqual(t, "shown", fmt.Sprint(msg.Shown), "[0 2 3]")
}

func TestOnlyItemsThatAreShownCount(t *testing.T) {
	var items []string
	for id := range 5 {
		items = append(items, fmt.Sprintf(`{"id":%d,"title":"T","odd":%t}`, id, id%2 == 1))
	}
	for source, want := range map[string]string{
		`{{ range slice .Items 0 3 }}{{ .title }}{{ end }}`:                                       "[0 1 2]",
		`{{ range .Items }}{{ if .odd }}{{ .title }}{{ else }}<hr>{{ end }}{{ end }}`:             "[1 3]",
		`{{ range $i, $e := .Items }}{{ if ge $i 2 }}{{ break }}{{ end }}{{ $e.title }}{{ end }}`: "[0 1]",
		`{{ with last .Items }}{{ .title }}{{ end }}{{ (index .Items 1).title }}`:                 "[1 4]",
		`{{ range first (chunk 2 .Items) }}{{ with .title }}{{ . }}{{ end }}{{ end }}`:            "[0 1]",
		`{{ len .Items }} new posts`: "[0 1 2 3 4]",
	} {
		cfg := config(files{"body.html": source})
		cfg.Spec.Message.Subject = "{{ (index .Items 3).title }}"
		set := compile(t, cfg)
		for range 3 { // The third comes from the cache of items.
			wantEqual(t, source, fmt.Sprint(mustRender(t, set, input(items...)).Shown), want)
		}
	}
}

func TestAnOptionalFieldIsNotReportedAsAbsent(t *testing.T) {
	set := compile(t, config(files{"body.html": `{{ range .Items }}{{ .title }}{{ .headline | upper }}` +
		`{{ if .badge }}a{{ end }}{{ .score | default "b" }}{{ with .imgae }}c{{ end }}{{ if .Topic }}d{{ end }}{{ ` +
		`end }}`}))
	in, absent := input(story), map[string]bool{}
	in.Observe = func(field string, found bool) {
		if !found {
			absent[field] = true
		}
	}
	mustRender(t, set, in)
	wantEqual(t, "absent", fmt.Sprint(slices.Sorted(maps.Keys(absent))), "[Topic headline imgae]")
}
