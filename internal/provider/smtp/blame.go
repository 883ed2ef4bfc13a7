package smtp

import (
	"cmp"
	"sync"

	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/provider"
)

// So many readers in a row, with no mail taken between, may be put off or refused for their own sake.
const toleratedDeferrals, toleratedRefusals = 2, 20

// blame decides whose doing a reply is, where its words leave that open. While
// the relay takes other mail it is the reader's, who must not hold up the rest.
// Otherwise nobody fails, and the mail waits.
type blame struct {
	mu sync.Mutex
	// taking is whether the relay took any mail in the last call, and proven whether it ever has.
	taking, proven bool
	// deferrals and refusals count the readers since it last did.
	deferrals, refusals int
}

// settle returns the results of one call, and why the relay as a whole is not taking mail, if that is so.
func (b *blame) settle(messages []*mail.Message, transactions []transactionResult) ([]provider.Result, error) {
	sent, suspects := 0, 0
	for _, v := range transactions {
		if v.Outcome == provider.Sent {
			sent++
		} else if v.suspicion != nil {
			suspects++
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	isolated := suspects <= sent || suspects == 1 && b.taking
	if b.taking = sent > 0; b.taking {
		b.proven, b.deferrals, b.refusals = true, 0, 0
	}
	// The first call after a success never passes these, so readers who really are the cause get through in the end.
	deferring, refusing := !b.proven || b.deferrals >= toleratedDeferrals, b.refusals >= toleratedRefusals

	results := make([]provider.Result, len(transactions))
	var err, outage error
	for i, v := range transactions {
		switch {
		case v.suspicion != nil && !isolated:
			v = transactionResult{err: v.suspicion}
		case b.taking:
		case v.refusal != nil && refusing:
			v = transactionResult{err: v.refusal}
		case v.refusal != nil:
			b.refusals++
		case v.deferral != nil && !messages[i].Deferred: // A reader who is put off again says nothing new.
			if b.deferrals++; deferring {
				outage = cmp.Or(outage, v.deferral)
			}
		}
		results[i], err = v.Result, provider.Graver(err, v.err)
	}
	return results, cmp.Or(err, outage)
}
