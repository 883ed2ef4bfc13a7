package broker

import (
	"context"
	"errors"
)

// Extent is how much a store holds.
type Extent struct {
	Records uint64 `json:"records"`
	// Newest is the sequence of the last record that can be read.
	Newest uint64 `json:"newest"`
	// Last is the last sequence that the server gave out. It remembers that when a file has been cut short.
	Last uint64 `json:"-"`
}

// Extent measures the store. A stream that is missing is empty.
func (s *Store) Extent(ctx context.Context) (Extent, error) {
	info, err := s.broker.info(ctx, s.kind)
	e := Extent{Records: info.State.Msgs, Last: info.State.LastSeq}
	if errors.Is(err, ErrNoStream) || (err == nil && e.Records == 0) {
		return e, nil
	}
	if err != nil {
		return e, err
	}
	newest, err := s.At(ctx, e.Last)
	if errors.Is(err, ErrNotFound) { // This way looks at every key.
		newest, err = s.Get(ctx, ">")
	}
	if e.Newest = newest.Sequence; errors.Is(err, ErrNotFound) {
		return e, nil
	}
	return e, err
}

// Name returns the name of the store's stream.
func (s *Store) Name() string { return s.broker.streamName(s.kind) }

// Replicated reports whether the streams have copies on several servers.
func (b *Broker) Replicated() bool { return b.replicas > 1 }

// Reconnects counts the times that the connection has come back.
func (b *Broker) Reconnects() uint64 { return b.conn.Stats().Reconnects }
