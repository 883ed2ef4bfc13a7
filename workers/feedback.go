package workers

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/provider/sendgrid/webhook"
	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/suppress"
)

// feedbackSlots is how many batches are folded at once, and how many are written back.
const feedbackSlots = 4

// feedback is the role that hears from readers and the provider. It stores
// what it hears before it answers, then folds that into the ledger and the
// suppressions, and last writes it back to the team's database.
type feedback struct {
	*worker
	writer *audience.Writer
	// gates is by the statements' field names.
	gates    map[string]*statementGate
	refusals refusals
}

// report is something that happened to a digest, as the queues store it. It holds no address.
type report struct {
	Kind    webhook.Kind `json:"kind"`
	Earlier bool         `json:"earlier,omitempty"`
	Ref     string       `json:"ref"`
	At      time.Time    `json:"at"`
	// Address is set for the kinds that change the suppressions.
	Address *suppress.Hash `json:"address,omitempty"`
	// Reader is known from the start for the built-in page, and otherwise once the ledger has been asked.
	Reader string `json:"reader,omitempty"`
	// Again is true if write-back has passed the report over before.
	Again bool `json:"again,omitempty"`
	// Dropped is why the provider discarded the mail, if it did.
	Dropped string `json:"dropped,omitempty"`
	// Unmatched stands in for Ref and Address in a delayed bounce, until its digest is found.
	Unmatched *suppress.Hash `json:"unmatched,omitempty"`
	// Link is the hash of what was clicked, if the campaign has its own unsubscribe link.
	Link *suppress.Hash `json:"link,omitempty"`
	// Reason, Items and Item are the parameters of a send or a skip.
	Reason string `json:"reason,omitempty"`
	Items  string `json:"items,omitempty"`
	Item   string `json:"item,omitempty"`
}

func (w *worker) publishReports(ctx context.Context, queue campaign.Role, reports []report, at time.Time) error {
	const perEvent = 1000 // Keeps an event well within the broker's 1 MiB.
	for len(reports) > 0 {
		n := min(len(reports), perEvent)
		data, err := json.Marshal(reports[:n])
		if err == nil {
			err = w.broker.Publish(ctx, queue, broker.Event{Data: string(data)}, at)
		}
		if err != nil {
			return err
		}
		reports = reports[n:]
	}
	return nil
}

// withReports makes an event handler of a function that takes a batch of reports.
func (f *feedback) withReports(work func(context.Context, []report) error) func(context.Context, broker.Event) error {
	return func(ctx context.Context, event broker.Event) error {
		var reports []report
		if err := json.Unmarshal([]byte(event.Data), &reports); err != nil || len(reports) == 0 {
			return err
		}
		if _, err := f.awaitTerms(ctx); err != nil {
			return err
		}
		return work(ctx, reports)
	}
}

func runFeedback(ctx context.Context, w *worker) error {
	f := &feedback{worker: w, gates: map[string]*statementGate{}}
	for _, field := range []string{"onSent", "onSkipped", "onOpened", "onClicked", "onUnsubscribed", "onBounced"} {
		f.gates[field] = &statementGate{dependency: w.dependOn(field, "WriteBackUnavailable"), rejections: map[batchKey]rejection{}}
	}
	ctx, stop := context.WithCancel(ctx)
	var consumers sync.WaitGroup
	defer func() {
		stop()
		consumers.Wait()
		if f.writer != nil {
			_ = f.writer.Close() // Every transaction has ended.
		}
	}()
	consume := func(queue campaign.Role, handle func(context.Context, broker.Event) error) {
		consumers.Go(func() {
			w.broker.Consume(ctx, broker.Consumer{Stage: queue, Slots: feedbackSlots, Handle: handle, Observe: w.metrics.event, Log: w.Log})
		})
	}
	// A shadow run still stores what it hears of earlier, real mail. That is acted on when the campaign is live again.
	if !w.Config.Shadow() {
		consume(campaign.Feedback, f.withReports(f.fold))
		if spec := w.Config.Spec.WriteBack; spec != nil {
			f.writer = audience.OpenWriter(spec.URLSecretRef, w.Secrets)
			reports, chunks := f.withReports(f.writeReports), f.withChunk(f.writeOutcomes)
			consume(broker.WriteBack, func(ctx context.Context, event broker.Event) error {
				if event.Data != "" {
					return reports(ctx, event)
				}
				return chunks(ctx, event)
			})
		}
	}
	return f.serve(ctx)
}
