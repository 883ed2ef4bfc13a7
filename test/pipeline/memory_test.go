package pipeline_test

import (
	"flag"
	"runtime"
	"strings"
	"testing"
	"time"

	"daybreak.email/daybreak/test/day/rig"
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

	// The sampler is outside the bubble, whose clock stands still while the shard is read.
	stop, peak := make(chan struct{}), make(chan int64, 1)
	go func() {
		for most := int64(0); ; most = max(most, heldBy("workers.(*selector)")) {
			select {
			case <-stop:
				peak <- most
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	}()
	rig.Run(t, today+" 00:50", func(r *rig.Rig) {
		r.Add(1, "Europe/Berlin") // With an earlier cohort in the shard, each page is compared with the ledger.
		r.Add(*shardReaders, "UTC")
		r.Edit(func(s *spec) { s.Shards = 1 })
		r.Start()
		r.Until(today + " 02:00:01")
		if d := r.Day(today); d.Selected != int64(*shardReaders)+1 {
			r.Errorf("the status has %+v", d)
		}
	})
	close(stop)

	most := <-peak
	t.Logf("selecting %d readers held at most %.1f MB", *shardReaders, float64(most)/1e6)
	// The ids alone take 24 bytes each, which is 9.6 MB at the default size.
	if most == 0 || most > 7e6 {
		t.Error("want a page of ids, some 4 MB, whatever the shard's size")
	}
}
