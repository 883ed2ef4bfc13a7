package render_test

import (
	"fmt"
	"strings"
	"testing"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/render"
)

func TestMistakesNameTheirPlace(t *testing.T) {
	body := func(source string) files { return files{"body.html": source} }
	chain := files{"body.html": `{{ template "0" }}`}
	for i := range 60 {
		chain[fmt.Sprintf("partial.%d.html", i)] = fmt.Sprintf(`{{ template "%d" }}`, i+1)
	}
	for _, tc := range []struct {
		files files
		want  string
	}{
		{body("a\r\nb\r\n{{ if }}"), "body.html:3: missing value for if"},
		{body("\n{{ now }}"), `body.html:2: function "now" not defined`},
		{body(`{{ env "HOME" }}`), `function "env" not defined`},
		{body(`{{ repeat 9 "a" }}`), `function "repeat" not defined`},
		{body(`{{ "a" | _html_template_urlfilter | upper }}`), "html/template's own"},
		{body("\n{{ trunc .User.name }}"), "body.html:2: trunc cannot take 1 arguments"},
		{body("\n{{ .User.name upper }}"), "body.html:2: upper cannot take 0"},
		{body("\n{{ .User.name 1 }}"), "body.html:2: only a function takes arguments"},
		{body("\n{{ .user.name }}"), "body.html:2: there is no .user here: use .User"},
		{body("{{ and 0 ($a := 1) }}{{ $a }}"), "cannot be set inside parentheses"},
		{body("\n\n{{ if .Items }}<a href=\"{{ end }}"), "body.html:3: the branches"},
		{body("\n{{ .Date }}\n{{ .Date }}<a href=\"x"), "body.html:3: the file ends inside a tag"},
		{body("\n<p>\n<a href=a\"b>"), `body.html:3: "\"" in unquoted attr`},
		{body("\n{{ template \"x\" }}"), `body.html:2: no such template "x"`},
		{
			files{"body.html": "a", "body.txt": "\n{{ template \"x\" }}", "partial.x.html": "a"},
			`body.txt:2: no such template "x"`,
		},
		{
			files{"body.html": `<p title="{{ template "x" }}">`, "partial.x.html": "\n{{ shuffle . }}"},
			"partial.x.html:2: function",
		},
		{files{"body.html": "a", "partial.x.html": "\n{{ end }}"}, "partial.x.html:2"},
		{
			files{"body.html": "a", "partial.x.html": "a", "partial.y.html": `{{ define "x" }}b{{ end }}`},
			`both define "x"`,
		},
		{body(`<script>{{ template "" }}</script>`), `no such template ""`},
		{
			body("{{ define \"a\" }}`${ {{ template \"a\" }} }`{{ end }}<script>{{ template \"a\" }}</script>"),
			"a partial that calls itself",
		},
		{body(`{{ define "a" }}{{ break }}{{ end }}{{ range .Items }}{{ template "a" }}{{ end }}`), "body.html:1"},
		{files{"body.htm": "a"}, `the key "body.htm" is not a template's name`},
		{files{"body.txt": "a"}, "no key body.html"},
		{files{}, "no key body.html"},
		{body("\ufeff\r\n"), "body.html is empty"},
		{body("caf\xe9"), "body.html is not UTF-8"},
		{files{"body.html": "a", "subject.txt": "a"}, "put the default subject in message.subject"},
		{files{"body.html": "a", "body.de.html": "a"}, "set message.variantColumn"},
		{body(strings.Repeat("a", 256<<10+1)), "the limit is 262144"},
		{body(strings.Repeat("{{ if 1 }}", 101) + strings.Repeat("{{ end }}", 101)), "nested more than 100 deep"},
		{body(strings.Repeat("{{ range . }}", 40) + strings.Repeat("{{ end }}", 40)), "too complex"},
		{body(strings.Repeat("< ", 100_000)), "too complex"},
		{chain, "too complex"},
	} {
		_, err := render.Compile(config(tc.files))
		wantFault(t, err, tc.want)
	}
}

func TestManifestFieldsAreChecked(t *testing.T) {
	type spec = v1alpha1.DigestCampaignSpec
	for want, edit := range map[string]func(*spec){
		"message.subject:1":        func(s *spec) { s.Message.Subject = "{{ .User.name" },
		"unsubscribe.link.url:1":   func(s *spec) { s.Unsubscribe.Link.URL = "https://a/{{ nope }}" },
		"must start with https://": func(s *spec) { s.Unsubscribe.Link.URL = "example.com/{{ .User.id }}" },
		"recommender.http.url:1": func(s *spec) {
			s.Recommender.HTTP = &v1alpha1.HTTPRecommender{URL: "http://a/{{ .id }}"}
		},
		"recommender.http.body:2": func(s *spec) {
			s.Recommender.HTTP = &v1alpha1.HTTPRecommender{Body: "\n{{ end }}"}
		},
		"message.headers.X-A:1":       func(s *spec) { s.Message.Headers = files{"X-A": "{{"} },
		"BCC is reserved":             func(s *spec) { s.Message.Headers = files{"BCC": "a"} },
		"content-type is reserved":    func(s *spec) { s.Message.Headers = files{"content-type": "a"} },
		"List-Unsubscribe is reserve": func(s *spec) { s.Message.Headers = files{"List-Unsubscribe": "a"} },
		"is not a header's name":      func(s *spec) { s.Message.Headers = files{"X-A: b\r\nBcc": "a"} },
		"given twice":                 func(s *spec) { s.Message.Headers = files{"X-A": "a", "x-a": "b"} },
	} {
		cfg := config(nil)
		edit(&cfg.Spec)
		_, err := render.Compile(cfg)
		wantFault(t, err, want)
	}
}

