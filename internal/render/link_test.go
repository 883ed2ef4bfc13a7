package render_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"html"
	"strings"
	"testing"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/render"
)

func itemWith(field string, value any) string {
	raw, _ := json.Marshal(map[string]any{field: value})
	return string(raw)
}

func TestAValueThatStartsALink(t *testing.T) {
	const blocked = "#ZgotmplZ"
	for value, want := range map[string]string{
		"tel:+15550100":                 "tel:+15550100",
		"myapp://post/17":               "myapp://post/17",
		" https://example.com/a":        "https://example.com/a",
		"https://example.com/a\r\n":     "https://example.com/a",
		"/uploads/a.png":                "https://example.com/uploads/a.png",
		"//cdn.example.com/a.png":       "https://cdn.example.com/a.png",
		"t/é 100%/2027-01-05T03:00?a#b": "https://example.com/forum/t/%c3%a9%20100%25/2027-01-05T03:00?a#b",
		"www.example.org/a":             "https://www.example.org/a",
		"../a":                          "https://example.com/a",
		"?page=2":                       "https://example.com/forum/?page=2",
		`\\host\share`:                  "https://example.com/forum/%5c%5chost%5cshare",
		"javascript:f()":                blocked,
		" \x01JaVa\tScript:f()":         blocked,
		"vbscript:f()":                  blocked,
		"data:text/html,a":              blocked,
		"file://host/share":             blocked,
		"ms-msdt:/id":                   blocked,
	} {
		body, text := bodies(t, `<a href="{{ .url }}">A</a>`, itemWith("url", value))
		wantEqual(t, value, html.UnescapeString(body), `<a href="`+want+`">A</a>`)
		if want != blocked {
			wantEqual(t, value+" as text", text, "A <"+want+">")
		}
	}
}

func TestWhereALinkStarts(t *testing.T) {
	const item = `{"path":"/a.png","site":"https://example.org","a":"java","b":"script:f()",` +
		`"parts":["java","script:f()"]}`
	const whole = "https://example.com/a.png"
	for source, want := range map[string]string{
		`<img src={{ .path }} srcset="{{ .path }} 1x, {{ .path }} 2x">`: `<img src=` + whole + ` srcset="` + whole +
			` 1x, ` + whole + ` 2x">`,
		`<td background="{{ .path }}" style="background:url({{ .path }})">`: `<td background="` + whole +
			`" style="background:url(` + whole + `)">`,
		`<a href="{{ if .no }}{{ .site }}{{ else }}{{ .path }}{{ end }}">`: `<a href="` + whole + `">`,
		`<a href="{{ .site }}{{ .path }}">`:                                `<a href="https://example.org/a.png">`,
		`<img srcset="https://example.org{{ .path }}">`:                    `<img srcset="https://example.org/a.png">`,
		`<a href="{{ with .no }}{{ . }}{{ end }}">{{ .path }}`:             `<a href="">/a.png`,
	} {
		got, _ := bodies(t, source, item)
		wantEqual(t, source, got, want)
	}
	for _, source := range []string{
		`{{ .a }}{{ .b }}`, "{{ .a }}\n{{ .b }}", `{{ if .a }}{{ .a }}{{ end }}{{ .b }}`,
		`{{ range .parts }}{{ . }}{{ end }}`,
		`{{ template "v" .a }}{{ template "v" .b }}`,
	} {
		set := compile(t,
			config(files{
				"partial.v.html": "{{ . }}", "body.html": `{{ range .Items }}<a href="` + source + `">{{ end }}`,
			}))
		got := strings.ReplaceAll(mustRender(t, set, input(item)).HTML.String(), "\n", "")
		wantEqual(t, source, got, `<a href="java#ZgotmplZ">`)
	}
}

