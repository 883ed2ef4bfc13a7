package compose

import (
	"slices"
	"strings"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/render"
	"daybreak.email/daybreak/internal/store/replies"
)

// ItemFields returns the fields of a recommender's item that anything after the generate stage can read.
func ItemFields(cfg *campaign.Config, templates *render.Set) replies.Fields {
	names, whole := templates.ItemFields()
	if whole {
		return nil
	}
	names = append(names, "id") // For write-back, and the default of idPath.
	if query := cfg.Spec.Recommender.ItemQuery; query != nil && query.IDPath != "" {
		first, _, _ := strings.Cut(strings.TrimLeft(query.IDPath, "."), ".")
		if first == "" {
			return nil
		}
		names = append(names, first)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
