package render_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"daybreak.email/daybreak/internal/render"
)

// printed returns what actions write for a reader in Los Angeles, on Monday 4 January 2027.
func printed(t *testing.T, language, actions string) string {
	t.Helper()
	cfg := config(files{"body.html": "x", "body.txt": actions})
	cfg.Spec.Message.Language = language
	in := input()
	in.Date = time.Date(2027, 1, 4, 20, 0, 0, 0, time.FixedZone("PST", -8*3600))
	return mustRender(t, compile(t, cfg), in).Text.String()
}

func TestDatesNumbersAndPlurals(t *testing.T) {
	for _, tc := range [][3]string{
		{
			"", `{{ date "Mon 15:04 MST" "2027-01-06T03:00:00Z" }}|{{ date "Mon 2" "2027-01-06" }}`,
			"Tue 19:00 PST|Wed 6",
		},
		{"", `{{ date "2 January 2006" 1799150400000 }}|{{ date "2 15" "1799150400" }}`, "5 January 2027|5 04"},
		{"", `{{ date "2 Jan 15:04" "Tue, 05 Jan 2027 12:00:00 +0000" }}`, "5 Jan 04:00"},
		{"", `[{{ date "2006" 0 }}{{ date "2006" "0001-01-01T00:00:00Z" }}{{ date "2006" "0000-00-00" }}]`, "[]"},
		{"", `[{{ date "2006" "infinity" }}{{ date "2006" "" }}]`, "[]"},
		{"fr", `{{ date "Monday 2 January" .Date }}|{{ .Date.Format "Monday" }}`, "lundi 4 janvier|Monday"},
		{"de", `{{ date "Mon, 2. Jan 2006, Month" .Date }}`, "Mo., 4. Jan. 2027, Month"},
		{"ru", `{{ date "2 January" .Date }}|{{ date "January 2006" .Date }}`, "4 января|январь 2027"},
		{"zh-TW", `{{ date "1月2日 Mon" .Date }}`, "1月4日 週一"},

		{"de", `{{ number 1234567.5 }} {{ number 2 "1234.5" }} {{ number 2 7 }}`, "1.234.567,5 1.234,50 7,00"},
		{"", `{{ number 3.41666 }} {{ number 0 2.5 }} {{ number 2 1.005 }} {{ number 0 -0.1 }}`, "3.417 3 1.01 0"},
		{"", `{{ number 12345678901234567 }}{{ number .User.null }}`, "12,345,678,901,234,567"},
		{"hi", `{{ number 1234567 }}`, "12,34,567"},
		{"no", `{{ number 1234.5 }}`, "1\u00a0234,5"},

		{"ru", `{{ range list 1 2 5 11 21 22 1.5 }}{{ plural "1" "f" "m" "o" . }}{{ end }}`, "1fmm1fo"},
		{"pl", `{{ range list 1 2 5 21 22 }}{{ plural "1" "f" "m" . }}{{ end }}`, "1fmmf"},
		{"ar", `{{ range list 0 1 2 3 11 100 }}{{ plural "0" "1" "2" "f" "m" "o" . }}{{ end }}`, "012fmo"},
		{"", `{{ range list 0 1 "1.00" 1.5 21 }}{{ plural "1" "o" . }}{{ end }}`, "o11oo"},
		{"fr", `{{ range list 0 1 2 }}{{ plural "1" "o" . }}{{ end }}`, "11o"},
		{"ja", `{{ range list 0 1 2 }}{{ plural "1" "o" . }}{{ end }}`, "o1o"},
	} {
		wantEqual(t, tc[0]+" "+tc[1], printed(t, tc[0], tc[1]), tc[2])
	}
}

func TestTextsAreOrderedByWhatTheyHold(t *testing.T) {
	for comparison, want := range map[string]string{
		`ge "9.50" "12.00"`: "false", `ge "12.0" "12.00"`: "true", `lt "010" "11"`: "true", `lt "a10" "a9"`: "true",
		`eq "007" "7"`: "false", `eq "1.10" "1.1"`: "false", `has "7" (list "007")`: "false",
		`eq (fromJSON "12345678901234567890123") "12345678901234567890124"`: "false",
		`lt "2027-01-05T10:00:00+09:00" "2027-01-05T02:00:00Z"`:             "true",
		`gt "2027-01-05T02:00:00Z" .Date`:                                   "false", `eq "2027-01-04" .Date`: "true",
	} {
		wantEqual(t, comparison, printed(t, "", "{{ "+comparison+" }}"), want)
	}
}

