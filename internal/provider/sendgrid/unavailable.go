package sendgrid

import (
	"context"
	"errors"
	"regexp"

	"daybreak.email/daybreak/internal/model/errs"
)

// neverForwarded matches the 503 pages that proxies write only when they passed the request to nobody.
var neverForwarded = regexp.MustCompile(`^no healthy upstream` + // Envoy.
	// Envoy again. After "retried and the latest reset reason", an earlier try may have arrived.
	`|before headers\. reset reason: (overflow|connection timeout|(local |remote )?connection failure)` +
	`|No server is available to handle this request` + // HAProxy.
	`|<center><h1>503 Service Temporarily Unavailable</h1></center>`) // nginx, and AWS's load balancer.

// refusedOutright reports whether the body of a 503 proves that SendGrid did not take the request.
// A proxy also answers 503 when its connection breaks after SendGrid has taken it.
func refusedOutright(body string) bool {
	return len(decodeErrors(body)) > 0 || neverForwarded.MatchString(body)
}

// confirmRecovery returns an error while an outage that began with an unexplained 503 lasts. It asks in
// sandbox mode, since each real request would leave its readers unknown.
func (s *sendGrid) confirmRecovery(ctx context.Context) error {
	if !s.unexplained.Load() {
		return nil
	}
	err := s.Check(ctx)
	if _, answered := errors.AsType[*errs.Stalling](err); err != nil && !answered {
		return err
	}
	s.unexplained.Store(false)
	return nil
}
