package worker

import (
	"time"

	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/store/ledger"
)

// Outcome is the state that a stage has found for a reader.
type Outcome struct {
	State  outcome.State
	Reason outcome.Reason
}

func Skip(reason outcome.Reason) Outcome { return Outcome{outcome.Skipped, reason} }

func Fail(err error) Outcome { return Outcome{outcome.Failed, errs.ReasonOf(err, outcome.ReasonError)} }

// Outcomes holds verdicts by position in a chunk.
type Outcomes map[int]Outcome

// Apply moves the readers who are still in a state, and reports whether there were any.
func (vs Outcomes) Apply(e *ledger.Entry, from outcome.State, now time.Time) (moved bool) {
	for i, v := range vs {
		if p := &e.Readers[i]; p.State == from {
			p.Move(v.State, v.Reason, now)
			p.Tries, moved = 0, true
		}
	}
	return moved
}

// Screen returns the address of a reader who may be mailed, and otherwise why not.
func Screen(reader *audience.Reader) (address string, v Outcome, ok bool) {
	if reader.Err != nil {
		return "", Fail(reader.Err), false
	}
	if reader.Skip != "" {
		return "", Skip(reader.Skip), false
	}
	address, err := mail.ParseAddress(reader.Email)
	if err != nil {
		return "", Fail(err), false
	}
	return address, Outcome{}, true
}

// Lacking returns why a reader with so many items is skipped, if they are.
func (w *Worker) Lacking(items int) (Outcome, bool) {
	if items == 0 {
		return Skip(outcome.ReasonNoItems), true
	}
	return Skip(outcome.ReasonTooFewItems), items < int(w.Config.Spec.Recommender.MinItems)
}
