package worker

import (
	"errors"
	"time"

	"daybreak.email/daybreak/internal/compose"
	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/store/ledger"
)

// Outcome is the state that a stage has found for a reader.
type Outcome struct {
	State  outcome.State
	Reason outcome.Reason
}

// Skip is the outcome of a reader who is not to be mailed.
func Skip(reason outcome.Reason) Outcome { return Outcome{outcome.Skipped, reason} }

// Fail is the outcome of a reader whose digest cannot be made or sent.
func Fail(err error) Outcome { return Outcome{outcome.Failed, errs.ReasonOf(err, outcome.ReasonError)} }

// Outcomes holds what a stage has found, by position in a chunk.
type Outcomes map[int]Outcome

// Apply moves the readers who are still in a state, and reports whether there were any.
func (found Outcomes) Apply(e *ledger.Entry, from outcome.State, now time.Time) (moved bool) {
	for at, next := range found {
		if p := &e.Readers[at]; p.State == from {
			p.Move(next.State, next.Reason, now)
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
