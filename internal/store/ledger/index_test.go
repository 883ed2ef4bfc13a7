package ledger

import (
	"testing"

	"daybreak.email/daybreak/internal/store/broker"
)

func TestFindGivesTheSameWithAnIndex(t *testing.T) {
	l, ctx := start(t)(), t.Context()
	// "plumless" and "buckeroo" have one checksum, and the rest fill more than one part.
	ids := append([]string{"plumless"}, numbered(indexPart/4+1000)...)
	cutter := l.Cutter(today, 0)
	check(cutter.Load(ctx, ids))
	for must(cutter.Cut(ctx, MaxChunk, selected)) != nil {
	}
	for _, indexed := range []bool{false, true} {
		if indexed {
			check(l.Index(ctx, must(l.Day(ctx, today))))
			must(l.store.Get(ctx, string(today)+".index.0.1"))
		}
		for id, want := range map[string]bool{
			"plumless": true, ids[300]: true, ids[len(ids)-1]: true, "buckeroo": false, "nobody": false,
		} {
			entry, at, err := l.Find(ctx, today, 0, id)
			if err != nil || (entry != nil) != want || (want && entry.IDs[at] != id) {
				t.Errorf("indexed %t: %s is at %d of %v, %v", indexed, id, at, entry, err)
			}
		}
	}
}

func TestAnIndexOfFormat1StillOpens(t *testing.T) {
	l, ctx := start(t)(), t.Context()
	must(l.store.Put(ctx,
		broker.Record{Key: string(today) + ".index.3.0", Data: []byte("\x00\x00\x00\x07\x00\x01\x4d\xdb\x0c\x25")}))
	if keys, indexed, err := l.lookUp(ctx, today, 3, "plumless"); !indexed || err != nil || len(keys) != 1 ||
		keys[0].N != 7 {
		t.Errorf("found %v, %t, %v", keys, indexed, err)
	}
}
