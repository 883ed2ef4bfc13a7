package pipeline_test

import (
	"flag"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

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

	// The sampler is outside the bubble, whose clock stands still while the shard is read.
	var selecting atomic.Bool
	var samples []int64
	var sampler sync.WaitGroup
	stop := make(chan struct{})
	sampler.Go(func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(50 * time.Millisecond):
			}
			if selecting.Load() {
				samples = append(samples, heldBy("workers.(*selector)"))
			}
		}
	})
	rig.Run(t, today+" 00:50", func(r *rig.Rig) {
		runtime.GOMAXPROCS(2) // The sampler needs a thread, and collections at the usual pace. The rig puts both back.
		debug.SetGCPercent(100)
		r.Add(1, "Europe/Berlin") // With an earlier cohort in the shard, each page is compared with the ledger.
		r.Add(*shardReaders, "UTC")
		r.Edit(func(s *spec) { s.Shards = 1 })
		r.Start()
		r.Until(today + " 01:59:58")
		selecting.Store(true)
		r.Until(today + " 02:00:01")
		selecting.Store(false)
		if d := r.Day(today); d.Selected != int64(*shardReaders)+1 {
			r.Errorf("the status has %+v", d)
		}
	})
	close(stop)
	sampler.Wait()
	if len(samples) == 0 {
		t.Fatal("no sample was taken")
	}

	// Garbage that is made during a collection counts as live, so the highest sample depends on the machine's load.
	slices.Sort(samples)
	median := samples[len(samples)/2]
	t.Logf("selecting %d readers held %.1f MB at the median, and at most %.1f", *shardReaders, float64(median)/1e6, float64(slices.Max(samples))/1e6)
	// A page is some 3 MB, and holding every id takes 20 bytes a reader. Larger sizes get room for their garbage.
	if limit := max(5_500_000, 6*int64(*shardReaders)); slices.Max(samples) == 0 || median > limit {
		t.Errorf("want at most %d bytes", limit)
	}
}
