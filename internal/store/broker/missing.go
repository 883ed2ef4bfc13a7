package broker

import "github.com/nats-io/nats.go/jetstream"

// ErrNoStream means that no scheduler has configured the campaign's streams on this broker.
var ErrNoStream = jetstream.ErrStreamNotFound
