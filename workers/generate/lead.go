package generate

import (
	"context"
	"time"

	"daybreak.email/daybreak/internal/call"
	"daybreak.email/daybreak/internal/model/campaign"
)

// maxLead is how many chunks a hurried generator may be ahead of the senders. The broker
// holds what it stores in memory for ten seconds, so more would cost memory and gain nothing.
const maxLead = 16

// awaitSenders waits until a hurried generator may start another chunk.
func (g *generator) awaitSenders(ctx context.Context) error {
	if !g.SendNow {
		return nil
	}
	room := <-g.room // Its holder gives it back as soon as ctx ends.
	defer func() { g.room <- room }()
	for wait := time.Duration(0); room <= 0; wait = 50 * time.Millisecond {
		if err := call.Sleep(ctx, wait); err != nil {
			return err
		}
		queue, err := g.Broker.Queue(ctx, campaign.Send)
		if err != nil {
			return err
		}
		room = maxLead - queue.Waiting
	}
	room--
	return nil
}
