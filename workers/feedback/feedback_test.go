package feedback

import (
	"testing"
	"time"

	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/store/ledger"
)

func TestWhenARejectedBatchSaysNothingAgainstItsStatement(t *testing.T) {
	// A + is a batch that the statement took. A letter is a batch that it rejected whole; the last one is judged.
	for name, c := range map[string]struct {
		history string
		readers int
		want    bool
	}{
		"it has never worked":            {"a", 1, false},
		"a few readers since it worked":  {"+abc", 1, true},
		"too many since it worked":       {"+abcd", 1, false},
		"working starts the count again": {"+abc+d", 1, true},
		"a large batch":                  {"+a", 50, false},
		"it has worked since this batch": {"a+a", 50, true},
		"it has not worked since":        {"+aa", 50, false},
	} {
		b, got := &statementBreaker{rejections: map[batchKey]rejection{}}, false
		for _, step := range c.history {
			if step == '+' {
				b.took(batchKey{id: step})
			} else {
				got = b.blameless(batchKey{id: step}, c.readers)
			}
		}
		if got != c.want {
			t.Errorf("%s: blameless is %t", name, got)
		}
	}
}

func TestMayHaveBounced(t *testing.T) {
	bounce := time.Date(2027, 1, 12, 8, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		state outcome.State
		after time.Duration
		want  bool
	}{
		{outcome.Sent, -time.Hour, true},
		{outcome.Sending, -time.Hour, true},
		{outcome.Unknown, -time.Hour, true},
		{outcome.Skipped, -time.Hour, false},
		{outcome.Sent, clockSlack, true},
		{outcome.Sent, clockSlack + time.Second, false},
	} {
		if mayHaveBounced(ledger.Progress{State: c.state, At: bounce.Add(c.after).Unix()}, bounce) != c.want {
			t.Errorf("wrong for %+v", c)
		}
	}
}
