package fault_test

import (
	"bytes"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/test/rig/testenv"
	"daybreak.email/daybreak/test/rig/world"
)

// editing is a connection to NATS whose frames, both ways, go through an edit.
type editing struct {
	server *server.Server
	edit   func(world.Frame)
}

func (e editing) InProcessConn() (net.Conn, error) {
	upstream, err := e.server.InProcessConn()
	near, far := net.Pipe()
	for to, from := range map[net.Conn]net.Conn{upstream: far, far: upstream} {
		go func() {
			world.Relay(to, from, func(f world.Frame) bool { e.edit(f); return true })
			_ = to.Close()
		}()
	}
	return near, err
}

func TestAScanOutlivesWhatABusyClusterDoesToIt(t *testing.T) {
	t.Parallel()
	// Each changes one byte of the first frame that it matches.
	for name, misdirect := range map[string]func(world.Frame) (at int){
		"its first fetch finds no consumer": func(f world.Frame) int {
			if !strings.Contains(f.Subject, ".MSG.NEXT.") {
				return -1
			}
			return bytes.Index(f.Bytes, []byte("daybreak_"))
		},
		"a record comes after its fetch has ended": func(f world.Frame) int {
			if !bytes.HasPrefix(f.Bytes, []byte("HMSG")) || !strings.HasSuffix(f.Subject, ".key.5") {
				return -1
			}
			return len("HMSG ") + len(f.Subject) + 1 // The subscription's number.
		},
	} {
		t.Run(name, func(t *testing.T) {
			var once sync.Once
			struck := make(chan struct{})
			through := editing{startNATS(t, &server.Options{}, testenv.FreeAddress().Port), func(f world.Frame) {
				if at := misdirect(f); at >= 0 {
					once.Do(func() { f.Bytes[at] = '0'; close(struck) })
				}
			}}
			b, err := broker.Connect(&campaign.Config{Name: "daily"}, nil, nats.InProcessServer(through))
			must(t, err)
			defer b.Close()
			must(t, b.Configure(t.Context()))
			for i := range 10 {
				_, err := b.Ledger.Put(t.Context(),
					broker.Record{Key: fmt.Sprint("key.", i), Note: fmt.Sprint(i), Sequence: broker.AnySequence})
				must(t, err)
			}
			var seen string
			err = b.Ledger.Scan(t.Context(), broker.Scan{}, func(r broker.Record) error { seen += r.Note; return nil })
			if err != nil || seen != "0123456789" || !isClosed(struck) {
				t.Errorf("the scan saw %s, and ended with %v; the fault struck: %t", seen, err, isClosed(struck))
			}
		})
	}
}
