package smtp

import (
	"daybreak.email/daybreak/internal/call"
	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/provider"
)

// blame decides whether a reply is about one reader or about all mail, from the relay's recent replies.
type blame struct{ history call.Blame }

// judge returns the result of one mail, and why the relay as a whole is not taking mail, if that is so.
func (b *blame) judge(m *mail.Message, t transactionResult) (provider.Result, error) {
	if t.Outcome == provider.Sent {
		b.history.Succeeded()
	}
	if t.ifEveryone == nil {
		return t.Result, t.err
	}
	waits := provider.Result{Outcome: provider.NotTaken, Said: t.Said}
	switch b.history.Judge(t.hint, m.Deferred) {
	case call.ElementAtFault:
		return t.Result, nil
	case call.DependencyAtFault:
		return waits, t.ifEveryone
	default:
		return waits, nil
	}
}

// settle judges the mails of one call. Those that were taken go first, to vouch for the relay.
func (b *blame) settle(messages []*mail.Message, transactions []transactionResult) ([]provider.Result, error) {
	results := make([]provider.Result, len(transactions))
	var gravest error
	for _, taken := range []bool{true, false} {
		for i, t := range transactions {
			if taken == (t.Outcome == provider.Sent) {
				var err error
				results[i], err = b.judge(messages[i], t)
				gravest = provider.Graver(gravest, err)
			}
		}
	}
	return results, gravest
}
