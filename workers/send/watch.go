package send

import (
	"context"
	"time"

	"daybreak.email/daybreak/internal/call"
	"daybreak.email/daybreak/internal/model/campaign"
)

const (
	// watchEvery is how often a sender looks for coming mail, and checks again a provider that failed.
	watchEvery = time.Minute
	// trustFor is how long a provider that has answered is left alone.
	trustFor = 15 * time.Minute
)

// watchProvider tries the provider's credentials while mail is on its way but none is being sent, so that a
// key revoked overnight shows when the lead window opens. It returns when ctx ends.
func (s *sender) watchProvider(ctx context.Context) {
	if s.SendNow || s.Config.Shadow() {
		return
	}
	// A failed check holds back no mail. It reports under the same name, so mail that is taken clears it.
	checks := s.NewBreaker(s.breaker.Name, s.breaker.Reason)
	for call.Sleep(ctx, watchEvery) == nil {
		if s.breaker.Down() || s.breaker.AnsweredWithin(trustFor) || checks.AnsweredWithin(trustFor) ||
			!s.mailIsComing(ctx) {
			continue
		}
		start := time.Now()
		checking, cancel := context.WithTimeout(ctx, callTimeout)
		err := s.provider.Check(checking)
		cancel()
		if !s.breaker.Down() && !s.breaker.AnsweredWithin(trustFor) { // Real mail may have begun meanwhile.
			checks.Observe(ctx, start, err)
		}
	}
}

func (s *sender) mailIsComing(ctx context.Context) bool {
	for _, stage := range []campaign.Role{campaign.Generate, campaign.Send} {
		if events, err := s.Broker.Stored(ctx, stage); err == nil && events > 0 {
			return true
		}
	}
	return false
}
