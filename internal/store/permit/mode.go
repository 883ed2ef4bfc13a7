package permit

import (
	"context"
	"time"

	"daybreak.email/daybreak/internal/store/broker"
)

// TakeTurn notes that this mode, Live or Shadow, is the one that runs, and
// returns when it last took over from the other, if it ever has. Of what
// happened before then its ledger knows nothing: an old job may have sent it.
func TakeTurn(ctx context.Context, b *broker.Broker) (time.Time, error) {
	type turn struct {
		Name  string    `json:"name"`
		Since time.Time `json:"since,omitzero"`
	}
	// This is the one durable store that both modes share.
	current, err := broker.Change(ctx, b.Suppressions, "mode", func(t *turn) bool {
		if t.Name == b.Name() {
			return false
		}
		if t.Name != "" {
			t.Since = b.Now()
		}
		t.Name = b.Name()
		return true
	})
	return current.Since, err
}
