package workers

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/provider/sendgrid/webhook"
	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/source/database"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/ledger"
)

const (
	// maxItemIDs bounds the bytes of one reader's item ids, so that a batch's fit in a ledger entry.
	maxItemIDs = 4000
	// retryFor is how long a report that was passed over is tried again, in case its statement was to blame after all.
	retryFor = 7 * 24 * time.Hour
)

func (f *feedback) statementFor(kind webhook.Kind) statement {
	spec := f.Config.WriteBack()
	switch kind {
	case kindSent:
		return statement{"onSent", spec.OnSent}
	case kindSkipped:
		return statement{"onSkipped", spec.OnSkipped}
	case webhook.Opened:
		return statement{"onOpened", spec.OnOpened}
	case webhook.Clicked:
		return statement{"onClicked", spec.OnClicked}
	case webhook.Unsubscribed, webhook.Complained:
		return statement{"onUnsubscribed", spec.OnUnsubscribed}
	case webhook.Bounced:
		return statement{"onBounced", spec.OnBounced}
	}
	return statement{}
}

// writeReports writes back a batch of reports, all for one statement.
func (f *feedback) writeReports(ctx context.Context, reports []report) error {
	passed, err := f.write(ctx, reports)
	if err != nil {
		return err
	}
	var leavers []report
	for i, r := range reports {
		if r.leftByPage() && !passed[i] {
			leavers = append(leavers, r)
		}
	}
	err = each(leavers, func(r *report) error { return f.suppressed.Written(ctx, r.Reader, r.At) })
	if err != nil || len(leavers) == 0 {
		return err
	}
	// One event serves all who leave about now. Were it the same for later ones, each would put it off.
	at := f.broker.Now().Add(2 * confirmAfter).Truncate(confirmAfter)
	return f.broker.Publish(ctx, campaign.Shard, broker.Event{Confirm: true, N: int(at.Unix())}, at)
}

// writeOutcomes writes back a chunk's sends and skips, and then notes that it has.
func (f *feedback) writeOutcomes(ctx context.Context, j job) error {
	spec := f.Config.WriteBack()
	perItem := database.Mentions(spec.OnSent, audience.ParamItemID)
	var sent, skipped []report
	written := map[int]ledger.State{}
	for _, at := range j.Owed() {
		p := j.Readers[at]
		r := report{Kind: kindSent, Ref: j.Ref(at), Reader: j.IDs[at], At: time.Unix(p.At, 0), Reason: p.Reason}
		written[at], r.Items = p.State, cmp.Or(j.Items[at], "[]")
		switch {
		case p.State == ledger.Skipped:
			r.Kind = kindSkipped
			skipped = append(skipped, r)
		case perItem:
			for _, item := range gjson.Parse(r.Items).Array() {
				r.Item = item.String()
				sent = append(sent, r)
			}
		default:
			sent = append(sent, r)
		}
	}
	_, sentErr := f.write(ctx, sent)
	_, skippedErr := f.write(ctx, skipped)
	failed := map[ledger.State]error{ledger.Sent: sentErr, ledger.Skipped: skippedErr}
	maps.DeleteFunc(written, func(_ int, state ledger.State) bool { return failed[state] != nil })
	err := j.Update(ctx, func(e *ledger.Entry) bool {
		for at, state := range written {
			if e.Readers[at].State == state {
				e.Readers[at].Written = true
				delete(e.Items, at)
			}
		}
		return len(written) > 0
	})
	return errors.Join(err, sentErr, skippedErr)
}

// itemIDs returns the ids of some items as a JSON array. An item without one is left out.
// A chunk has more readers than a batch only if it was planned before onSent was set.
func itemIDs(items []string, shown []int, readers int) string {
	ids, room := make([]string, 0, len(shown)), maxItemIDs*campaign.Batch/max(readers, campaign.Batch)
	for _, i := range shown {
		if id := gjson.Get(items[i], "id"); (id.Type == gjson.Number || id.Type == gjson.String) && len(id.Raw) < room {
			ids, room = append(ids, id.Raw), room-len(id.Raw)-1
		}
	}
	return "[" + strings.Join(ids, ",") + "]"
}
