package workers

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"daybreak.email/daybreak/internal/broker"
	"daybreak.email/daybreak/internal/database"
	"daybreak.email/daybreak/internal/trouble"
)

const (
	// fewReaders is the most readers whose rows may all be rejected by chance.
	fewReaders = 3
	// proofWait is how long such a batch waits for the statement to take another, before that counts as a fault.
	proofWait = 30 * time.Second
	// The batches of a failing statement come back after as long as it has been failing, within these bounds.
	shortestPause, longestPause = 5 * time.Second, 5 * time.Minute
)

// statement is one of the team's statements, or none if text is empty.
type statement struct{ field, text string }

// exec runs a statement for some rows, and returns the ids of those that it passed over. A row that the
// database rejects while it takes others, as when its reader has been deleted, can never be written.
func (f *feedback) exec(ctx context.Context, s statement, rows []database.Params) (passed map[any]bool, err error) {
	if s.text == "" || len(rows) == 0 {
		return nil, nil
	}
	gate := f.gates[s.field]
	write := func(rows []database.Params) error { return f.writer.Exec(ctx, "spec.writeBack."+s.field, s.text, rows) }
	batch := batchKey{rows[0]["id"], rows[0]["local_date"]}
	// Statements share the slots, so a batch must not wait in one.
	tried, err := gate.try(ctx, func() error {
		whole := write(rows)
		if whole == nil {
			gate.took(batch)
		}
		if !rejected(whole) {
			return whole
		}
		passed = map[any]bool{}
		taken := false
		for row := range slices.Chunk(rows, 1) {
			switch err := write(row); {
			case rejected(err):
				passed[row[0]["id"]] = true
			case err != nil:
				return err
			default:
				taken = true
			}
		}
		if taken {
			gate.took(batch)
		} else if proven, early := gate.tookNone(batch); !proven {
			if early && len(passed) <= fewReaders && !gate.down() {
				return errors.Join(broker.ErrHeld, broker.Later{At: f.broker.Now().Add(proofWait)})
			}
			return whole
		}
		f.Log.Warn("the database rejected some rows, which are passed over", "readers", len(passed), "error", trouble.Scrub(whole.Error()))
		return nil
	})
	if !tried {
		err = broker.Later{At: f.broker.Now().Add(min(max(gate.downFor(), shortestPause), longestPause))}
	}
	return passed, err
}

// batchKey knows a batch by its first row.
type batchKey struct{ id, date any }

// statementGate holds back one statement while it fails, and no other.
type statementGate struct {
	*dependency

	mu sync.Mutex
	// writes counts the batches of which the statement has taken a row.
	writes int
	// rejections holds the batches of which it has taken none.
	rejections map[batchKey]rejection
}

// rejection is a statement's count of writes when it last rejected a batch whole, and the time.
type rejection struct {
	writes int
	at     time.Time
}

func (g *statementGate) took(batch batchKey) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.writes++
	// Another replica may have written the others long ago.
	maps.DeleteFunc(g.rejections, func(key batchKey, r rejection) bool { return key == batch || time.Since(r.at) > time.Hour })
}

// tookNone notes a batch that was rejected whole. Its rows are proven to be the cause once the statement
// has taken another since. It is early to blame the statement if it has worked, and this is the batch's first try.
func (g *statementGate) tookNone(batch batchKey) (proven, early bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	last, again := g.rejections[batch]
	if again && g.writes > last.writes {
		delete(g.rejections, batch)
		return true, false
	}
	g.rejections[batch] = rejection{g.writes, time.Now()}
	return false, !again && g.writes > 0
}
