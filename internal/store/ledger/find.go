package ledger

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/store/broker"
)

// Find returns the entry of a date's shard that holds a reader, and their
// position in it. The entry is nil if the reader was not selected.
func (l *Ledger) Find(ctx context.Context, date schedule.Date, shard int, id string) (*Entry, int, error) {
	keys, indexed, err := l.lookUp(ctx, date, shard, id)
	if err == nil && !indexed {
		return l.search(ctx, date, shard, id)
	}
	for _, key := range keys {
		chunk, err := l.Chunk(ctx, key)
		if err != nil {
			return nil, 0, err
		}
		if at := slices.Index(chunk.IDs, id); at >= 0 {
			return chunk.Entry, at, nil
		}
	}
	return nil, 0, err
}

// search is Find without an index.
func (l *Ledger) search(
	ctx context.Context, date schedule.Date, shard int, id string,
) (entry *Entry, at int, err error) {
	stored := appendID(nil, id)
	errFound := errors.New("found")
	err = l.store.Scan(ctx, broker.Scan{Keys: []string{shardPattern(date, shard)}}, func(r broker.Record) error {
		if !bytes.Contains(r.Data, stored) { // Far cheaper than decoding.
			return nil
		}
		candidate, err := decodeEntry(r)
		if err != nil {
			return err
		}
		if at = slices.Index(candidate.IDs, id); at < 0 {
			return nil
		}
		entry = candidate
		return errFound
	})
	if entry != nil {
		return entry, at, nil
	}
	return nil, 0, err
}
