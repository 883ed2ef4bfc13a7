package worker

import (
	"errors"
	"time"

	"daybreak.email/daybreak/internal/compose"
	"daybreak.email/daybreak/internal/model/errs"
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

// OutcomeOf returns what becomes of a reader for whom package compose returned an error.
func OutcomeOf(err error) Outcome {
	if skip, ok := errors.AsType[*compose.Skip](err); ok {
		return Skip(skip.Reason)
	}
	return Fail(err)
}

// Screen is compose.Screen, with an Outcome for its error.
func Screen(reader *audience.Reader) (address string, v Outcome, ok bool) {
	address, err := compose.Screen(reader)
	if err != nil {
		return "", OutcomeOf(err), false
	}
	return address, Outcome{}, true
}

// Lacking is compose.CheckItems, with an Outcome for its error.
func (w *Worker) Lacking(items int) (Outcome, bool) {
	if err := compose.CheckItems(w.Config, items); err != nil {
		return OutcomeOf(err), true
	}
	return Outcome{}, false
}
