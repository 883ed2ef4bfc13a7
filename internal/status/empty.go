package status

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/ledger"
)

const (
	reasonNoItems = "NoItems"
	// fairEmpty is how many readers without items speak for an unfinished day.
	fairEmpty = 100
)

// EmptyDay returns a message if a service has had items for none of a day's readers. That is how a
// mistyped URL looks, since 404 means "nothing for this reader". A query may well find nothing new.
func EmptyDay(spec *v1alpha1.DigestCampaignSpec, d *v1alpha1.Day) string {
	empty := d.Skipped[ledger.ReasonNoItems]
	if spec.Recommender.HTTP == nil || d.Generated > 0 || empty == 0 || (d.Phase != v1alpha1.PhaseComplete && empty < fairEmpty) {
		return ""
	}
	return fmt.Sprintf("%s: the recommender had items for nobody, and %s readers were skipped: check its URL in spec.recommender.http, since a 404 counts as no items",
		d.Date, humanize.Comma(empty))
}
