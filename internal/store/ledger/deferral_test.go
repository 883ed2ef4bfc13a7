package ledger

import (
	"fmt"
	"testing"
	"time"

	"daybreak.email/daybreak/internal/model/outcome"
)

func TestTheProvidersWordsAreBoundedAndNeverAnotherReaders(t *testing.T) {
	e := &Entry{Readers: make([]Progress, 100)}
	for at := range e.Readers {
		e.NoteSaid(at, fmt.Sprint("450 Later, id ", at))
	}
	for at, p := range e.Readers {
		if said := e.Said(p); (said == "") != (at >= maxSayings) || said != "" && said != fmt.Sprint("450 Later, id ",
			at) {
			t.Errorf("reader %d has %q", at, said)
		}
	}
	for state, kept := range map[outcome.State]bool{outcome.Expired: true, outcome.Sent: false} {
		p := e.Readers[0]
		if p.Move(state, "", time.Now()); (e.Said(p) != "") != kept {
			t.Errorf("once %s, the reader has %q", state, e.Said(p))
		}
	}
}