func TestTextIsCutBetweenWholeCharacters(t *testing.T) {
	for _, c := range []string{"👩\u200d🚒", "🇫🇷", "e\u0301"} {
		for action, want := range map[string]string{
			`trunc 2 "aCC"`: "aC", `trunc -1 "aCC"`: "C", `ellipsis 3 "aCCC"`: "aC…", `ellipsis 3 "aCC"`: "aCC",
			`slice "CCab" 1 3`: "Ca", `printf "%.1s" "CC"`: "C", `first (splitList "" "CC")`: "C",
			`initials "Ca (x) Élise"`: "CÉ", `trimAll "e🇫🇮👩 " " C "`: "C",
		} {
			action = strings.ReplaceAll(action, "C", c)
			wantEqual(t, action, printed(t, "", "{{ "+action+" }}"), strings.ReplaceAll(want, "C", c))
		}
		cfg := config(files{"body.html": "x"})
		cfg.Spec.Message.Subject = strings.Repeat("a", 896) + c + c
		wantEqual(t, "subject", mustRender(t, compile(t, cfg), input()).Subject, strings.Repeat("a", 896)+"…")
	}
	wantEqual(t, "case", printed(t, "", `{{ capitalize "ılık" }} {{ uncapitalize "İyi" }}`), "Ilık iyi")
}

func TestEachFileHasItsOwnLanguage(t *testing.T) {
	templates := files{"partial.tag.html": "{{ language }}", "subject.pt_br.txt": "{{ language }}"}
	for _, variant := range []string{"", ".fr", ".fr-trial", ".pt_br", ".pro", ".cat", ".no-ads"} {
		templates["body"+variant+".html"] = `{{ template "tag" }}`
	}
	cfg := config(templates)
	cfg.Spec.Message.VariantColumn, cfg.Spec.Message.Language, cfg.Spec.Message.Subject = "kind", "de", "{{ language }}"
	set := compile(t, cfg)
	for _, tc := range [][2]any{
		{"xx", "de de"}, {"fr-CA", "fr de"}, {"fr-trial", "fr de"}, {"pt-BR", "pt-BR pt-BR"},
		{"pro", "de de"}, {"cat", "de de"}, {"no-ads", "de de"}, {json.RawMessage(`"fr"`), "fr de"},
	} {
		in := input()
		in.User["kind"] = tc[0]
		msg := mustRender(t, set, in)
		wantEqual(t, "the body's language and the subject's", msg.HTML.String()+" "+msg.Subject, tc[1].(string))
	}
	cfg.Spec.Message.Language = "german"
	_, err := render.Compile(cfg)
	wantFault(t, err, `message.language: "german" is not a language`)
}

func TestAMisspeltMethodIsNamedBeforeAnyMail(t *testing.T) {
	for _, action := range []string{
		`.Date.Fromat`, `.Date.Fromat "2006"`, `($.Date.AddDate 0 0 1).Fromat`, `.User.joined.Fromat "2006"`,
		`with .Date }}{{ .Fromat }}{{ end`,
	} {
		_, err := render.Compile(config(files{"body.html": "{{ " + action + " }}"}))
		wantFault(t, err, ".Fromat")
	}
}

func BenchmarkDate(b *testing.B) {
	for name, at := range map[string]string{"iso": "2027-01-06T03:00:00Z", "feed": "Wed, 06 Jan 2027 03:00:00 +0000"} {
		b.Run(name, func(b *testing.B) {
			cfg := config(files{"body.html": `{{ date "Monday 2 January 15:04" .User.at }}`})
			cfg.Spec.Message.Language = "fr"
			set, in := compile(b, cfg), input()
			in.User["at"] = at
			for b.Loop() {
				in.Spare, _ = set.Render(in)
			}
		})
	}
}
