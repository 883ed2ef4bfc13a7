package workers

import (
	"time"

	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/store/ledger"
)

// Reasons that the stages give. The packages that they call add their own.
const (
	reasonTooFewItems = "tooFewItems"
	reasonError       = "error"
)

// verdict is the state that a stage has found for a reader.
type verdict struct {
	state  ledger.State
	reason string
}

func skip(reason string) verdict { return verdict{ledger.Skipped, reason} }

func fail(err error) verdict { return verdict{ledger.Failed, errs.ReasonOf(err, reasonError)} }

// verdicts holds verdicts by position in a chunk.
type verdicts map[int]verdict

// apply moves the readers who are still in a state, and reports whether there were any.
func (vs verdicts) apply(e *ledger.Entry, from ledger.State, now time.Time) (moved bool) {
	for i, v := range vs {
		if p := &e.Readers[i]; p.State == from {
			p.Move(v.state, v.reason, now)
			p.Tries, moved = 0, true
		}
	}
	return moved
}

// screen returns the address of a reader who may be mailed, and otherwise why not.
func screen(reader *audience.Reader) (address string, v verdict, ok bool) {
	if reader.Err != nil {
		return "", fail(reader.Err), false
	}
	if reader.Skip != "" {
		return "", skip(reader.Skip), false
	}
	address, err := mail.ParseAddress(reader.Email)
	if err != nil {
		return "", fail(err), false
	}
	return address, verdict{}, true
}

// lacking returns why a reader with so many items is skipped, if they are.
func (w *worker) lacking(items int) (verdict, bool) {
	if items == 0 {
		return skip(ledger.ReasonNoItems), true
	}
	return skip(reasonTooFewItems), items < int(w.Config.Spec.Recommender.MinItems)
}
