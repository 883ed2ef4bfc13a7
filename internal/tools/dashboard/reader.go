package dashboard

import (
	"net/http"
	"slices"
	"strings"

	"daybreak.email/daybreak/internal/tools/inspect"
)

type readerPage struct {
	Query   string
	Readers []inspect.Explanation
}

// waysToName returns the readers that what was typed in a box may mean, in the order to try them.
func waysToName(typed string) (ways []inspect.Who) {
	if typed != "" {
		ways = append(ways, inspect.Who{ID: typed})
	}
	if strings.Contains(typed, "@") { // Second, since an id can be an address, and is found sooner.
		ways = append(ways, inspect.Who{Email: typed})
	}
	return ways
}

func (s *Server) reader(w http.ResponseWriter, r *http.Request) {
	p := readerPage{Query: strings.TrimSpace(r.FormValue("q"))}
	var err error
	for _, who := range waysToName(p.Query) {
		p.Readers, err = inspect.Explain(r.Context(), s.Campaign, who)
		if p.Readers = slices.DeleteFunc(p.Readers,
			func(e inspect.Explanation) bool { return !e.Found() }); len(p.Readers) > 0 || err != nil {
			break
		}
	}
	s.show(w, r, "reader", p, err)
}
