package workers

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"daybreak.email/daybreak/internal/audience"
	"daybreak.email/daybreak/internal/broker"
	"daybreak.email/daybreak/internal/campaign"
	"daybreak.email/daybreak/internal/database"
	"daybreak.email/daybreak/internal/ledger"
	"daybreak.email/daybreak/internal/schedule"
	"daybreak.email/daybreak/internal/trouble"
	"daybreak.email/daybreak/internal/webhook"
)

const (
	// fewReaders is the most readers whose rows may all be rejected by chance.
	fewReaders = 3
	// maxItemIDs bounds the bytes of one reader's item ids, so that a batch's fit in a ledger entry.
	maxItemIDs = 4000
)

// statementGate holds back one statement while it fails, and no other.
type statementGate struct {
	*dependency
	// successes counts the batches that the statement has written.
	successes atomic.Int64
	// rejected holds that count as of when a batch, known by its first reader, was rejected whole.
	rejected sync.Map
}

// blameless reports whether a batch that was rejected whole says nothing against
// the statement: it is small and the statement has worked, or it has worked since.
func (g *statementGate) blameless(rows []database.Params) bool {
	readers := map[any]bool{}
	for _, row := range rows {
		readers[row["id"]] = true
	}
	successes := g.successes.Load()
	then, _ := g.rejected.LoadOrStore(rows[0]["id"], successes)
	return successes > then.(int64) || (successes > 0 && len(readers) <= fewReaders)
}

// statement is one of the team's statements, or none if text is empty.
type statement struct{ field, text string }

func (f *feedback) statementFor(kind webhook.Kind) statement {
	spec := f.Config.WriteBack()
	switch kind {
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

func params(reader string, date schedule.Date, at time.Time, reason string) database.Params {
	return database.Params{"id": reader, "local_date": database.Date(date), "at": at.UTC(), "reason": reason}
}

// writeReports writes back opens, clicks, unsubscribes and bounces.
func (f *feedback) writeReports(ctx context.Context, reports []report) error {
	rows := map[statement][]database.Params{}
	var leavers []report
	for _, r := range reports {
		key, _, _ := ledger.ParseRef(r.Ref)
		s := f.statementFor(r.Kind)
		rows[s] = append(rows[s], params(r.Reader, key.Date, r.At, string(r.Kind)))
		if r.Kind == webhook.Unsubscribed && r.Address == nil {
			leavers = append(leavers, r)
		}
	}
	for s, batch := range rows {
		if err := f.exec(ctx, s, batch); err != nil {
			return err
		}
	}
	err := each(leavers, func(r *report) error { return f.suppressed.Written(ctx, r.Reader, r.At) })
	if err != nil || len(leavers) == 0 {
		return err
	}
	return f.broker.Publish(ctx, campaign.Shard, broker.Event{Confirm: true}, f.broker.Now().Add(confirmAfter))
}

// writeOutcomes writes back a chunk's sends and skips, and then notes that it has.
func (f *feedback) writeOutcomes(ctx context.Context, j job) error {
	spec := f.Config.WriteBack()
	perItem := database.Mentions(spec.OnSent, audience.ParamItemID)
	var sent, skipped []database.Params
	written := map[int]ledger.State{}
	for _, at := range j.Owed() {
		p := j.Readers[at]
		row := params(j.IDs[at], j.Date, time.Unix(p.At, 0), p.Reason)
		written[at] = p.State
		items := gjson.Parse(j.Items[at])
		switch {
		case p.State == ledger.Skipped:
			skipped = append(skipped, row)
		case perItem:
			for _, item := range items.Array() {
				row = maps.Clone(row)
				row[audience.ParamItemID], row[audience.ParamItemIDs] = item.String(), items.Raw
				sent = append(sent, row)
			}
		default:
			row[audience.ParamItemIDs] = cmp.Or(items.Raw, "[]")
			sent = append(sent, row)
		}
	}
	if err := errors.Join(f.exec(ctx, statement{"onSent", spec.OnSent}, sent), f.exec(ctx, statement{"onSkipped", spec.OnSkipped}, skipped)); err != nil {
		return err
	}
	return j.Update(ctx, func(e *ledger.Entry) bool {
		for at, state := range written {
			if e.Readers[at].State == state {
				e.Readers[at].Written = true
				delete(e.Items, at)
			}
		}
		return len(written) > 0
	})
}

// exec runs a statement for some rows. A row that the database rejects while it
// takes others, as when its reader has been deleted, can never be written and is passed over.
func (f *feedback) exec(ctx context.Context, s statement, rows []database.Params) error {
	if s.text == "" || len(rows) == 0 {
		return nil
	}
	field := "spec.writeBack." + s.field
	gate := f.gates[s.field]
	return gate.call(ctx, func() error {
		err := f.writer.Exec(ctx, field, s.text, rows)
		if err == nil {
			gate.successes.Add(1)
		}
		if !rejected(err) {
			return err
		}
		passed := 0
		for i := range rows {
			switch err := f.writer.Exec(ctx, field, s.text, rows[i:i+1]); {
			case rejected(err):
				passed++
			case err != nil:
				return err
			}
		}
		if passed < len(rows) {
			gate.successes.Add(1)
		} else if !gate.blameless(rows) {
			return err
		}
		gate.rejected.Delete(rows[0]["id"])
		f.Log.Warn("the database rejected some rows, which are passed over", "rows", passed, "error", trouble.Scrub(err.Error()))
		return nil
	})
}

// itemIDs returns the ids of some items as a JSON array. An item without one is left out.
// A chunk has more readers than a batch only if it was planned before onSent was set.
func itemIDs(items []string, readers int) string {
	ids, room := make([]string, 0, len(items)), maxItemIDs*campaign.Batch/max(readers, campaign.Batch)
	for _, item := range items {
		if id := gjson.Get(item, "id"); (id.Type == gjson.Number || id.Type == gjson.String) && len(id.Raw) < room {
			ids, room = append(ids, id.Raw), room-len(id.Raw)-1
		}
	}
	return "[" + strings.Join(ids, ",") + "]"
}
