package broker

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/schedule"
)

const (
	// dueSubject is where events wait for a worker. Until they are due they lie under laterSubject.
	dueSubject   = "due"
	laterSubject = "later."

	eventVersion = 1

	// Early is how long before its time an event may arrive: schedules are in
	// whole seconds, and are set ahead of the lag with which they fire.
	Early = time.Second + firingLag
	// firingLag covers the 0.2 to 0.35 s by which the server fires late.
	firingLag = 400 * time.Millisecond
)

// WriteBack names the feedback role's second queue, which lets the first keep moving while the team's database is down.
const WriteBack campaign.Role = "writeback"

// LongestPause is the longest that write-back puts off a failing statement's work. It is less than problemLife.
const LongestPause = 2 * time.Minute

// Event points at work that the ledger describes. It may be repeated or lost
// without harm: the ledger says what is left, and the sweep asks again.
type Event struct {
	Version int           `json:"v"`
	Date    schedule.Date `json:"date,omitempty"`
	Shard   int           `json:"shard,omitempty"`
	// N is the cohort for the shard stage, and the chunk for the others. With Confirm, it only tells events apart.
	N int `json:"n,omitempty"`
	// CensusSince, in an event without a date, asks for a census no older than this.
	CensusSince time.Time `json:"censusSince,omitzero"`
	// Confirm asks the shard stage whether the database shows recent unsubscribes.
	Confirm bool `json:"confirm,omitempty"`
	// Data makes the event itself the record: it is for the feedback role, whose queues are durable.
	Data string `json:"data,omitempty"`
}

// String names the work, in logs and subjects.
func (e Event) String() string {
	switch {
	case e.Data != "":
		return fmt.Sprintf("data.%.16x", sha256.Sum256([]byte(e.Data)))
	case e.Confirm:
		return fmt.Sprintf("confirm.%d", e.N)
	case e.Date == "":
		return "census"
	}
	return fmt.Sprintf("%s.%d.%d", e.Date, e.Shard, e.N)
}

// Publish queues an event for a stage, to arrive at a time or up to Early
// before it. It replaces the same work's event, if that is still to come.
func (b *Broker) Publish(ctx context.Context, stage campaign.Role, event Event, at time.Time) error {
	event.Version = eventVersion
	data, err := json.Marshal(event)
	if err != nil {
		return err
	}
	prefix := b.subject(string(stage))
	subject := prefix + dueSubject
	var options []jetstream.PublishOpt
	if fire := at.Add(-firingLag).Truncate(time.Second); fire.After(b.Now()) {
		options = append(options, jetstream.WithScheduleAt(fire), jetstream.WithScheduleTarget(subject))
		subject = prefix + laterSubject + event.String()
	}
	return b.request(ctx, string(stage), func(ctx context.Context, _ jetstream.Stream) error {
		_, err := b.js.Publish(ctx, subject, data, options...)
		return err
	})
}

// Queue counts a stage's events that are due.
type Queue struct {
	// Waiting events have reached no worker yet.
	Waiting int64
	// Held events are with a worker.
	Held int64
}

// Queue returns the state of a stage's queue.
func (b *Broker) Queue(ctx context.Context, stage campaign.Role) (Queue, error) {
	consumer, err := b.consumer(ctx, stage)
	if err != nil {
		return Queue{}, err
	}
	info := consumer.CachedInfo()
	return Queue{Waiting: int64(info.NumPending), Held: int64(info.NumAckPending)}, nil
}

// Stored counts all of a stage's events, due or not.
func (b *Broker) Stored(ctx context.Context, stage campaign.Role) (events int64, err error) {
	err = b.request(ctx, string(stage), func(ctx context.Context, _ jetstream.Stream) error {
		fresh, err := b.js.Stream(ctx, b.streamName(string(stage)))
		if err == nil {
			events = int64(fresh.CachedInfo().State.Msgs)
		}
		return err
	})
	return events, err
}

// Clear drops all of a stage's events.
func (b *Broker) Clear(ctx context.Context, stage campaign.Role) error {
	return b.request(ctx, string(stage), func(ctx context.Context, stream jetstream.Stream) error {
		return stream.Purge(ctx)
	})
}

func (b *Broker) consumer(ctx context.Context, stage campaign.Role) (consumer jetstream.Consumer, err error) {
	err = b.request(ctx, string(stage), func(ctx context.Context, stream jetstream.Stream) (err error) {
		consumer, err = stream.Consumer(ctx, consumerName)
		return err
	})
	return consumer, err
}
