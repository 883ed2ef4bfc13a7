package main

import (
	"context"
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"daybreak.email/daybreak/internal/demo/inbox"
	"daybreak.email/daybreak/internal/demo/sample"
)

// plainLoop is the least that a mailer written the obvious way does for a mail:
// decode the items, execute the template and encode a request, on one core.
func plainLoop(_ context.Context, l *lab, name string) error {
	page, err := template.New("digest").Parse(sample.Template)
	if err != nil {
		return err
	}
	replies := make([][]byte, min(l.readers, 10_000))
	items := new(sample.Recommender)
	for i := range replies {
		replies[i] = itemsJSON(items, i+1)
	}
	var counts inbox.Counts
	began, cpu := time.Now(), ownCPU()
	for i, reply := range replies {
		var decoded struct{ Items []map[string]any }
		if err := json.Unmarshal(reply, &decoded); err != nil {
			return err
		}
		var html strings.Builder
		data := map[string]any{
			"User": map[string]any{"name": "Ada Berg"}, "Items": decoded.Items,
			"UnsubscribeURL": sample.UnsubscribeURL(i + 1),
		}
		if err := page.Execute(&html, data); err != nil {
			return err
		}
		request, err := json.Marshal(struct{ To, HTML string }{sample.Email(i + 1), html.String()})
		if err != nil {
			return err
		}
		counts.Recipients.Add(1)
		counts.Requests.Add(1)
		counts.Bytes.Add(int64(len(request)))
	}
	l.report.add(name, measured(&counts, time.Since(began), ownCPU()-cpu, 0))
	return nil
}

// itemsJSON returns {"items":[…]} for a reader.
func itemsJSON(from *sample.Recommender, reader int) []byte {
	reply := httptest.NewRecorder()
	from.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, fmt.Sprintf("/users/%d/digest", reader), nil))
	return reply.Body.Bytes()
}
