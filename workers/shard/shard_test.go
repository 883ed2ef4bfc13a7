package shard

import (
	"testing"
	"time"

	"daybreak.email/daybreak/internal/model/headcount"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/store/ledger"
)

var targetTime = time.Date(2027, 1, 12, 8, 0, 0, 0, time.UTC)

func TestAChunkIsTimedByItsPositionInLine(t *testing.T) {
	generate := schedule.Span{From: targetTime.Add(-time.Hour), To: targetTime.Add(-time.Hour + 1000*time.Second)}
	send := schedule.Span{From: targetTime.Add(-100 * time.Second), To: targetTime}
	for name, c := range map[string]struct {
		expected, position int64
		// In seconds from the start of each stage's span.
		from, to, sendAt time.Duration
	}{
		"the first":                {10_000, 0, 0, 10, 0},
		"the middle":               {10_000, 5000, 500, 510, 50},
		"across the end":           {10_000, 9950, 995, 1000, 99},
		"more than were expected":  {10_000, 12_500, 250, 260, 25},
		"a small cohort":           {200, 100, 500, 560, 50},
		"nobody had been expected": {0, 100, 0, 60, 0},
	} {
		cohort := &ledger.Cohort{Groups: []headcount.Count{{Eligible: c.expected}}, Generate: generate, Send: send}
		e := newEntry(cohort, 0, c.position, make([]string, 100), targetTime)
		from, to, sendAt := e.Generate.From.Sub(generate.From)/time.Second,
			e.Generate.To.Sub(generate.From)/time.Second, e.SendAt.Sub(send.From)/time.Second
		if from != c.from || to != c.to || sendAt != c.sendAt || len(e.In(outcome.Selected)) != 100 {
			t.Errorf("%s: generated from %d to %d, and sent at %d", name, from, to, sendAt)
		}
	}
}

func TestShowsAsLeft(t *testing.T) {
	for _, c := range []struct {
		skip          outcome.Reason
		written, want bool
	}{
		{outcome.ReasonUnsubscribed, false, true},
		{outcome.ReasonGone, true, true},
		{outcome.ReasonGone, false, false},
		{"", true, false},
	} {
		if showsAsLeft(c.skip, c.written) != c.want {
			t.Errorf("wrong for %+v", c)
		}
	}
}
