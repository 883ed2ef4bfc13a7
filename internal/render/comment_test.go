package render_test

import (
	"strings"
	"testing"

	"daybreak.email/daybreak/internal/render"
)

// bodies renders a template for each of some items, often enough that the last time comes from the caches.
func bodies(t *testing.T, source string, items ...string) (html, text string) {
	t.Helper()
	cfg := config(files{"body.html": "{{ range .Items }}" + source + "{{ end }}"})
	cfg.Spec.Message.BaseURL = "https://example.com/forum/"
	set := compile(t, cfg)
	first := mustRender(t, set, input(items...))
	for range 2 {
		again := mustRender(t, set, input(items...))
		wantEqual(t, source+" again", again.HTML.String()+again.Text.String(), first.HTML.String()+first.Text.String())
	}
	return first.HTML.String(), strings.TrimSuffix(first.Text.String(), "\n")
}

func TestMarkupArrivesAsItWasWritten(t *testing.T) {
	for _, source := range []string{
		`<!--[if mso]><table><tr><td width="600"><![endif]-->A<!--[if mso]></td></tr></table><![endif]-->`,
		`<!--[if (gte mso 9)|(IE)]>B<![endif]-->A`,
		`<!--[if !mso]><!-->A<!--<![endif]-->`,
		`<!--[if !mso]><!-- -->A<!-- <![endif]-->`,
		`<!--[if !mso]>-->A<!--<![endif]-->`,
		`<!-- [IF mso]>B<![endif] -->A`,
		`<!--[if !supportLists]-->A<!--[endif]-->`,
		`<![if !mso]>A<![endif]>`,
		`<!--[if mso]><![if gte mso 12]>B<![endif]><![endif]-->A`,
		`<!--[if mso]><noscript><xml><o:PixelsPerInch>96</o:PixelsPerInch></xml></noscript><![endif]-->A`,
		`<?xml version="1.0"?><!DOCTYPE html><html xmlns:v="urn:schemas-microsoft-com:vml"><v:fill src="a.png" />A`,
		`<xml><o:PixelsPerInch>96</o:PixelsPerInch></xml><![CDATA[ B ]]>A`,
		"<style>/* it's a fix */ p > b { margin: 0 }\n<!-- i { margin: 0 } --></style>A",
		`<script type="application/ld+json">{"url": "https://example.com/"} /* B */</script>A`,
		`<title>1 < 2 <!-- B --></title><p title="<!-- B -->">A`,
	} {
		html, text := bodies(t, source, story)
		wantEqual(t, "HTML", html, source)
		wantEqual(t, "text of "+source, text, "A")
	}
}

func TestActionsInAndAroundComments(t *testing.T) {
	const item = `{"title":"Q&A --","url":"https://example.com/a b","bang":"--!","tag":"b onclick=f()","colour":"red"}`
	for source, want := range map[string]string{
		`<!--[if mso]><v:roundrect href="{{ .url }}">{{ .title }}</v:roundrect><![endif]-->`: "" +
			`<!--[if mso]><v:roundrect href="https://example.com/a%20b">Q&amp;A --</v:roundrect><![endif]-->`,
		`<!--[if mso]><style>p{color:{{ .colour }}}</style><![endif]-->`: "" +
			`<!--[if mso]><style>p{color:red}</style><![endif]-->`,
		`<!--[if mso]>{{ .title }}> {{ .bang }}> <td a={{ .bang }}><![endif]-->`: "" +
			`<!--[if mso]>Q&amp;A -&#45;> --&#33;> <td a=--&#33;><![endif]-->`,

		`<!--[if mso]>{{ with .title }}{{ . }}{{ end }}><![endif]-->`: `<!--[if mso]>Q&amp;A -&#45;><![endif]-->`,

		`a<!-- a note, {{ .title }} -->b<!--$--><!-->{{ .colour }}<!-- -->`:            `abred`,
		`<!-- {{ if .absent }} -->a<!-- {{ else }} -->{{ .colour }}<!-- {{ end }} -->`: `red`,

		`1 < 2 <{{ .tag }}> </{{ .colour }}>`: `1 < 2 &lt;b onclick=f()> &lt;/red>`,

		`<<!-- a note -->{{ .tag }}>`: `&lt;b onclick=f()>`,
		`<a href="{{ literal "{{{ pm:unsubscribe }}}" }}">{{ literal "<!-- kept -->" }}</a>`: "" +
			`<a href="{{{ pm:unsubscribe }}}"><!-- kept --></a>`,

		`{{ literal "<a href='" }}{{ .url }}'>`: `<a href='https://example.com/a%20b'>`,
	} {
		html, _ := bodies(t, source, item)
		wantEqual(t, source, html, want)
	}
}