func TestCheckColumns(t *testing.T) {
	for _, source := range []string{
		`{{ .User.city }}`,
		`{{ range .Items }}{{ if $.User.city }}{{ end }}{{ end }}`,
		`{{ with .User }}{{ .city }}{{ end }}`,
		`{{ $u := .User }}{{ upper $u.city }}`,
		`{{ index .User "city" }}`,
		`{{ (.User).city }}`,
		`{{ define "a" }}{{ .city }}{{ end }}{{ template "a" (index .Items 0) }}{{ template "a" .User }}`,
	} {
		set := compile(t, config(files{"body.html": "\n" + source}))
		wantFault(t, set.CheckColumns([]string{"token"}), `body.html:2 names the column "city"`)
		wantEqual(t, source, set.CheckColumns([]string{"token", "city"}), nil)
	}

	cfg := config(files{"body.html": `{{ range .Items }}{{ .User.login }}{{ end }}`})
	cfg.Spec.Message.VariantColumn = "locale"
	cfg.Spec.Recommender.HTTP = &v1alpha1.HTTPRecommender{URL: "http://a/{{ .User.plan }}"}
	set := compile(t, cfg)
	wantFault(t, set.CheckColumns([]string{"token", "plan"}), "message.variantColumn")
	wantFault(t, set.CheckColumns([]string{"token", "locale"}), "recommender.http.url")
	wantFault(t, set.CheckColumns([]string{"plan", "locale"}), "unsubscribe.link.url")
	wantEqual(t, "an item's own User field", set.CheckColumns([]string{"token", "plan", "locale"}), nil)
}

func TestUsesData(t *testing.T) {
	for source, want := range map[string]bool{
		render.DefaultHTML:             false,
		`{{ .Data.a }}`:                true,
		`{{ index . "Data" }}`:         true,
		`{{ json $ }}`:                 true,
		`{{ (dict "r" $).r.Data.a }}`:  true,
		`{{ (dict "r" $).r.User.id }}`: false,
	} {
		wantEqual(t, source, compile(t, config(files{"body.html": source})).UsesData(), want)
	}
}

func TestVariants(t *testing.T) {
	cfg := config(files{
		"body.html": "en", "body.txt": "en text",
		"body.pt.html": "pt", "subject.pt.txt": "Resumo\n",
		"body.pt_BR.txt":    "br text",
		"subject.de-CH.txt": "Grüezi",
	})
	cfg.Spec.Message.VariantColumn = "locale"
	set := compile(t, cfg)
	for locale, want := range map[any]string{
		nil: "Your digest|en|en text", "fr": "Your digest|en|en text", "de": "Your digest|en|en text",
		int64(3): "Your digest|en|en text",
		"pt":     "Resumo|pt|pt\n", "PT-pt": "Resumo|pt|pt\n", "pt-BR": "Resumo|pt|br text",
		" pt_br ":    "Resumo|pt|br text",
		"de-CH-1996": "Grüezi|en|en text",
	} {
		in := input(item)
		in.User["locale"] = locale
		msg := mustRender(t, set, in)
		wantEqual(t, fmt.Sprint(locale), msg.Subject+"|"+msg.HTML.String()+"|"+msg.Text.String(), want)
	}
	cfg.Templates["body.PT.html"] = "again"
	_, err := render.Compile(cfg)
	wantFault(t, err, "body.PT.html and body.pt.html are the same variant")
}

func TestPartialsAsPeopleSaveThem(t *testing.T) {
	templates := files{
		"partial.layout.html": "<h1>{{ block \"title\" . }}Digest{{ end }}</h1>\n{{ template \"name\" .User }}\n",
		"partial.name.html":   "<b>{{ .name }}</b>\n",
		"partial.name.txt":    "*{{ .name }}*\n",
		"body.html":           "{{ define \"title\" }}Today{{ end }}{{ template \"layout\" . }}\n",
		"body.txt":            "Hi {{ template \"name\" .User }},\nbye\n",
	}
	for _, save := range []func(string) string{
		strings.Clone,
		func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
	} {
		cfg := config(files{})
		cfg.Spec.Message.Subject = `For {{ template "name" .User }}!`
		for key, source := range templates {
			cfg.Templates[key] = save(source)
		}
		msg := mustRender(t, compile(t, cfg), input(item))
		wantEqual(t, "HTML", msg.HTML.String(), "<h1>Today</h1>\n<b>Ann</b>\n")
		wantEqual(t, "text", msg.Text.String(), "Hi *Ann*,\nbye\n")
		wantEqual(t, "subject", msg.Subject, "For *Ann*!")
	}
}

// html/template gives such a value no escaper.
func TestAValueAfterABreakIsNoMistake(t *testing.T) {
	set := compile(t, config(files{"body.html": `{{ range .Items }}{{ .title }}{{ break }}{{ .title }}{{ end }}`}))
	wantEqual(t, "body", mustRender(t, set, input(`{"title":"<A>"}`)).HTML.String(), "&lt;A&gt;")
}
