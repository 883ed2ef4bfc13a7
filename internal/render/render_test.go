package render_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/render"
)

func TestMarkupInATitleStaysText(t *testing.T) {
	cfg := config(files{"body.html": "<p>{{ range .Items }}{{ .title }}{{ end }}</p>"})
	cfg.Spec.Message.Subject = "{{ (index .Items 0).title }}"
	msg := mustRender(t, compile(t, cfg), input(`{"title":"Q&A: <b>it's</b> here"}`))
	wantEqual(t, "HTML", msg.HTML.String(), "<p>Q&amp;A: &lt;b&gt;it&#39;s&lt;/b&gt; here</p>")
	wantEqual(t, "text", msg.Text.String(), "Q&A: <b>it's</b> here\n")
	wantEqual(t, "subject", msg.Subject, "Q&A: <b>it's</b> here")
}

func TestItemsOfAnotherShapeMakeNoBlankDigest(t *testing.T) {
	const wrapped, linked = `{"node":{"title":"A","url":"https://example.com/"}}`,
		`{"title":"A","url":"https://example.com/"}`
	own, builtIn := compile(t, config(files{"body.html": `{{ range .Items }}{{ .title }}{{ .summary }}{{ end }}`})),
		compile(t, config(nil))
	for range 3 { // By the third time, the items come from the cache.
		for _, set := range []*render.Set{own, builtIn} {
			_, err := set.Render(input(wrapped, `{"Title":"A","Url":"https://example.com/"}`))
			wantRefusal(t, err, "blankItems")
			mustRender(t, set, input(wrapped, linked))
			mustRender(t, set, input(linked, wrapped))
		}
	}
	_, err := builtIn.Render(input(`{"headline":"A","summary":"B","url":"https://example.com/"}`))
	wantRefusal(t, err, "blankItems")
	for _, set := range []*render.Set{own, builtIn} {
		_, err := set.Render(input(`{"title":null,"url":null}`))
		wantRefusal(t, err, "blankItems")
	}
	cfg := config(files{"body.html": `{{ len .Items }} new posts`})
	cfg.Spec.Message.Subject = `{{ (index .Items 0).headline | default "News" }}`
	mustRender(t, compile(t, cfg), input(wrapped))
}

func TestAPlaceholderInSingleBracesIsRefused(t *testing.T) {
	cfg := config(nil)
	cfg.Spec.Unsubscribe.Link.URL = "https://example.com/u/{token}"
	_, err := render.Compile(cfg)
	wantFault(t, err, "unsubscribe.link.url has {token}")
	if _, err := render.URL("url", "https://example.com/?id={{.User.id}}&query={posts{title}}"); err != nil {
		t.Error(err)
	}
}

func TestSubjectAndHeaders(t *testing.T) {
	cfg := config(nil)
	cfg.Spec.Message.Subject = "{{ .User.name }}\n"
	cfg.Spec.Message.Headers = files{"X-Name": "{{ .User.name }}", "X-Empty": "{{ .User.null }}"}
	set, in := compile(t, cfg), input(item)

	in.User["name"] = "Ann\r\nBcc: x\u2028y\u0085z"
	msg := mustRender(t, set, in)
	wantEqual(t, "subject", msg.Subject, "Ann Bcc: x y z")
	wantEqual(t, "headers", fmt.Sprint(ownHeaders(msg)[1:]), "[{X-Name Ann Bcc: x y z}]")

	in.User["name"] = strings.Repeat("é", 1000)
	wantEqual(t, "long subject", mustRender(t, set, in).Subject, strings.Repeat("é", 448)+"…")

	for name, reason := range map[any]string{
		nil: "emptySubject", " \n": "emptySubject", strings.Repeat("a", 5000): "tooLarge",
	} {
		in.User["name"] = name
		_, err := set.Render(in)
		wantRefusal(t, err, reason)
	}
}

func TestUnsubscribeLink(t *testing.T) {
	const part, whole = "https://example.com/u/{{ .User.token }}?a=1", " {{ .User.token }}\n"
	for _, tc := range []struct {
		url          string
		token        any
		want, reason string
	}{
		{url: part, token: "a b/c&d+é\n", want: "https://example.com/u/a%20b%2Fc%26d%2B%C3%A9%0A?a=1"},
		{url: part, token: "..", want: "https://example.com/u/%2E%2E?a=1"},
		{url: "https://example.com/{{ .User.token | urlquery }}", token: "a&b", want: "https://example.com/a%26b"},
		{
			url: "mailto:leave@example.com?subject={{ .User.token }}", token: "a",
			want: "mailto:leave@example.com?subject=a",
		},
		{url: whole, token: "https://example.com/u?t=a%20b&c", want: "https://example.com/u?t=a%20b&c"},
		{
			url: whole, token: "https://example.com/>, <https://other.example",
			want: "https://example.com/%3E,%20%3Chttps://other.example",
		},
		{url: part, token: nil, reason: "emptyUnsubscribe"},
		{url: part, token: " ", reason: "emptyUnsubscribe"},
		{url: whole, token: "", reason: "emptyUnsubscribe"},
		{url: "{{ with .User.token }}https://example.com/{{ . }}{{ end }}", reason: "emptyUnsubscribe"},
		{url: whole, token: "javascript:alert(1)", reason: "invalidUnsubscribe"},
		{url: whole, token: "https:///path", reason: "invalidUnsubscribe"},
		{url: whole, token: "https://example.com/\r\nBcc: x", reason: "invalidUnsubscribe"},
		{url: "{{ .User.token }}/leave", token: "https://example.com", reason: "invalidUnsubscribe"},
	} {
		cfg := config(files{"body.html": "a", "body.txt": "{{ .UnsubscribeURL }}"})
		cfg.Spec.Unsubscribe.Link.URL = tc.url
		in := input(item)
		in.User["token"] = tc.token
		msg, err := compile(t, cfg).Render(in)
		if tc.reason != "" || err != nil {
			wantRefusal(t, err, tc.reason)
			continue
		}
		wantEqual(t, "link", msg.Text.String(), tc.want)
		wantEqual(t, "headers", fmt.Sprint(ownHeaders(msg)), "[{List-Unsubscribe <"+tc.want+">}]")
	}
}

