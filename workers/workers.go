// Package workers owns the roles that do a campaign's work. Each stage's
// handler reads the ledger, does what is left of one shard or chunk, and
// writes down what it did, so it can be stopped or repeated at any point.
package workers

import (
	"context"
	"fmt"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/workers/feedback"
	"daybreak.email/daybreak/workers/generate"
	"daybreak.email/daybreak/workers/send"
	"daybreak.email/daybreak/workers/shard"
	"daybreak.email/daybreak/workers/worker"
)

// Options configure a worker.
type Options = worker.Options

var roles = map[campaign.Role]func(context.Context, *worker.Worker) error{
	campaign.Shard:    shard.Run,
	campaign.Generate: generate.Run,
	campaign.Send:     send.Run,
	campaign.Feedback: feedback.Run,
}

// Run works in a role until ctx ends, and then finishes what is in flight. It
// waits out a broker that is down, and fails only on a bad configuration.
func Run(ctx context.Context, role campaign.Role, opts Options) error {
	work, ok := roles[role]
	if !ok {
		return fmt.Errorf("there is no role %q: use shard, generate, send or feedback", role)
	}
	return worker.Run(ctx, role, opts, work)
}
