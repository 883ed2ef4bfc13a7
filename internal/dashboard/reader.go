package dashboard

import (
	"net/http"
	"slices"
	"strings"

	"daybreak.email/daybreak/internal/inspect"
)

type readerPage struct {
	Query   string
	Readers []inspect.Explanation
}

func (s *Server) reader(w http.ResponseWriter, r *http.Request) {
	p := readerPage{Query: strings.TrimSpace(r.FormValue("q"))}
	var ways []inspect.Who
	if p.Query != "" {
		ways = append(ways, inspect.Who{ID: p.Query})
	}
	if strings.Contains(p.Query, "@") { // Second, since an id can be an address, and is found sooner.
		ways = append(ways, inspect.Who{Email: p.Query})
	}
	var err error
	for _, who := range ways {
		p.Readers, err = inspect.Explain(r.Context(), s.Campaign, who)
		if p.Readers = slices.DeleteFunc(p.Readers, func(e inspect.Explanation) bool { return !e.Found() }); len(p.Readers) > 0 || err != nil {
			break
		}
	}
	s.show(w, r, "reader", p, err)
}
