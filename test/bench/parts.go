package main

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"daybreak.email/daybreak/internal/local/manifest"
	"daybreak.email/daybreak/internal/scheduler"
	"daybreak.email/daybreak/test/rig/testenv/natstest"
)

// partVariable makes this program one of the parts, so that each can be measured as a process of its own.
const partVariable = "DAYBREAK_BENCH_PART"

var parts = map[string]func(ctx context.Context, args []string) error{"broker": runBroker, "scheduler": runScheduler}

// runBroker takes an address and a directory. Like the managed broker, it syncs every write.
func runBroker(ctx context.Context, args []string) error {
	host, portText, _ := net.SplitHostPort(args[0]) // FreeAddress made it.
	port, _ := strconv.Atoi(portText)
	if _, err := natstest.Serve(&server.Options{Host: host, Port: port, StoreDir: args[1],
		SyncAlways: true}); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// runScheduler takes a manifest, sends now, and prints each report as JSON.
func runScheduler(ctx context.Context, args []string) error {
	bundle, err := manifest.Load(args[0])
	if err != nil {
		return err
	}
	changed := make(chan struct{}, 1)
	s := scheduler.New(scheduler.Options{
		Config: bundle.Config, Secrets: bundle.Secrets, SendNow: true, Poll: 200 * time.Millisecond,
		Changed: func() {
			select {
			case changed <- struct{}{}:
			default:
			}
		},
	})
	go s.Run(ctx)
	for out := json.NewEncoder(os.Stdout); err == nil; {
		select {
		case <-changed:
			err = out.Encode(s.Report())
		case <-ctx.Done():
			return nil
		}
	}
	return err
}
