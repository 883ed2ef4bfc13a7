package broker

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

// ErrNoStream means that no scheduler has configured the campaign's streams on this broker.
var ErrNoStream = jetstream.ErrStreamNotFound

// ErrHeld means that the stage may not work just now. A handler that returns it has not failed.
var ErrHeld = errors.New("the stage is on hold")

// ErrFull means that the server, or the account, has used up its storage.
var ErrFull = errors.New("NATS is out of storage: raise spec.nats.managed.storage or the limit of your own server " +
	"or account, or make room on the disk of --data")

func isFull(err error) bool {
	const accountResourcesExceeded, insufficientResources = 10002, 10023
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (api.ErrorCode == accountResourcesExceeded || api.ErrorCode == insufficientResources)
}

// OnFull sets what is done, before the request returns, when one fails with ErrFull.
func (b *Broker) OnFull(do func(context.Context) error) { b.onFull.Store(&do) }
