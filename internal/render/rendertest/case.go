// Package rendertest owns random campaigns for property tests, and what plain
// html/template makes of them. Whatever shares work between readers, in the
// renderer or in a provider, is tested against it.
package rendertest

import (
	"encoding/json"
	"fmt"
	htmltemplate "html/template"
	"strings"
	"text/template"
	"time"

	"pgregory.net/rapid"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/campaign"
	"daybreak.email/daybreak/internal/render"
)

// Case is a campaign and some readers who share items.
type Case struct {
	// Config has its message, unsubscribe link and templates set. Delivery is the caller's to fill in.
	Config  *campaign.Config
	Readers []Reader
}

// Reader is one input, and the mail that it must become.
type Reader struct {
	Email         string
	Input         render.Input
	Subject, HTML string
	// Text is set if the case has a body.txt.
	Text string
}

// Draw returns a random case.
func Draw(t *rapid.T) Case {
	cfg := &campaign.Config{Namespace: "test", Name: "random", Templates: drawTemplates(t)}
	cfg.Spec.Message = v1alpha1.Message{
		From:     v1alpha1.Address{Email: "digest@example.com"},
		Subject:  "{{ $id := (index .Items 0).id }}" + pick(t, subjects...), // A digest must find something in its items.
		Template: &v1alpha1.Template{ConfigMapRef: v1alpha1.LocalRef{Name: "random"}},
	}
	cfg.Spec.Unsubscribe.Link = &v1alpha1.UnsubscribeLink{URL: "https://example.com/u/{{ .User.id }}?a=1&b=2"}

	catalogue := rapid.SliceOfN(rapid.Custom(drawItem), 1, 5).Draw(t, "catalogue")
	c := Case{Config: cfg}
	for id := range rapid.IntRange(3, 8).Draw(t, "readers") {
		email := fmt.Sprintf("reader%d@example.com", id)
		reader := Reader{Email: email, Input: render.Input{
			User:  map[string]any{"id": int64(id), "email": email, "name": drawText(t), "nick": pick[any](t, nil, "", "nick"+email)},
			Items: rapid.SliceOfN(rapid.SampledFrom(catalogue), 1, 4).Draw(t, "items"),
			Data:  fmt.Sprintf(`{"note":"note %d","more":[%s]}`, id, pick(t, catalogue...)),
			Date:  time.Date(2027, 1, 12+id%2, 8, 0, 0, 0, time.UTC),
		}}
		if err := reader.renderPlainly(cfg); err != nil {
			t.Fatalf("the standard library refuses the generated templates: %v\n%v", err, cfg.Templates)
		}
		if len(reader.HTML) > 50_000 {
			t.Skip("so large that items might be dropped")
		}
		c.Readers = append(c.Readers, reader)
	}
	return c
}

var funcs = map[string]any{"upper": strings.ToUpper, "add": func(a, b int) int { return a + b }}

// renderPlainly uses nothing but the standard library.
func (r *Reader) renderPlainly(cfg *campaign.Config) error {
	data := map[string]any{
		"User":           r.Input.User,
		"Items":          decode("[" + strings.Join(r.Input.Items, ",") + "]"),
		"Data":           decode(r.Input.Data),
		"Date":           r.Input.Date,
		"UnsubscribeURL": fmt.Sprintf("https://example.com/u/%d?a=1&b=2", r.Input.User["id"]),
	}
	body := htmltemplate.New("body.html").Funcs(funcs)
	for key, source := range cfg.Templates {
		var err error
		if name, ok := strings.CutPrefix(key, "partial."); ok {
			_, err = body.New(strings.TrimSuffix(name, ".html")).Parse(strings.TrimSuffix(source, "\n"))
		} else if key == "body.html" {
			_, err = body.Parse(source)
		}
		if err != nil {
			return err
		}
	}
	var html, subject, text strings.Builder
	if err := body.Execute(&html, data); err != nil {
		return err
	}
	for out, source := range map[*strings.Builder]string{&subject: cfg.Spec.Message.Subject, &text: cfg.Templates["body.txt"]} {
		if err := template.Must(template.New("").Funcs(funcs).Parse(source)).Execute(out, data); err != nil {
			return err
		}
	}
	lines := strings.FieldsFunc(subject.String(), func(r rune) bool { return r == '\r' || r == '\n' })
	r.HTML, r.Text, r.Subject = html.String(), text.String(), strings.Join(lines, " ")
	return nil
}

// decode keeps numbers as they are written, in a type that gt can compare.
func decode(raw string) any {
	decoder := json.NewDecoder(strings.NewReader(raw))
	decoder.UseNumber()
	var v any
	_ = decoder.Decode(&v) // The generator wrote it.
	return withInts(v)
}

func withInts(v any) any {
	switch v := v.(type) {
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return int(n)
		}
	case []any:
		for i := range v {
			v[i] = withInts(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = withInts(v[key])
		}
	}
	return v
}

func drawItem(t *rapid.T) string {
	item := map[string]any{
		"id":      pick(t, 1, 2, 12345678901234567),
		"title":   drawText(t),
		"url":     pick(t, "https://example.com/", "HTTP://example.com/?q=", "/", "javascript:", "mailto:", "") + drawText(t),
		"minutes": pick(t, 0, 3, 8, 1000000),
		"score":   pick[json.Number](t, "0.50", "1e3", "123456789012345678901234567890"),
		"tags":    rapid.SliceOfN(rapid.Custom(drawText), 0, 3).Draw(t, "tags"),
		"author":  map[string]any{"name": drawText(t), "link": drawText(t)},
	}
	if summary := pick(t, "absent", "null", "text"); summary != "absent" {
		item["summary"] = map[string]any{"text": drawText(t)}[summary]
	}
	raw, _ := json.Marshal(item) // These types always marshal.
	return string(raw)
}

// drawText favours what means something to HTML, a URL, a script, a template or a provider.
func drawText(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{
		"a", "Ann", "red", " ", "Q&A: <b>it's</b> here", `"`, "&amp;", "+", "=", `\`, "/", "?x=1&y=2", "#", "%41", "%4", "%",
		"\n", "\r\n", "é", "日本", "مرحبا", "🌅", "</script>", "-->", "{{ .User.email }}", "-name-", "%1%", "{{1}}", "[%0%]", "$1", "`",
	}), 0, 3).Draw(t, "text"), "")
}

func pick[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "choice") }
