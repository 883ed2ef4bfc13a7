package render_test

import (
	"strings"
	"testing"
)

func TestAHiddenElementEndsWhereABrowserEndsIt(t *testing.T) {
	for source, want := range map[string]string{
		`<p hidden>no<p>a</p><p>b`:                                        "a b",
		`<p hidden><b>no<div>a</div>`:                                     "a",
		`<ul><li hidden>no<ul><li>no</ul><li>a<li hidden>no</ul>b`:        "a b",
		`<dl><dt hidden>no<dd>a</dl>`:                                     "a",
		`<table><tr><td hidden>no<td>a<tr hidden><td>no<tr><td>b</table>`: "a b",
		`<table><tr><td hidden><table><tr><td>no</table><td>a</table>`:    "a",
		`<p>a <span style="display:none">no</p><p>b</p>`:                  "a b",
		`<div hidden><div>no</div></span>no<p>no</div>a`:                  "a",
		`<span hidden><span>no</span>no</span>a`:                          "a",
	} {
		got, _ := bodies(t, `{{ stripHTML .v }}`, itemWith("v", source))
		wantEqual(t, source, got, want)
		_, text := bodies(t, source+"{{ .v }}", itemWith("v", ""))
		words := strings.Fields(strings.ReplaceAll(text, "-", ""))
		wantEqual(t, "the text part of "+source, strings.Join(words, " "), want)
	}
}

func TestStylesThatHideNothingOnADesktopLeaveTheWords(t *testing.T) {
	for _, styles := range []string{
		`<style>p:empty { display: none }</style>`,
		`<style>p:not(:first-child) { display: none }</style>`,
		`<style media="print">p { display: none }</style>`,
		`<style media="only screen and (max-width: 480px)">p { display: none }</style>`,
		`<style>p { color: transparent; background: red; -webkit-background-clip: text }</style>`,
	} {
		_, text := bodies(t, styles+"<div><p>{{ .v }}</p></div>", itemWith("v", "words"))
		wantEqual(t, styles, text, "words")
	}
}
