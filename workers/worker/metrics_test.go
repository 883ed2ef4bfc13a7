package worker

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/store/ledger"
)

func TestDroppedItemsAreCountedOnceWhenTheirMailIsSent(t *testing.T) {
	registry := prometheus.NewRegistry()
	newMetrics(registry, &campaign.Config{}, campaign.Send).Moved(
		[]outcome.State{outcome.Sending, outcome.Sent, outcome.Sending},
		[]ledger.Progress{
			{State: outcome.Sent, Dropped: 5}, {State: outcome.Sent, Dropped: 3}, {State: outcome.Failed, Dropped: 1},
		},
	)
	families, err := registry.Gather()
	got := 0.0
	for _, family := range families {
		if family.GetName() == "daybreak_dropped_items_total" {
			got = family.GetMetric()[0].GetCounter().GetValue()
		}
	}
	if got != 5 {
		t.Errorf("counted %g, want 5 (%v)", got, err)
	}
}