func TestOneClick(t *testing.T) {
	headers := func(link string) string {
		return "[{List-Unsubscribe <" + link + ">} {List-Unsubscribe-Post List-Unsubscribe=One-Click}]"
	}
	cfg, in := config(nil), input(item)
	cfg.Spec.Unsubscribe.Link.OneClick = true
	wantEqual(t, "link", fmt.Sprint(ownHeaders(mustRender(t, compile(t, cfg), in))),
		headers("https://example.com/u/t0k"))

	cfg.Spec.Unsubscribe = v1alpha1.Unsubscribe{Builtin: &v1alpha1.BuiltinUnsubscribe{}}
	_, err := compile(t, cfg).Render(in)
	wantRefusal(t, err, "emptyUnsubscribe")
	in.UnsubscribeURL = "https://mail.example.com/u/signed"
	wantEqual(t, "builtin", fmt.Sprint(ownHeaders(mustRender(t, compile(t, cfg), in))), headers(in.UnsubscribeURL))
}

func TestGroupTagIsStaticText(t *testing.T) {
	const tag = "<%asm_group_unsubscribe_raw_url%>"
	cfg := config(files{"body.html": `{{ with .UnsubscribeURL }}<a href="{{ . }}">Leave</a>{{ end }}`})
	cfg.Spec.Unsubscribe = v1alpha1.Unsubscribe{SendGridGroupID: 12}
	msg := mustRender(t, compile(t, cfg), input(item))
	wantEqual(t, "HTML", msg.HTML.String(), `<a href="`+tag+`">Leave</a>`)
	wantEqual(t, "text", msg.Text.String(), "Leave <"+tag+">\n")
	wantEqual(t, "values and headers", len(msg.HTML.Values)+len(msg.Text.Values)+len(ownHeaders(msg)), 0)
}

func TestDynamicTemplateGetsData(t *testing.T) {
	cfg := config(nil)
	cfg.Spec.Message.Subject = ""
	cfg.Spec.Delivery.SendGrid = &v1alpha1.SendGrid{TemplateID: "d-1"}
	set, in := compile(t, cfg), input(`{"id": 12345678901234567}`, `"b"`)
	msg := mustRender(t, set, in)
	wantEqual(t, "data", msg.TemplateData, `{"data":null,"date":"2027-01-12","items":[{"id":12345678901234567},"b"],`+
		`"unsubscribeURL":"https://example.com/u/t0k","user":{"id":7,"name":"Ann","null":null,"token":"t0k"}}`)
	wantEqual(t, "no subject or bodies", msg.Subject == "" && msg.HTML.Shape == nil && msg.Text.Shape == nil, true)
	wantEqual(t, "uses data", set.UsesData(), true)

	cfg.Spec.Message.Subject = "For {{ .User.name }}"
	wantEqual(t, "subject", mustRender(t, compile(t, cfg), in).Subject, "For Ann")
}

func TestRequestLines(t *testing.T) {
	in := input()
	in.User["name"] = `a/b "c"&d`
	for _, tc := range []struct {
		compile    func(field, text string) (*render.Line, error)
		text, want string
	}{
		{
			render.URL, "http://a/{{ .User.name }}?d={{ .Date }}&n={{ .User.null }}\n",
			"http://a/a%2Fb%20%22c%22%26d?d=2027-01-12&n=",
		},
		{
			render.JSON, `{"id": {{ json .User.id }}, "a": {{ json .User.name }}, "n": {{ json .User.null }}}`,
			`{"id": 7, "a": "a/b \"c\"&d", "n": null}`,
		},
		{
			render.JSON, `{"a": "\"{{ .User.name }}{{ .User.null }}", "b": {{ .User.name }}}`,
			`{"a": "\"a/b \"c\"&d", "b": "a/b \"c\"&d"}`,
		},
		{render.JSON, `{"a": {{ .User.id }},}`, ""},
	} {
		line, err := tc.compile("field", tc.text)
		if err != nil {
			t.Fatal(err)
		}
		got, err := line.Execute(in)
		wantEqual(t, tc.text, got, tc.want)
		if tc.want == "" {
			wantRefusal(t, err, "templateError")
		}
	}
}

func TestConcurrentReadersShareShapesAndNothingElse(t *testing.T) {
	cfg := config(files{"body.html": sample.Template})
	set, inputs := compile(t, cfg), workload(200, sample.ItemIDs)
	got := make([]*mail.Message, len(inputs))
	var wg sync.WaitGroup
	for i, in := range inputs {
		wg.Go(func() { got[i], _ = set.Render(in) })
	}
	wg.Wait()
	for i, msg := range got {
		alone := mustRender(t, compile(t, cfg), inputs[i])
		if !slices.Equal(msg.HTML.Values, alone.HTML.Values) || !slices.Equal(msg.Text.Values, alone.Text.Values) {
			t.Fatalf("reader %d got %q, want %q", i, msg.HTML.Values, alone.HTML.Values)
		}
		if msg.HTML.Shape != got[0].HTML.Shape || msg.Text.Shape != got[0].Text.Shape {
			t.Fatalf("reader %d has a shape of their own", i)
		}
	}
}
