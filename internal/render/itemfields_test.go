package render_test

import (
	"strings"
	"testing"
)

func TestItemFields(t *testing.T) {
	const whole = "whole"
	for body, want := range map[string]string{
		`{{ range .Items }}{{ .a.b }}{{ if .c }}{{ $.User.name }}{{ end }}{{ end }}{{ len .Items }}`:  "a c",
		`{{ range $i, $p := slice .Items 1 }}{{ $i }}{{ index $p "a" "b" }}{{ end }}`:                 "a",
		`{{ (index .Items 0).a }}{{ with last .Items }}{{ .b }}{{ end }}{{ index $ "Items" 0 "c" }}`:  "a b c",
		`{{ range chunk 2 .Items }}{{ range . }}{{ .a }}{{ end }}{{ end }}`:                           "a",
		`{{ $last := 0 }}{{ range .Items }}{{ with $last }}{{ .a }}{{ end }}{{ $last = . }}{{ end }}`: "a",
		`{{ define "p" }}{{ .n }}{{ .post.a }}{{ end }}` +
			`{{ range .Items }}{{ template "p" dict "post" . "n" 1 }}{{ end }}`: "a",
		`{{ range .Items }}{{ range .a }}{{ json . }}{{ end }}{{ end }}`: "a",

		`{{ json .Items }}`:                                                     whole,
		`{{ json $ }}`:                                                          whole,
		`{{ first .Items }}`:                                                    whole,
		`{{ first .Items | nameOf }}`:                                           whole,
		`{{ len (first .Items) }}`:                                              whole,
		`{{ index .Items 0 .User.name }}`:                                       whole,
		`{{ "a" | index (first .Items) }}`:                                      whole,
		`{{ dict "a" .Items | json }}`:                                          whole,
		`{{ (dict .User.name .Items).Ann }}`:                                    whole,
		`{{ range .Items }}{{ range . }}{{ . }}{{ end }}{{ end }}`:              whole,
		`{{ range .Items }}{{ or .a . }}{{ end }}`:                              whole,
		`{{ range list (first .Items) }}{{ .a }}{{ end }}`:                      whole,
		`{{ $last := 0 }}{{ range .Items }}{{ $last }}{{ $last = . }}{{ end }}`: whole,
		`{{ define "p" }}{{ json $ }}{{ end }}{{ range .Items }}{{ template "p" . }}{{ end }}`: whole,
	} {
		names, all := compile(t, config(files{"body.html": body})).ItemFields()
		got := strings.Join(names, " ")
		if all {
			got = whole
		}
		wantEqual(t, body, got, want)
	}
}

func TestItemFieldsCoverTheSubjectAndTheBuiltInDesign(t *testing.T) {
	cfg := config(nil)
	cfg.Spec.Message.Subject = "{{ (first .Items).headline }}"
	names, whole := compile(t, cfg).ItemFields()
	wantEqual(t, "whole", whole, false)
	wantEqual(t, "names", strings.Join(names, " "), "author headline image minutes summary title topic url")
}
