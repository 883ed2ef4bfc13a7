package send

import (
	"errors"
	"strings"
	"testing"
	"time"

	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/provider"
	"daybreak.email/daybreak/internal/store/ledger"
)

var targetTime = time.Date(2027, 1, 12, 8, 0, 0, 0, time.UTC)

// fourWaiting returns an entry of four generated readers, and their mail.
func fourWaiting() (*ledger.Entry, *renderedBatch) {
	e := &ledger.Entry{IDs: []string{"a", "b", "c", "d"}, Readers: make([]ledger.Progress, 4)}
	e.Target = targetTime
	e.MoveAll("", outcome.Generated, "", targetTime)
	return e, &renderedBatch{at: []int{0, 1, 2, 3}, messages: make([]*mail.Message, 4)}
}

func wantStates(t *testing.T, e *ledger.Entry, want string) {
	t.Helper()
	var states []string
	for _, p := range e.Readers {
		states = append(states, strings.TrimSuffix(outcome.Key(p.State, p.Reason), "/"))
	}
	if got := strings.Join(states, " "); got != want {
		t.Errorf("the readers are %s, want %s", got, want)
	}
}

var eachOutcome = []provider.Result{
	{Outcome: provider.Sent}, {Outcome: provider.Failed, Reason: "refused"}, {Outcome: provider.Unknown, Reason: "broke"}, {Outcome: provider.NotTaken},
}

func TestOnlyOneAttemptMarksAChunk(t *testing.T) {
	e, l := fourWaiting()
	e.Readers[1].Move(outcome.Skipped, "gone", targetTime)
	first, second := &attempt{token: "first"}, &attempt{token: "second"}
	if !first.mark(e, l, 3, targetTime) || second.mark(e, l, 4, targetTime) || second.settle(e) {
		t.Errorf("the mark is %+v", e.Mark)
	}
	// The write may have landed without its reply, and the edit is then run again.
	if first.mark(e, l, 3, targetTime) || len(first.messages) != 2 {
		t.Errorf("marking again leaves %d messages", len(first.messages))
	}
	wantStates(t, e, "sending skipped/gone sending generated")

	first.settle(e) // The provider was never called.
	wantStates(t, e, "generated skipped/gone generated generated")
}

func TestSettleRecordsEachOutcomeOnce(t *testing.T) {
	for name, c := range map[string]struct {
		endedAt time.Time
		err     error
		late    bool
		tries   int
	}{
		"at the target":          {targetTime, nil, false, 1},
		"after it":               {targetTime.Add(1), nil, true, 1},
		"an outage costs no try": {targetTime, errors.New("down"), false, 0},
	} {
		e, l := fourWaiting()
		a := &attempt{token: "t", results: eachOutcome, err: c.err, endedAt: c.endedAt}
		a.mark(e, l, 4, targetTime)
		if !a.settle(e) || a.settle(e) || e.Mark != nil || e.Readers[0].Late != c.late || e.Readers[3].Tries != c.tries {
			t.Errorf("%s: the entry is %+v", name, e)
		}
		wantStates(t, e, "sent failed/refused unknown/broke generated")
	}
}

func TestASenderThatWasGivenUpMayTellButNotMarkAgain(t *testing.T) {
	e, l := fourWaiting()
	a := &attempt{token: "t", results: eachOutcome}
	a.mark(e, l, 4, targetTime)
	e.LoseMark(targetTime)
	if a.mark(e, l, 4, targetTime) {
		t.Error("the lost attempt marked again")
	}
	wantStates(t, e, strings.TrimSpace(strings.Repeat("unknown/senderLost ", 4)))
	a.settle(e)
	wantStates(t, e, "sent failed/refused unknown/broke generated")
}