func TestAPartialMayOpenAConditionalCommentThatAnotherCloses(t *testing.T) {
	set := compile(t, config(files{
		"partial.open.html": "<!--[if mso]>", "partial.close.html": "<![endif]-->",
		"body.html": `{{ template "open" }}<td a={{ .User.name }}>{{ template "close" }}`,
	}))
	in := input(story)
	in.User["name"] = "--"
	wantEqual(t, "HTML", mustRender(t, set, in).HTML.String(), `<!--[if mso]><td a=-&#45;><![endif]-->`)
}

func TestMistakesInMarkupNameTheirPlace(t *testing.T) {
	for source, want := range map[string]string{
		"\n\n<!--[if mso]><td class=\"a><![endif]-->{{ .Date }}": "" +
			"body.html:3: this conditional comment ends inside a tag",

		"\n<!--[if mso]><style>p{}<![endif]-->": "body.html:2: this conditional comment ends inside a tag",

		"<!-- one\ntwo -->\n<a href=a\"b>":  `body.html:3: "\"" in unquoted attr`,
		"\n{{ literal \"<a href='\" }}":     "body.html:2: the file ends inside a tag",
		`<a href="{{{ pm:unsubscribe }}}">`: `write it as {{ literal "{{{ tag }}}" }}`,
		`{{ literal .User.name }}`:          "literal",
	} {
		_, err := render.Compile(config(files{"body.html": source}))
		wantFault(t, err, want)
	}
}

func TestAConditionWithOutlooksMarkupInItSharesAShape(t *testing.T) {
	set := compile(t, config(files{"body.html": `{{ range .Items }}{{ .title }}{{ if .flag }}` +
		`<!--[if mso]><table><tr><td><![endif]--><div>new</div><!--[if mso]></td></tr></table><![endif]-->{{ end ` +
		`}}{{ end }}`}))
	one, other := mustRender(t, set, input(withFlag, withoutFlag)), mustRender(t, set, input(withoutFlag, withFlag))
	wantEqual(t, "shared", one.HTML.Shape, other.HTML.Shape)
	wantEqual(t, "text", one.Text.String(), "Q&A\nnew\nB\n")
}

func TestThePreheaderIsLeftOutOfTheTextHoweverItIsHidden(t *testing.T) {
	const preheader = `{{ .summary }}&zwnj;&nbsp;&#847;&#8199;&shy;`
	for _, source := range []string{
		`<div style="max-height:0;overflow:hidden;mso-hide:all">@</div>A`,
		`<div style="max-height: 0px; mso-hide: all">@</div>A`,
		`<span style="DISPLAY : NONE !important; display: block">@</span>A`,
		`<span style="visibility:hidden">@</span>A`,
		`<span style="opacity: 0.0">@</span>A`,
		`<span style="font-size:1px;color:#fff">@</span>A`,
		`<span style="color:transparent">@</span>A`,
		`<div style="position:absolute;left:-9999px"><b>@</b></div>A`,
		`<style>a, .pre { display: none !important }</style><span class="x pre" style="display:block">@</span>A`,
		`<style>body #pre { height: 0; overflow: hidden }</style><body><p id="pre">@</p>A`,
		`<style>.small { display: none } @media (max-width: 480px) { .small { display: block } .wide { display: ` +
			`none } }</style>` +
			`<p class="small">@</p><p class="wide">A</p>`,
		// These are seen.
		`<div>&zwnj;&nbsp;&#847; &#65279;</div><a style="mso-hide:all">A</a>`,
		`<div style="font-size:0px"><div style="font-size:13px">A</div></div>`,
		`<div style="max-height:100px;width:1em;font-size:1rem;overflow:hidden;opacity:0.5">A</div>`,
		`<style>p.x { display: block } .x { display: none }</style><p class="x">A</p>`,
	} {
		_, text := bodies(t, strings.ReplaceAll(source, ">@<", ">"+preheader+"<"), story)
		wantEqual(t, source, text, "A")
	}
}
