package local

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"daybreak.email/daybreak/internal/store/broker"
)

const lockName = "lock"

// Server is the embedded broker of a data directory. It opens no port.
type Server struct {
	dir string
	// nats is nil during a restart.
	nats atomic.Pointer[server.Server]
	lock *flock.Flock
	// witness is nil until a live campaign has run here, and unsaved is true while its file is behind.
	witness *witness
	unsaved bool
	// observer is testify's connection to the running broker. Making one costs more than all that it asks.
	observer *broker.Broker
}

// ErrInUse means that another process has the data directory.
var ErrInUse = errors.New("another daybreak is using it: stop that one first")

// OpenServer starts the broker of a data directory, which it creates if need be.
func OpenServer(dir string) (*Server, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("creating the data directory: %w", err)
	}
	s := &Server{dir: dir, lock: flock.New(filepath.Join(dir, lockName))}
	locked, err := s.lock.TryLock()
	if err == nil && !locked {
		err = ErrInUse
	}
	if err == nil {
		s.witness, err = readWitness(dir)
	}
	if err == nil {
		var running *server.Server
		running, _, err = s.startAudited(context.Background())
		s.nats.Store(running)
	}
	if err != nil {
		_ = s.lock.Close()
		return nil, fmt.Errorf("data directory %s: %w", dir, err)
	}
	return s, nil
}

// startAudited starts a broker that no client can reach yet.
func (s *Server) startAudited(ctx context.Context) (*server.Server, streams, error) {
	running, err := server.NewServer(&server.Options{
		JetStream: true, StoreDir: s.dir, SyncAlways: true,
		DontListen: true, NoSigs: true, NoLog: true,
	})
	if err != nil {
		return nil, streams{}, err
	}
	running.Start()
	var is streams
	if running.ReadyForConnections(time.Minute) && running.JetStreamEnabled() {
		is, err = s.audit(ctx, running)
	} else {
		err = errors.New("the embedded NATS did not start: check that the directory is writable and has room")
	}
	if err != nil {
		shutDown(running)
		return nil, is, err
	}
	return running, is, nil
}

// health returns why the broker takes no writes, or nil.
func (s *Server) health() error {
	running := s.nats.Load()
	if running == nil || !running.JetStreamEnabled() {
		return unwritable(s.dir, errors.New("the embedded NATS has stopped"))
	}
	// Its other complaints pass: it takes a stream that is just being made for one that is broken.
	for _, problem := range running.Healthz(&server.HealthzOptions{Details: true}).Errors {
		if _, cause, failed := strings.Cut(problem.Error, "write error: "); failed {
			return unwritable(s.dir, errors.New(cause))
		}
	}
	return nil
}

// InProcessConn connects to the broker that is running now.
func (s *Server) InProcessConn() (net.Conn, error) {
	if running := s.nats.Load(); running != nil {
		return running.InProcessConn()
	}
	return nil, net.ErrClosed
}

// Options connect to the server.
func (s *Server) Options() []nats.Option { return []nats.Option{nats.InProcessServer(s)} }

// Close stops the server and frees the directory.
func (s *Server) Close() {
	s.stop()
	_ = s.lock.Close()
}

func (s *Server) stop() {
	if s.observer != nil {
		s.observer.Close()
		s.observer = nil
	}
	if running := s.nats.Swap(nil); running != nil {
		shutDown(running)
	}
}

func shutDown(running *server.Server) {
	running.Shutdown()
	running.WaitForShutdown()
}
