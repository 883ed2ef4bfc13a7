package render_test

import (
	"strings"
	"testing"
)

func TestErrorsSayWhatToWriteInstead(t *testing.T) {
	for body, want := range map[string]string{
		`{{ date "YYYY-MM-DD" .Date }}`:                        `such as "2006-01-02"`,
		`{{ .Date | date "%b %d" }}`:                           `such as "Jan 02"`,
		`{{ date "short" .Date }}`:                             `such as "2 January 2006"`,
		`{{ withQuery .Data.url "utm_source" "digest" }}`:      "takes the URL last",
		`{{ .title }}`:                                         "<mj-raw>",
		`<link rel="preload" as="image" href="{{ .image }}"/>`: `loading="lazy"`,
		`{{ 1 }}{{ date &quot;Mon&quot; .Date }}{{ 2 }}`:       "backticks",
		`{{ .Data | default &#x27;x&#x27; }}`:                  "backticks",
		`{{#each items}}{{{ a }}}{{/each}}`:                    "{{ range .Items }}",
		`{{title}}`:                                            "{{ .title }}",
		`{{name}}`:                                             "{{ .User.name }}",
		`{{ range .Items }}{{ .User.name }}{{ end }}`:          "$.User",
	} {
		got := firstError(config(files{"body.html": body}))
		if !strings.Contains(got, want) || strings.Contains(got, "literal") {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}

func TestUsefulArgumentsAreNotRefused(t *testing.T) {
	compile(t, config(files{"body.html": `{{ date "Monday" .Date }}{{ date "PM" .Date }}{{ date "MST" .Date }}
		{{ date "2006年" .Date }}{{ withQuery .Data.key "v" "/a" }}{{ .Data.url | withQuery .Data.key "v" }}`}))
}
