package worker

import (
	"testing"
	"time"

	"daybreak.email/daybreak/internal/compose"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/store/ledger"
)

func TestScreen(t *testing.T) {
	for name, c := range map[string]struct {
		reader  audience.Reader
		address string
		want    Outcome
	}{
		"wants mail":  {audience.Reader{Email: "ann@example.com"}, "ann@example.com", Outcome{}},
		"has left":    {audience.Reader{Skip: outcome.ReasonUnsubscribed}, "", Skip(outcome.ReasonUnsubscribed)},
		"bad row":     {audience.Reader{Err: errRowRejected}, "", Outcome{outcome.Failed, outcome.ReasonRowRejected}},
		"bad address": {audience.Reader{Email: "ann"}, "", Outcome{outcome.Failed, outcome.ReasonInvalidAddress}},
	} {
		var got Outcome
		address, err := compose.Screen(&c.reader)
		if err != nil {
			got = OutcomeOf(err)
		}
		if address != c.address || got != c.want {
			t.Errorf("%s: got %q and %v", name, address, got)
		}
	}
}

func TestApplyLeavesAReaderWhoHasMovedOn(t *testing.T) {
	for state, want := range map[outcome.State]outcome.State{
		outcome.Selected: outcome.Skipped, outcome.Sent: outcome.Sent, outcome.Expired: outcome.Expired,
	} {
		e := &ledger.Entry{Readers: []ledger.Progress{{State: state}}}
		moved := Outcomes{0: Skip(outcome.ReasonNoItems)}.Apply(e, outcome.Selected, time.Now())
		if got := e.Readers[0].State; got != want || moved != (want != state) {
			t.Errorf("%s became %s, and moved is %t", state, got, moved)
		}
	}
}
