package ledger

import (
	"testing"
	"time"

	"daybreak.email/daybreak/internal/model/outcome"
)

func TestADropHoldsInAnyOrderAndSparesAResend(t *testing.T) {
	dropped := time.Unix(1_700_000_000, 0)
	for name, c := range map[string]struct {
		before Progress
		want   outcome.State
	}{
		"sent":                    {Progress{State: outcome.Sent}, outcome.Failed},
		"not yet settled":         {Progress{State: outcome.Sending}, outcome.Failed},
		"unknown":                 {Progress{State: outcome.Unknown}, outcome.Failed},
		"waiting for a resend":    {Progress{State: outcome.Generated}, outcome.Generated},
		"resent after this drop":  {Progress{State: outcome.Sent, DiscardedAt: dropped.Unix()}, outcome.Sent},
		"resent after an earlier": {Progress{State: outcome.Sent, DiscardedAt: dropped.Unix() - 60}, outcome.Failed},
		"another copy arrived":    {Progress{State: outcome.Sent, Seen: Delivered}, outcome.Sent},
	} {
		e := &Entry{Readers: []Progress{c.before}}
		e.Drop(0, outcome.Failed, "dropped", dropped)
		if e.See(0, Accepted, dropped); e.Readers[0].State != c.want {
			t.Errorf("%s: the reader is %+v, want %s", name, e.Readers[0], c.want)
		}
	}
}
