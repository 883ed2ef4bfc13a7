package ledger

import (
	"testing"
	"time"
)

func TestADropHoldsInAnyOrderAndSparesAResend(t *testing.T) {
	dropped := time.Unix(1_700_000_000, 0)
	for name, c := range map[string]struct {
		before Progress
		want   State
	}{
		"sent":                    {Progress{State: Sent}, Failed},
		"not yet settled":         {Progress{State: Sending}, Failed},
		"unknown":                 {Progress{State: Unknown}, Failed},
		"waiting for a resend":    {Progress{State: Generated}, Generated},
		"resent after this drop":  {Progress{State: Sent, DiscardedAt: dropped.Unix()}, Sent},
		"resent after an earlier": {Progress{State: Sent, DiscardedAt: dropped.Unix() - 60}, Failed},
		"another copy arrived":    {Progress{State: Sent, Seen: Delivered}, Sent},
	} {
		e := &Entry{Readers: []Progress{c.before}}
		e.Drop(0, Failed, "dropped", dropped)
		if e.See(0, Accepted, dropped); e.Readers[0].State != c.want {
			t.Errorf("%s: the reader is %+v, want %s", name, e.Readers[0], c.want)
		}
	}
}
