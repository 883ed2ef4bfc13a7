package render_test

import (
	"strings"
	"testing"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/render"
)

// firstError returns what stops a campaign, or else its first reader.
func firstError(cfg *campaign.Config) string {
	set, err := render.Compile(cfg)
	if err == nil {
		err = set.CheckColumns([]string{"id", "name", "token"})
	}
	if err == nil {
		_, err = set.Render(input(`{"title": "Theirs"}`))
	}
	if err == nil {
		return ""
	}
	return err.Error()
}

func TestErrorsNameTheFileAndQuoteTheLine(t *testing.T) {
	file := campaign.WholeFile("d/mail.html")
	block := campaign.Source{File: "d/all.yaml", Line: 40, Verbatim: true}
	quoted := campaign.Source{File: "d/all.yaml", Line: 40}
	filler := strings.Repeat("<p>é</p>", 500)
	for _, c := range []struct {
		source     campaign.Source
		body, want string
	}{
		{file, "\ufeff<p>\r\n  {{ nope }}\r\n</p>", "d/mail.html:2: `{{ nope }}`: function"},
		{file, "<p>\n{{ end }}\n</p>", "d/mail.html:2: `{{ end }}`: unexpected"},
		{file, "<p>\n{{ .Data\n\n", "d/mail.html:2: `{{ .Data`: unclosed action"},
		{file, "{{ if 1 }}{{ end }}\n{{- range .Items }}\n</p>\n",
			"d/mail.html:2: `{{- range .Items }}`: unexpected EOF: this range"},
		{file, "\n{{ .Date.Fromat `Mon` }}", "d/mail.html:2: `{{ .Date.Fromat `Mon` }}`: "},
		{file, "\n\n{{ .User.nam }}", "d/mail.html:3: `{{ .User.nam }}` names the column"},
		{file, "\n{{ add .User.name 1 }}", "d/mail.html:2: `{{ add .User.name 1 }}`: "},
		{file, "<p>me@example.com {{ nope }}</p>", "d/mail.html:1: `<p>[address] {{ nope }}</p>`"},
		{file, filler + "{{ nope }}" + filler, "</p>{{ nope }}<p>"},
		{file, "{{\u00a0.Data }}", "no-break space"},
		{file, strings.Repeat("<!--[if mso]><td><![endif]-->", 200) + "{{ nope }}" + filler, "-->{{ nope }}<p>"},
		{file, "<!-- a\nb -->\n<!--[if mso]>\n{{ nope }}<![endif]-->", "d/mail.html:4: `{{ nope }}<![endif]-->`"},
		{file, filler + "{{ 1 }}{{ if }}{{ 2 }}" + filler, "{{ if }}{{ 2 }}<p>"},
		{file, filler + "{{ range .Items }}" + filler, "</p>{{ range .Items }}<p>"},
		{file, "\xff", "d/mail.html is not UTF-8"},
		{block, "<p>\n{{ nope }}", "d/all.yaml:41: `{{ nope }}`: "},
		{quoted, "{{ nope }}", "d/all.yaml:40: `{{ nope }}`: "},
		{quoted, "<p>\n{{ nope }}", "d/all.yaml:40, body.html:2: `{{ nope }}`: "},
		{campaign.Source{File: "all.json"}, "{{ nope }}", "all.json, body.html:1: `{{ nope }}`: "},
	} {
		cfg := config(files{"body.html": c.body})
		c.source.Text = c.body
		cfg.Sources = campaign.Sources{"body.html": c.source}
		if got := firstError(cfg); !strings.Contains(got, c.want) || strings.Contains(got, "Ann") || len(got) > 500 {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestATokenInARequestIsNotQuoted(t *testing.T) {
	const url = "http://127.0.0.1/{{ nope .User.id }}?key=hunter2"
	cfg := config(nil)
	cfg.Spec.Recommender.HTTP = &v1alpha1.HTTPRecommender{URL: url}
	cfg.Sources = campaign.Sources{"recommender.http.url": {File: "c.yaml", Line: 9, Text: url}}
	_, err := render.Compile(cfg)
	wantFault(t, err, "c.yaml:9, recommender.http.url: `{{ nope .User.id }}`: ")
}
