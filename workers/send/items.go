package send

import (
	"strings"

	"github.com/tidwall/gjson"

	"daybreak.email/daybreak/internal/model/campaign"
)

// maxItemIDs bounds the bytes of one reader's item ids, so that a batch's fit in a ledger entry.
const maxItemIDs = 4000

// itemIDs returns the ids of some items as a JSON array. An item without one is left out.
// A chunk has more readers than a batch only if it was planned before onSent was set.
func itemIDs(items []string, shown []int, readers int) string {
	ids, bytesLeft := make([]string, 0, len(shown)), maxItemIDs*campaign.Batch/max(readers, campaign.Batch)
	for _, i := range shown {
		if id := gjson.Get(items[i], "id"); (id.Type == gjson.Number || id.Type == gjson.String) &&
			len(id.Raw) < bytesLeft {
			ids, bytesLeft = append(ids, id.Raw), bytesLeft-len(id.Raw)-1
		}
	}
	return "[" + strings.Join(ids, ",") + "]"
}
