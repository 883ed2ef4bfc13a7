// Package admin owns what a person can change about a campaign: resending, cancelling, lifting a suppression and
// sending copies. Each change travels as a question of package inspect, and so runs where the Secrets are.
package admin

import (
	"context"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/tools/inspect"
)

// administrator makes one change, over an inspector's connections.
type administrator struct{ *inspect.Inspector }

func define[In, Out any](
	name string, change func(administrator, context.Context, In) (Out, error), roles ...campaign.Role,
) inspect.Question[In, Out] {
	return inspect.Define(name, func(ins *inspect.Inspector, ctx context.Context, in In) (Out, error) {
		return change(administrator{ins}, ctx, in)
	}, roles...)
}
