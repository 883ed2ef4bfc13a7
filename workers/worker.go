// Package workers owns the roles that do a campaign's work. Each stage's
// handler reads the ledger, does what is left of one shard or chunk, and
// writes down what it did, so it can be stopped or repeated at any point.
package workers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/render"
	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/ledger"
	"daybreak.email/daybreak/internal/store/suppress"
)

// Options configure a worker.
type Options struct {
	Config  *campaign.Config
	Secrets campaign.Secrets
	Log     *slog.Logger
	// Metrics, if set, gets the worker's metrics.
	Metrics prometheus.Registerer
	// NATS options reach a broker that the spec does not name.
	NATS []nats.Option
	// Public is the address on which the feedback role takes unsubscribes and events, if any.
	Public string
	// Listen replaces net.Listen, for tests in virtual time.
	Listen func(network, address string) (net.Listener, error)
	// Hurried says that every digest is due as soon as it is generated.
	Hurried bool
	// ChunkSize replaces the size in each cohort's plan, for tests and benchmarks.
	ChunkSize int
}

// worker is what every stage has.
type worker struct {
	Options
	role   campaign.Role
	hash   string // Of Config.
	broker *broker.Broker
	ledger *ledger.Ledger
	pacer  *broker.Pacer
	db     *audience.DB
	// rows reads as much of readers' rows as the stage needs.
	rows       func(context.Context, audience.When, []string) (*audience.Readers, error)
	templates  *render.Set
	metrics    *metrics
	suppressed *suppress.List
	// readable is the id of a reader whose row this process has read.
	readable atomic.Pointer[string]

	database, template, storage *dependency
}

// Run works in a role until ctx ends, and then finishes what is in flight. It
// waits out a broker that is down, and fails only on a bad configuration.
func Run(ctx context.Context, role campaign.Role, opts Options) error {
	opts.Log = cmp.Or(opts.Log, slog.Default()).With("stage", role)
	if opts.Listen == nil {
		opts.Listen = net.Listen
	}
	w := &worker{Options: opts, role: role, hash: opts.Config.Hash(), metrics: newMetrics(opts.Metrics, opts.Config, role)}
	var err error
	if w.templates, err = render.Compile(opts.Config); err != nil {
		return err
	}
	if w.broker = connect(ctx, opts); w.broker == nil {
		return nil
	}
	defer w.broker.Close()
	w.ledger, w.suppressed, w.pacer = ledger.New(w.broker), suppress.New(w.broker), w.broker.Pacer(role)
	guarding, stopGuarding := context.WithCancel(context.WithoutCancel(ctx))
	defer stopGuarding()
	go w.ledger.Guard(guarding)
	if role == campaign.Feedback {
		return runFeedback(ctx, w)
	}
	w.db = audience.Open(opts.Config.Spec.Audience, opts.Secrets)
	defer w.db.Close()
	w.rows = w.db.Read
	w.database = w.dependOn("database", "DatabaseUnavailable")
	w.template = w.dependOn("template", "InvalidTemplate")
	w.storage = w.dependOn("broker", "BrokerUnavailable")

	consumer := broker.Consumer{Stage: role, Observe: w.metrics.event, Log: opts.Log}
	switch role {
	case campaign.Shard:
		w.rows = w.db.Screen
		consumer.Slots, consumer.Handle = shardSlots, (&selector{worker: w}).handle
	case campaign.Generate:
		g, err := newGenerator(w)
		if err != nil {
			return err
		}
		consumer.Slots, consumer.Handle = generateSlots, w.withChunk(g.generate)
	case campaign.Send:
		s := newSender(w)
		defer s.provider.Close()
		var watching sync.WaitGroup
		defer watching.Wait()
		watching.Go(func() { s.watchProvider(ctx) })
		consumer.Slots, consumer.Handle = s.slots(), w.withChunk(s.send)
	default:
		return fmt.Errorf("there is no role %q: use shard, generate, send or feedback", role)
	}
	w.broker.Consume(ctx, consumer)
	return nil
}

// connect returns the broker, or nil if ctx ends first.
func connect(ctx context.Context, opts Options) *broker.Broker {
	for failures := 1; ; failures++ {
		b, err := broker.Connect(opts.Config, opts.Secrets, opts.NATS...)
		if err == nil {
			return b
		}
		opts.Log.Warn("waiting for the broker", "error", errs.Scrub(err.Error()))
		if broker.Sleep(ctx, min(broker.Backoff(failures), 2*time.Second)) != nil {
			return nil
		}
	}
}

// awaitTerms waits until the scheduler lets this stage work.
func (w *worker) awaitTerms(ctx context.Context) (broker.Terms, error) {
	terms, err := w.pacer.Await(ctx)
	if err == nil {
		w.ledger.Trust(terms)
	}
	return terms, err
}

// takeSlot is Pacer.Take, for work that began under some terms.
func (w *worker) takeSlot(ctx context.Context, began broker.Terms, readers int, longest time.Duration) (broker.Slot, error) {
	slot, err := w.pacer.Take(ctx, readers, longest)
	if err != nil {
		return slot, err
	}
	if !slot.Since.Equal(began.Since) { // What was read came from another ledger.
		return slot, broker.ErrHeld
	}
	w.ledger.Trust(slot.Terms)
	return slot, nil
}

// job is a chunk in a stage's hands.
type job struct {
	*ledger.Chunk
	terms broker.Terms
}

// withChunk makes an event handler of a function that works on what is left of a chunk.
func (w *worker) withChunk(work func(context.Context, job) error) func(context.Context, broker.Event) error {
	return func(ctx context.Context, event broker.Event) error {
		terms, err := w.awaitTerms(ctx)
		if err != nil {
			return err
		}
		chunk, err := w.ledger.Chunk(ctx, ledger.KeyOf(event))
		if err == nil {
			err = w.update(ctx, chunk, func(e *ledger.Entry) bool { return e.Lapse(chunk.Date, terms, w.broker.Now()) })
		}
		if err == nil {
			err = work(ctx, job{Chunk: chunk, terms: terms})
		}
		if err == nil && w.role != campaign.Feedback && chunk.Tally().Next == nil { // Otherwise a later stage does it.
			err = chunk.Queue(ctx, broker.WriteBack)
		}
		if errors.Is(err, ledger.ErrGone) {
			return nil
		}
		return err
	}
}

// update is Chunk.Update, and counts the readers that it moved.
func (w *worker) update(ctx context.Context, chunk *ledger.Chunk, edit func(*ledger.Entry) bool) error {
	before := make([]ledger.State, len(chunk.IDs))
	changed := false
	err := chunk.Update(ctx, func(e *ledger.Entry) bool {
		for i := range e.Readers {
			before[i] = e.Readers[i].State
		}
		changed = edit(e)
		return changed
	})
	if err == nil && changed {
		w.metrics.moved(before, chunk.Readers)
	}
	return err
}

// waitFor waits for a time that is near, and otherwise asks for the event again then.
func (w *worker) waitFor(ctx context.Context, at time.Time) error {
	if at.Sub(w.broker.Now()) > 2*broker.Early {
		return broker.Later{At: at}
	}
	return w.broker.SleepUntil(ctx, at)
}

func (w *worker) when(j job) audience.When {
	return audience.When{Now: w.broker.Now(), Date: string(j.Date), TargetAt: j.TargetAt}
}

func (w *worker) checkColumns(ctx context.Context, columns []string) error {
	return w.template.call(ctx, func() error { return w.templates.CheckColumns(columns) })
}
