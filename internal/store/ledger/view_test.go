package ledger

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/outcome"
)

func TestAViewThatFollowsAgreesWithTheEntries(t *testing.T) {
	l, ctx, random := start(t)(), t.Context(), rand.New(rand.NewPCG(1, 1))
	following := must(l.View(ctx))
	must(l.FreezeBounds(ctx, today, nil))
	check(l.Plan(ctx, 0, &Cohort{Date: today, Window: window, Shards: 1}))
	var chunks []*Chunk
	for _, id := range numbered(5) {
		chunks = append(chunks, cut(t, l, id+"a", id+"b"))
	}
	states := []outcome.State{
		outcome.Selected, outcome.Generated, outcome.Sending, outcome.Sent, outcome.Skipped, outcome.Failed,
		outcome.Expired, outcome.Unknown,
	}
	for range 40 {
		for range random.IntN(5) {
			check(chunks[random.IntN(len(chunks))].Update(ctx, func(e *Entry) bool {
				e.Readers[random.IntN(2)].Move(states[random.IntN(len(states))], "why", clock(7))
				return true
			}))
		}
		in, open := map[outcome.State]int32{}, 0
		for _, chunk := range chunks {
			for _, p := range chunk.Readers {
				in[p.State]++
			}
			open += min(1,
				len(chunk.In(outcome.Selected))+len(chunk.In(outcome.Generated))+len(chunk.In(outcome.Sending)))
		}
		check(following.CatchUp(ctx))
		for name, day := range map[string]*Day{
			"following": following.Days[today], "fresh": must(l.View(ctx)).Days[today],
			"one date": must(l.Day(ctx, today)),
		} {
			c := day.Cohorts[0].Counts
			got := []int32{
				c.Selected, c.ToGenerate, c.ToSend, c.Sent, c.Ended["skipped/why"], c.Ended["failed/why"],
				c.Ended["expired/why"], c.Ended["unknown/why"],
			}
			want := []int32{
				10, in[outcome.Selected], in[outcome.Generated] + in[outcome.Sending], in[outcome.Sent],
				in[outcome.Skipped], in[outcome.Failed], in[outcome.Expired], in[outcome.Unknown],
			}
			if !reflect.DeepEqual(got, want) || len(day.Open) != open {
				t.Fatalf("%s: the counts are %+v with %d open chunks, for the readers %v in %d", name, c, len(day.Open),
					in, open)
			}
		}
	}
}

func TestADayIsFinishedOnlyWhenEveryEntryIsSeenToBe(t *testing.T) {
	l, ctx := start(t)(), t.Context()
	wantFinished := func(when string, want bool) {
		t.Helper()
		if got := must(l.Day(ctx, today)).Finished(); got != want {
			t.Errorf("%s, finished is %t", when, got)
		}
	}
	move := func(c *Chunk, from, to outcome.State) {
		check(c.Update(ctx, func(e *Entry) bool { return e.MoveAll(from, to, "", clock(7)) }))
	}
	check(l.Plan(ctx, 0, &Cohort{Date: today, Window: window, Shards: 2}))
	cutter := l.Cutter(today, 0)
	check(cutter.Load(ctx, numbered(2)))
	first, last := must(cutter.Cut(ctx, 1, selected)), must(cutter.Cut(ctx, 1, selected))
	check(cutter.Done(ctx, 0))
	move(first, outcome.Selected, outcome.Sent)
	move(last, outcome.Selected, outcome.Sent)
	wantFinished("with a shard unselected", false)
	check(l.Cutter(today, 1).Done(ctx, 0))
	wantFinished("with every reader sent", true)
	move(last, outcome.Sent, outcome.Generated)
	wantFinished("while the last chunk is retried", false)
	check(l.store.Purge(ctx, last.record()))
	wantFinished("when a scan misses an entry", false)
}

func TestASummaryReplacesItsDateUntilBothAreForgotten(t *testing.T) {
	l, ctx := start(t)(), t.Context()
	check(l.Plan(ctx, 0, &Cohort{Date: today, Window: window, Shards: 1}))
	chunk, view := cut(t, l, "a"), must(l.View(ctx))
	check(l.Summarise(ctx, v1alpha1.Day{Date: string(today), Sent: 1}))
	check(chunk.Update(ctx, func(e *Entry) bool { return e.MoveAll(outcome.Selected, outcome.Sent, "", clock(7)) }))
	check(view.CatchUp(ctx))
	if view.Summaries[today].Sent != 1 || len(view.Days) > 0 || !view.Touched[today] {
		t.Errorf("the view is %+v", view)
	}
	check(view.Forget(ctx, today))
	if fresh := must(l.View(ctx)); len(view.Summaries)+len(fresh.Summaries)+len(fresh.Days)+
		len(must(l.Day(ctx, today)).Cohorts) > 0 {
		t.Errorf("after forgetting, a fresh view is %+v", fresh)
	}
}
