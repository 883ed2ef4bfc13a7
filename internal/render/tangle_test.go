package render

import (
	"errors"
	"strings"
	"testing"
)

func TestOnlyContentThatCostsTheSquareOfItsSizeIsTangled(t *testing.T) {
	times := strings.Repeat
	for name, c := range map[string]struct {
		by      *converter
		source  string
		tangled bool
	}{
		"marks with no other half": {markdown, times("*a_ ", 6000), true},
		"links with no end":        {markdown, times("[a](", 6000), true},
		"deep lists":               {markdown, times("- ", 100) + "a", true},
		"short rows":               {markdown, times("|a", 200) + "\n" + times("|-", 200) + times("\na", 200), true},
		"one long reference":       {markdown, "[a]: /" + times("b", 2000) + "\n\n" + times("[a] ", 600), true},
		"a link left open":         {sanitizeHTML, `<p><a href="/` + times("b", 2000) + `">` + times("<p>a", 600), true},
		"a long article":           {markdown, times("Some *words*, `code` and [a link](/a_b).\n\n", 2000), false},
		"a long list":              {markdown, times("- **Fixed** [a fault](/issues/1234)\n", 500), false},
		"a long table":             {markdown, "|a|b|\n|-|-|\n" + times("|1|2|\n", 1000), false},
		"careless HTML":            {sanitizeHTML, "<b>" + times(`<p><a href="/a">a<i>b</i>`, 1000), false},
	} {
		if _, err := c.by.convert(c.source, nil); errors.Is(err, errTangled) != c.tangled {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
