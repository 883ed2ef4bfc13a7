package pipeline_test

import (
	"flag"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/test/rig"
)

var shardReaders = flag.Int("shard-readers", 400_000, "the readers in TestSelectingAShardTakesFlatMemory")

// heldBy returns the live bytes that were allocated under a function. The
// broker shares the test's heap, so the heap's own size would say little.
func heldBy(function string) (bytes int64) {
	runtime.GC()
	n, _ := runtime.MemProfile(nil, false)
	records := make([]runtime.MemProfileRecord, n+100)
	n, _ = runtime.MemProfile(records, false)
	for _, record := range records[:min(n, len(records))] {
		for frames, more := runtime.CallersFrames(record.Stack()), record.InUseObjects() > 0; more; {
			var frame runtime.Frame
			if frame, more = frames.Next(); strings.Contains(frame.Function, function) {
				// A small object is sampled once in MemProfileRate bytes, and stands for that many.
				bytes += max(record.InUseBytes(), record.InUseObjects()*int64(runtime.MemProfileRate))
				break
			}
		}
	}
	return bytes
}

func TestSelectingAShardTakesFlatMemory(t *testing.T) {
	defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate)
	runtime.MemProfileRate = 32 << 10

	var mu sync.Mutex
	var requests, samples int
	var peak int64
	// The worker waits for the request that is held up here, so it makes no garbage that a collection would take
	// for live. Each scan of the ledger is sampled, since the most is held while a page is compared with it.
	sample := func(request string) rig.Fate {
		mu.Lock()
		defer mu.Unlock()
		if !time.Now().Before(rig.At(today + " 01:59:58")) {
			if requests++; requests%100 == 0 || strings.Contains(request, ".CONSUMER.CREATE.") {
				samples, peak = samples+1, max(peak, heldBy("daybreak/workers/shard."))
			}
		}
		return rig.Lives
	}
	rig.Run(t, today+" 00:50", func(r *rig.Rig) {
		r.Add(1, "Europe/Berlin") // With an earlier cohort in the shard, each page is compared with the ledger.
		r.Add(*shardReaders, "UTC")
		r.Edit(func(s *spec) { s.Shards = 1 })
		r.Start()
		r.Running(campaign.Shard)[0].Stop()
		r.SpawnFated(campaign.Shard, sample)
		r.Until(today + " 02:00:01")
		if d := r.Day(today); d.Selected != int64(*shardReaders)+1 {
			r.Errorf("the status has %+v", d)
		}
	})

	t.Logf("selecting %d readers held at most %.1f MB, in %d samples", *shardReaders, float64(peak)/1e6, samples)
	// Holding every id would take 24 bytes a reader, which is 9.6 MB at the default size.
	if peak < 1e6 || peak > 5.5e6 {
		t.Error("want a page of ids, some 2 MB, whatever the shard's size")
	}
}
