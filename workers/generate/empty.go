package generate

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/source/recommender"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/workers/worker"
)

// recheckCalls is how many readers of an empty day are asked about again, if each costs a call.
const recheckCalls = 20

func (q *question) hasItems() bool { return q.answered && len(q.reply.Items) > 0 }

func (q *question) isEmpty() bool { return q.answered && q.reply.Err == nil && len(q.reply.Items) == 0 }

// unpaced returns a job for more questions like j's, to be asked at once. It keeps none of j's readers in memory.
func unpaced(j worker.Job) worker.Job {
	entry := &ledger.Entry{TargetAt: j.TargetAt, SendAt: j.SendAt}
	return worker.Job{Chunk: &ledger.Chunk{Key: j.Key, Entry: entry}, Permit: j.Permit}
}

// weighEmpty takes in a chunk's answers. After an unlikely run of readers without items it asks again about one of
// them, and about readers who had some. If theirs are gone, this chunk's are missing, which makes the day faulty.
func (g *generator) weighEmpty(ctx context.Context, j worker.Job, questions []question) error {
	if g.allowEmpty {
		return nil
	}
	atOnce := unpaced(j)
	var suspect *question
	var witnesses []witness
	var mended bool
	g.streaks.with(j.Date, func(s *streak) { suspect, witnesses, mended = s.weigh(questions, atOnce) })
	var lost bool
	var err error
	if suspect != nil && !mended { // The fault may be over already.
		asked := []question{{reader: suspect.reader}}
		_, err = g.askPaced(ctx, atOnce, asked)
		mended = asked[0].hasItems()
	}
	if mended {
		err = g.Ledger.ReopenEmpty(ctx, j.Date)
	} else if err == nil {
		lost, err = g.haveLostItems(ctx, j, witnesses)
	}
	if mended || err != nil { // Nothing vouches for this chunk's empty answers, so it comes again for those readers.
		for i := range questions {
			questions[i].answered = questions[i].answered && !questions[i].isEmpty()
		}
		return err
	}
	if lost {
		g.streaks.with(j.Date, func(s *streak) { s.lost = true })
		for i := range questions {
			questions[i].missing = questions[i].isEmpty()
		}
	}
	return nil
}

// haveLostItems reports whether there are witnesses to ask, and none of them has items now.
func (g *generator) haveLostItems(ctx context.Context, j worker.Job, witnesses []witness) (lost bool, err error) {
	writeBack := g.Config.Spec.WriteBack
	for _, w := range witnesses {
		mailed := w.job.Key != j.Key && !g.Broker.Now().Before(w.job.SendAt)
		if mailed && writeBack != nil && writeBack.OnSent != "" { // That may have used their items up.
			continue
		}
		asked := []question{{reader: w.reader}}
		if _, err := g.askPaced(ctx, worker.Job{Chunk: w.job.Chunk, Permit: j.Permit}, asked); err != nil || asked[0].hasItems() {
			return false, err
		}
		lost = lost || asked[0].isEmpty()
	}
	return lost, nil
}

// recheckEmpty asks about some of a chunk's readers who got nothing on a faulty day. If any has items
// now, all such readers of the date are asked about again. Until then the ledger stays as it is.
func (g *generator) recheckEmpty(ctx context.Context, j worker.Job) error {
	empty := j.Empty()
	if len(empty) == 0 || !g.Broker.Now().Before(j.Expires) {
		return nil
	}
	if doubted, err := g.Ledger.DoubtsEmpty(ctx, j.Date); err != nil || !doubted {
		return err
	}
	most := recheckCalls
	if g.source.Batched() {
		most = campaign.Batch
	}
	rand.Shuffle(len(empty), func(a, b int) { empty[a], empty[b] = empty[b], empty[a] })
	readers, err := g.askable(ctx, j, j.IDsAt(empty[:min(len(empty), most)]))
	if err != nil {
		return err
	}
	questions := make([]question, len(readers))
	for i := range readers {
		questions[i].reader = readers[i]
	}
	_, _ = g.askPaced(ctx, unpaced(j), questions) // The scheduler has the rest asked about soon anyway.
	replies := make([]recommender.Reply, len(questions))
	for i := range questions {
		replies[i] = questions[i].reply
	}
	if err := g.filler.Fill(ctx, g.When(j), replies); err != nil {
		return err
	}
	if !slices.ContainsFunc(replies, func(r recommender.Reply) bool { return len(r.Items) > 0 }) {
		return nil
	}
	g.streaks.with(j.Date, func(s *streak) { s.lost = false })
	return g.Ledger.ReopenEmpty(ctx, j.Date)
}

// doubtIfCutShort has the date's earlier empty answers asked for again, if err says that batches are cut short.
func (g *generator) doubtIfCutShort(ctx context.Context, j worker.Job, err error) error {
	if stalling, ok := errors.AsType[*errs.Stalling](err); ok && stalling.Reason == recommender.DependsOnBatch {
		return errors.Join(err, g.Ledger.DoubtEmpty(ctx, j.Date))
	}
	return err
}
