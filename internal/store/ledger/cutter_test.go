package ledger

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"daybreak.email/daybreak/internal/model/schedule"
)

// pass is one worker's pass over a shard. Each step loads a page or cuts a chunk.
type pass struct {
	*Cutter
	pages [][]string
	size  int
}

func (p *pass) step(t *testing.T) (more bool) {
	switch {
	case p.Left() > 0:
		must(p.Cut(t.Context(), p.size, selected))
	case len(p.pages) > 0:
		check(p.Load(t.Context(), p.pages[0]))
		p.pages = p.pages[1:]
	default:
		return false
	}
	return true
}

func TestRacingCuttersKeepAReaderInOneChunk(t *testing.T) {
	open := start(t)
	ledgers := []*Ledger{open(), open(), open(), open()}
	for seed := range 60 {
		random, date, want := rand.New(rand.NewPCG(uint64(seed), 0)), today.Add(seed), map[string]int{}
		var passes []*pass
		for _, l := range ledgers { // The cohorts overlap, as when readers change zone.
			ids := slices.DeleteFunc(numbered(60), func(string) bool { return random.IntN(3) == 0 })
			for _, id := range ids {
				want[id] = 1
			}
			passes = append(passes,
				&pass{l.Cutter(date, 0), slices.Collect(slices.Chunk(ids, 5+random.IntN(40))), 1 + random.IntN(12)})
		}
		var racing sync.WaitGroup
		for len(passes) > 0 {
			i := random.IntN(len(passes))
			if p := passes[i]; seed%2 == 0 { // Half the seeds race for real, and half in a seeded order.
				racing.Go(func() {
					for more := true; more; {
						more = p.step(t)
					}
				})
			} else if p.step(t) {
				continue
			}
			passes = slices.Delete(passes, i, i+1)
		}
		racing.Wait()
		wantEachOnce(t, ledgers[0], date, want)
	}
}

func wantEachOnce(t *testing.T, l *Ledger, date schedule.Date, want map[string]int) {
	t.Helper()
	next := 0
	check(l.Chunks(t.Context(), date, 0, func(c *Chunk) error {
		if c.N != next {
			t.Errorf("%s: entry %d was created after %d others", date, c.N, next)
		}
		next++
		for _, id := range c.IDs {
			want[id]--
		}
		return nil
	}))
	for id, missing := range want {
		if missing != 0 {
			t.Fatalf("%s: reader %s is in %d chunks", date, id, 1-missing)
		}
	}
}

func TestAChunkIsNoLargerThanItsFormatAllows(t *testing.T) {
	l := start(t)()
	chunk := cut(t, l, numbered(1000)...)
	check(chunk.Update(t.Context(), func(e *Entry) bool {
		for at := range e.Readers {
			e.Readers[at].Tries = at
		}
		return true
	}))
	if read := must(l.Chunk(t.Context(), chunk.Key)); len(read.IDs) != MaxChunk || !slices.Equal(read.Readers,
		chunk.Readers) {
		t.Errorf("%d readers came back as %v", len(chunk.IDs), read.Readers)
	}
}

func TestAChunkOfLongIDsFitsInAMessage(t *testing.T) {
	ids := numbered(MaxChunk)
	for i := range ids {
		ids[i] += strings.Repeat("x", 2500)
	}
	if got := len(cut(t, start(t)(), ids...).IDs); got != maxIDBytes/2502 {
		t.Errorf("the chunk has %d readers", got)
	}
}
