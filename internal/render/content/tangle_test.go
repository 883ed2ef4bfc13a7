package content

import (
	"errors"
	"strings"
	"testing"
)

func TestOnlyContentThatCostsTheSquareOfItsSizeIsTangled(t *testing.T) {
	times := strings.Repeat
	for name, c := range map[string]struct {
		by      *Converter
		source  string
		tangled bool
	}{
		"marks with no other half": {Markdown, times("*a_ ", 6000), true},
		"links with no end":        {Markdown, times("[a](", 6000), true},
		"deep lists":               {Markdown, times("- ", 100) + "a", true},
		"short rows":               {Markdown, times("|a", 200) + "\n" + times("|-", 200) + times("\na", 200), true},
		"one long reference":       {Markdown, "[a]: /" + times("b", 2000) + "\n\n" + times("[a] ", 600), true},
		"a link left open": {
			SanitizeHTML, `<p><a href="/` + times("b", 2000) + `">` + times("<p>a", 600), true,
		},
		"a long article": {Markdown, times("Some *words*, `code` and [a link](/a_b).\n\n", 2000), false},
		"a long list":    {Markdown, times("- **Fixed** [a fault](/issues/1234)\n", 500), false},
		"a long table":   {Markdown, "|a|b|\n|-|-|\n" + times("|1|2|\n", 1000), false},
		"careless HTML":  {SanitizeHTML, "<b>" + times(`<p><a href="/a">a<i>b</i>`, 1000), false},
	} {
		if _, err := c.by.convert(c.source, nil); errors.Is(err, errTangled) != c.tangled {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
