package render_test

import (
	"encoding/json"
	"html/template"
	"io"
	"strconv"
	"strings"
	"testing"

	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/internal/render"
)

func workload(readers int, itemIDs func(n int) []int) []render.Input {
	inputs := make([]render.Input, readers)
	catalogue := map[int]string{}
	for n := range inputs {
		var items []string
		for _, id := range itemIDs(n + 1) {
			if catalogue[id] == "" {
				raw, _ := json.Marshal(sample.ItemByID(id))
				catalogue[id] = string(raw)
			}
			items = append(items, catalogue[id])
		}
		inputs[n] = input(items...)
		inputs[n].User["token"] = strconv.Itoa(n)
	}
	return inputs
}

func BenchmarkRender(b *testing.B) {
	shared := workload(20_000, sample.ItemIDs)
	for _, bench := range []struct {
		name, body string
		inputs     []render.Input
	}{
		{"shared", sample.Template, shared},
		{"unshared", sample.Template, workload(20_000, sample.UnsharedItemIDs)},
		{"perReader", strings.ReplaceAll(sample.Template, "{{ .url }}", "{{ .url }}?u={{ $.User.id }}"), shared},
		{
			"newShapes", strings.ReplaceAll(sample.Template, "{{ .topic }}", "{{ range mod .id 4 }}*{{ end }}"),
			shared[:2000],
		},
		{"default", render.DefaultHTML, shared},
	} {
		b.Run(bench.name, func(b *testing.B) {
			cfg := config(files{"body.html": bench.body})
			cfg.Spec.Message.Subject = "{{ (index .Items 0).title }}"
			set := compile(b, cfg)
			for i := range 2 * len(bench.inputs) {
				mustRender(b, set, bench.inputs[i%len(bench.inputs)])
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if _, err := set.Render(bench.inputs[i%len(bench.inputs)]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkPlainTemplate(b *testing.B) {
	body := template.Must(template.New("").Parse(sample.Template))
	in := workload(1, sample.ItemIDs)[0]
	raw := []byte("[" + strings.Join(in.Items, ",") + "]")
	b.ReportAllocs()
	for b.Loop() {
		var items []any
		if err := json.Unmarshal(raw, &items); err != nil {
			b.Fatal(err)
		}
		if err := body.Execute(io.Discard, map[string]any{"User": in.User, "Items": items}); err != nil {
			b.Fatal(err)
		}
	}
}
