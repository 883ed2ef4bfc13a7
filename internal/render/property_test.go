package render_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/render"
	"daybreak.email/daybreak/internal/render/rendertest"
)

func TestMain(m *testing.M) {
	// These are defaults: the command line is parsed after them.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "400", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestEqualsPlainTemplates(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := rendertest.Draw(t)
		set, err := render.Compile(c.Config)
		if err != nil {
			t.Fatalf("%v\n%q", err, c.Config.Templates)
		}
		// An item is cached when it is seen twice, so the third round is all hits.
		spare := new(mail.Message)
		for _, reader := range slices.Repeat(c.Readers, 3) {
			in := reader.Input
			in.Spare = spare
			if !set.UsesData() {
				in.Data = ""
			}
			msg, err := set.Render(in)
			if err != nil {
				t.Fatalf("%v\n%q", err, c.Config.Templates)
			}
			if got := rendertest.Unguarded(msg.HTML.String()); got != reader.HTML {
				t.Fatalf("templates %q\n got %q\nwant %q", c.Config.Templates, got, reader.HTML)
			}
			if msg.Subject != reader.Subject {
				t.Fatalf("subject %q, want %q", msg.Subject, reader.Subject)
			}
			text := msg.Text.String()
			if reader.Text != "" && text != reader.Text {
				t.Fatalf("text %q, want %q", text, reader.Text)
			}
			if len(msg.Text.Shape.Static) != len(msg.Text.Values)+1 || strings.Contains(text, "\ufdd0") {
				t.Fatalf("malformed text part %q", text)
			}
			for _, other := range c.Readers {
				if other.Email != reader.Email && strings.Contains(text, other.Email) {
					t.Fatalf("the text for %s names %s", reader.Email, other.Email)
				}
			}
		}
	})
}
