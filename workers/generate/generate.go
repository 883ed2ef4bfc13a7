// Package generate owns the role that asks the recommender about a chunk's readers, and stores its replies.
package generate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"daybreak.email/daybreak/internal/call"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/scheduler/status"
	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/source/recommender"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/internal/store/replies"
	"daybreak.email/daybreak/workers/worker"
)

const (
	generateSlots = 12
	// maxAsking bounds the readers that one replica is asking about, and so the rows and replies that it holds.
	maxAsking = 3 * ledger.MaxChunk
	// maxCalls bounds one replica's calls to the recommender: 640 a second at 300 ms each.
	maxCalls = 192
	// maxTries is how often a reader may fail while the recommender answers for others.
	maxTries = 5
)

// Run is the generate role.
func Run(ctx context.Context, w *worker.Worker) error {
	g, err := newGenerator(w)
	if err == nil {
		w.Consume(ctx, campaign.Generate, generateSlots, w.WithChunk(g.generate))
	}
	return err
}

// generator is the generate stage.
type generator struct {
	*worker.Worker
	source      recommender.Source
	recommender *call.Breaker
	calls       chan struct{}
	asking      *semaphore.Weighted
	// witness is the id of a reader that the recommender has answered for.
	witness atomic.Pointer[string]
	// room holds one number: how many chunks may start before the send queue is looked at again.
	room chan int64

	filler     *recommender.Filler
	allowEmpty bool
	streaks    streaks
}

func newGenerator(w *worker.Worker) (*generator, error) {
	source, err := recommender.New(w.Config, w.Secrets, w.DB, w.Templates.UsesData())
	if err == nil && source.Batched() { // A batch call names readers by their ids alone.
		w.Rows = w.DB.Screen
	}
	room := make(chan int64, 1)
	room <- 0
	return &generator{
		Worker: w, source: source, calls: make(chan struct{}, maxCalls), asking: semaphore.NewWeighted(maxAsking), room: room,
		recommender: w.NewBreaker("recommender", "RecommenderUnavailable"),
		filler:      recommender.NewFiller(w.Config.Spec.Recommender, w.DB),
		allowEmpty:  status.AllowsEmptyDays(&w.Config.Spec.Recommender),
	}, err
}

// question is one reader to ask the recommender about, and its answer.
type question struct {
	at     int // In the chunk.
	reader audience.Reader
	// answered is false until a call has given reply, whose Err is then the reader's own fault.
	answered bool
	reply    recommender.Reply
	// missing is true if the reply is empty, and there is evidence that it should not be.
	missing bool
}

// generate reads a chunk's rows, asks the recommender, stores the replies and schedules the send.
func (g *generator) generate(ctx context.Context, j worker.Job) error {
	if len(j.In(outcome.Selected)) == 0 {
		// The last attempt may have died just short of queueing.
		return errors.Join(j.Queue(ctx, campaign.Send), g.recheckEmpty(ctx, j))
	}
	if err := g.WaitFor(ctx, j.Generate.From); err != nil {
		return err
	}
	if err := g.skipIfSpent(ctx, j); err != nil {
		return err
	}
	waiting := j.In(outcome.Selected)
	if len(waiting) == 0 {
		return j.Queue(ctx, campaign.Send)
	}
	if err := g.awaitSenders(ctx); err != nil {
		return err
	}
	if err := g.awaitRecommender(ctx, j); err != nil {
		return err
	}
	if err := g.asking.Acquire(ctx, int64(len(waiting))); err != nil {
		return err
	}
	makeRoom := sync.OnceFunc(func() { g.asking.Release(int64(len(waiting))) })
	defer makeRoom()
	readers, _, err := g.Read(ctx, j, j.IDsAt(waiting))
	if err != nil {
		return err
	}
	found := worker.Outcomes{}
	questions := make([]question, 0, len(waiting))
	for i, at := range waiting {
		if _, v, ok := worker.Screen(&readers[i]); ok {
			questions = append(questions, question{at: at, reader: readers[i]})
		} else {
			found[at] = v
		}
	}

	askErr := g.doubtIfCutShort(ctx, j, g.ask(ctx, j, questions, makeRoom))
	askErr = cmp.Or(askErr, g.weighEmpty(ctx, j, questions))

	// What was answered is kept even if the rest was not, or the process is stopping.
	finishing, cancel := broker.Finishing(ctx)
	defer cancel()
	if err := g.record(finishing, j, questions, found); err != nil {
		return err
	}
	if err := errors.Join(j.Queue(finishing, campaign.Send), askErr); err != nil {
		return err
	}
	if len(j.In(outcome.Selected)) > 0 {
		return broker.Postponed{At: j.Generate.From}
	}
	return nil
}

// record stores the replies, and then moves their readers in the ledger.
func (g *generator) record(ctx context.Context, j worker.Job, questions []question, found worker.Outcomes) error {
	ids, replies := make([]string, 0, len(questions)), make([]recommender.Reply, 0, len(questions))
	tried, first := map[int]int{}, 0
	for _, q := range questions {
		v, lacking := g.Lacking(len(q.reply.Items))
		tries := j.Readers[q.at].Tries + 1
		switch {
		case !q.answered:
		case q.reply.Err != nil && tries < maxTries:
			tried[q.at] = tries
		case q.reply.Err != nil:
			found[q.at] = worker.Fail(q.reply.Err)
			g.Log.Warn("the recommender keeps failing for one reader", "chunk", j.Key.String(), "error", errs.Scrub(q.reply.Err.Error()))
		case q.missing:
			found[q.at] = worker.Skip(outcome.ReasonItemsMissing)
		case lacking:
			found[q.at] = v
		default:
			found[q.at] = worker.Outcome{State: outcome.Generated}
			ids, replies = append(ids, q.reader.ID), append(replies, q.reply)
			if !j.Readers[q.at].HadItems {
				first++
			}
		}
	}
	stored, err := g.store(ctx, j.Key, ids, replies)
	if err == nil {
		_, err = g.Spend(ctx, j, first)
	}
	if err != nil {
		return err
	}
	return g.UpdateChunk(ctx, j.Chunk, func(e *ledger.Entry) bool {
		now := g.Broker.Now()
		moved := found.Apply(e, outcome.Selected, now)
		if moved {
			e.Digests = slices.Concat(stored, e.Digests)
		}
		most := 0
		for at, tries := range tried {
			if p := &e.Readers[at]; p.State == outcome.Selected {
				p.Tries, most = tries, max(most, tries)
			}
		}
		if most > 0 { // Spread the tries over the time that there is, to outlast what ails these readers.
			again := now.Add(max(time.Second<<most/4, min(e.SendAt.Sub(now)/maxTries, 10*time.Minute)))
			e.Generate = schedule.Span{From: again, To: again}
		}
		return moved || most > 0
	})
}

// store returns the sequences of the stored replies. It waits out an outage
// rather than ask for them again, but leaves a full broker's last room to the senders.
func (g *generator) store(ctx context.Context, key ledger.Key, ids []string, answers []replies.Reply) ([]uint64, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var stored []uint64
	for parts, failures := replies.Pack(ids, answers), 0; len(parts) > 0; {
		sequence, err := g.Broker.Digests.Put(ctx, broker.Record{Key: key.String(), Data: parts[0], Sequence: broker.AnySequence})
		if err == nil {
			stored, parts = append(stored, sequence), parts[1:]
			continue
		}
		if failures++; errors.Is(err, broker.ErrFull) || call.Sleep(ctx, min(call.Backoff(failures), time.Second)) != nil {
			return nil, err
		}
	}
	return stored, nil
}
