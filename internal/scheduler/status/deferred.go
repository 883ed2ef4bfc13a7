package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/store/ledger"
)

// foldDeferred returns nil unless the provider has put off some of a date's readers.
func foldDeferred(day *ledger.Day) *v1alpha1.Deferred {
	const shownIDs = 5
	var all []ledger.Deferral
	for _, tally := range day.Open {
		if tally.Next != nil && tally.Next.Deferral.Readers > 0 {
			all = append(all, tally.Next.Deferral)
		}
	}
	if all == nil {
		return nil
	}
	slices.SortFunc(all, func(a, b ledger.Deferral) int { return cmp.Compare(a.ID, b.ID) })
	out := &v1alpha1.Deferred{}
	for i, d := range all {
		out.Readers += int64(d.Readers)
		out.Reply = cmp.Or(out.Reply, d.Said)
		if i < shownIDs {
			out.Examples = append(out.Examples, d.ID)
		}
	}
	return out
}

// PutOff describes deferred readers in one line.
func PutOff(d *v1alpha1.Deferred) string {
	who := strings.Join(d.Examples, ", ")
	if more := d.Readers - int64(len(d.Examples)); more > 0 {
		who += " and " + humanize.Comma(more) + " more"
	}
	text := fmt.Sprintf("the provider has put off the mail of reader %s", who)
	if d.Reply != "" {
		text += ": " + d.Reply
	}
	return text
}
