package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/render"
	"daybreak.email/daybreak/internal/render/rendertest"
)

// Sharing a request, or an encoding, could give one reader another's content.
func TestDeliveredMailEqualsPlainHTMLTemplate(t *testing.T) {
	// MIME has one kind of line break, so CRLF and LF cannot be told apart after it.
	same := func(a, b string) bool { return lineFeeds(a) == lineFeeds(b) }
	eachProvider(t, func(t *testing.T, s *service) {
		rapid.Check(t, func(t *rapid.T) {
			c := rendertest.Draw(t)
			set, err := render.Compile(c.Config)
			if err != nil {
				t.Fatal(err)
			}
			messages := make([]*mail.Message, len(c.Readers))
			for i, reader := range c.Readers {
				if messages[i], err = set.Render(reader.Input); err != nil {
					t.Fatal(err)
				}
				messages[i].To, messages[i].Ref = reader.Email, fmt.Sprint(i)
			}

			results, err := s.Send(t.Context(), messages)
			mails := s.take(t)
			for i, want := range c.Readers {
				got, delivered := mails[want.Email]
				if !delivered || got.Subject != want.Subject || !same(rendertest.Unguarded(got.HTML), want.HTML) ||
					want.Text != "" && !same(got.Text, want.Text) {
					t.Fatalf("reader %d (%v, %v) got %q\nwant %q, %q, %q", i, results[i], err, got, want.Subject,
						want.HTML, want.Text)
				}
			}
		})
	})
}

func lineFeeds(text string) string {
	for strings.Contains(text, "\r\n") {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	return text
}
