package sample

import (
	"encoding/json"
	"fmt"
	"html"
	"strings"
	"time"
)

var firstPublished = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

// appendHTMLItem writes an item as a forum stores one: its summary is markup, some of which a sanitiser must remove.
// The first paragraph has the words of the plain summary.
func appendHTMLItem(b []byte, id, paragraphs int) []byte {
	item := ItemByID(id)
	first, rest, _ := strings.Cut(html.EscapeString(item.Summary), " ")
	item.Summary = `<p class="lead"><strong>` + first + "</strong> " + rest + "</p>\n"
	for n := 1; n < paragraphs; n++ {
		phrase := func(list []string) string { return html.EscapeString(pick(id, fmt.Sprint("paragraph", n), list)) }
		switch n % 3 {
		case 0:
			item.Summary += `<p class="lead" dir="auto"><strong>` + phrase(leads) + "</strong></p>\n"
		case 1:
			item.Summary += fmt.Sprintf(`<p>%s <a href="https://example.com/t/%d" data-preview="1">%s</a>&hellip;</p>`+
				"\n",
				phrase(middles), id, phrase(subjects))
		case 2:
			item.Summary += `<blockquote><p><span class="quote"><em>` + phrase(endings) +
				"</em></span></p></blockquote>\n"
		}
	}
	published := firstPublished.Add(time.Duration(draw(id, "published", 7*24*60)) * time.Minute)
	data, _ := json.Marshal(struct { // Strings, numbers and such a time always marshal.
		Published time.Time `json:"published"`
		Item
	}{published, item})
	return append(b, data...)
}
