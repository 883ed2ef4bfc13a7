package worker

import (
	"testing"
	"time"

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
		if address, got, ok := Screen(&c.reader); address != c.address || got != c.want || ok != (c.address != "") {
			t.Errorf("%s: got %q, %v, %t", name, address, got, ok)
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