func TestWithQuery(t *testing.T) {
	for url, want := range map[string]string{
		"https://example.com/a":                    "https://example.com/a?s=a%20b%26c",
		"https://example.com/?p=7":                 "https://example.com/?p=7&s=a%20b%26c",
		"https://example.com/t#reply-3":            "https://example.com/t?s=a%20b%26c#reply-3",
		"https://example.com/?z=%7e&s=old&a&s=2#?": "https://example.com/?z=%7e&a&s=a%20b%26c#?",
		" /t?\n":         "https://example.com/t?s=a%20b%26c",
		"tel:555":        "tel:555",
		"javascript:f()": "#ZgotmplZ",
		"":               "",
	} {
		got, _ := bodies(t, `<a href="{{ .url | withQuery "s" "a b&c" }}">`, itemWith("url", url))
		wantEqual(t, url, html.UnescapeString(got), `<a href="`+want+`">`)
	}
}

func TestSignedLinks(t *testing.T) {
	cfg := config(files{"body.html": "a",
		"body.txt": `{{ range .Items }}{{ hmacSHA256 "links" .text }} {{ .text | hmacSHA256 "links" | base64 }}{{ end }}
{{ $claims := dict "sub" .User.id "exp" (.Date.AddDate 0 0 7).Unix | json | base64url }}
{{- $signed := print (base64url "{\"alg\":\"HS256\"}") "." $claims }}
{{- $signed }}.{{ hmacSHA256 "jwt" $signed | base64url }}`})
	cfg.Spec.Message.KeysSecretRef = &v1alpha1.LocalRef{Name: "keys"}
	set, in := compile(t, cfg), input(`{"text":"what do ya want for nothing?"}`)
	wantEqual(t, "keys", strings.Join(set.KeyNames(), " "), "jwt links")

	// An item's signature must not outlive the key that made it.
	for _, in.Keys = range []files{
		{"links": "old", "jwt": "k"}, {"links": "old", "jwt": "k"}, {"links": "old", "jwt": "k"},
	} {
		mustRender(t, set, in)
	}
	in.Keys = files{"links": "Jefe", "jwt": "k"}
	signatures, token, _ := strings.Cut(mustRender(t, set, in).Text.String(), "\n")
	wantEqual(t, "the second case of RFC 4231", signatures,
		"5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843 W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM=")

	parts := strings.Split(token, ".")
	mac := hmac.New(sha256.New, []byte("k"))
	mac.Write([]byte(parts[0] + "." + parts[1]))
	wantEqual(t, "the token's signature", parts[2], base64.RawURLEncoding.EncodeToString(mac.Sum(nil)))
	claims, _ := base64.RawURLEncoding.DecodeString(parts[1])
	wantEqual(t, "claims", string(claims), `{"exp":1800298800,"sub":7}`)
}

func TestASignatureOfNothingMakesNoUnsubscribeLink(t *testing.T) {
	cfg := config(nil)
	cfg.Spec.Message.KeysSecretRef = &v1alpha1.LocalRef{Name: "keys"}
	cfg.Spec.Unsubscribe.Link.URL = `https://example.com/u/{{ hmacSHA256 "links" .User.null | hex }}`
	in := input(story)
	in.Keys = files{"links": "k"}
	_, err := compile(t, cfg).Render(in)
	wantRefusal(t, err, "emptyUnsubscribe")
}

func TestMistakesInLinks(t *testing.T) {
	type spec = v1alpha1.DigestCampaignSpec
	for want, edit := range map[string]func(*spec){
		"takes the key's name first": func(s *spec) { s.Message.Subject = `{{ hmacSHA256 .User.name "a" }}` },
		"set message.keysSecretRef":  func(s *spec) { s.Message.Subject = `{{ hmacSHA256 "links" "a" }}` },
		"message.baseURL is not":     func(s *spec) { s.Message.BaseURL = "https://ann:secret@example.com/" },
		"only the mail can be signed": func(s *spec) {
			s.Recommender.HTTP = &v1alpha1.HTTPRecommender{URL: `http://a/{{ hmacSHA256 "k" "a" }}`}
		},
	} {
		cfg := config(nil)
		edit(&cfg.Spec)
		_, err := render.Compile(cfg)
		wantFault(t, err, want)
	}
}
