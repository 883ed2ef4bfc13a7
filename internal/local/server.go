package local

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

const lockName = "lock"

// Server is the embedded broker of a data directory. It opens no port.
type Server struct {
	dir  string
	nats *server.Server
	lock *flock.Flock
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
		err = s.start(dir)
	}
	if err != nil {
		_ = s.lock.Close()
		return nil, fmt.Errorf("data directory %s: %w", dir, err)
	}
	return s, nil
}

func (s *Server) start(dir string) (err error) {
	s.nats, err = server.NewServer(&server.Options{
		JetStream: true, StoreDir: dir, SyncAlways: true,
		DontListen: true, NoSigs: true, NoLog: true,
	})
	if err != nil {
		return err
	}
	s.nats.Start()
	if !s.nats.ReadyForConnections(time.Minute) || !s.nats.JetStreamEnabled() {
		s.nats.Shutdown()
		return errors.New("the embedded NATS did not start: check that the directory is writable and has room")
	}
	return nil
}

// Options connect to the server.
func (s *Server) Options() []nats.Option { return []nats.Option{nats.InProcessServer(s.nats)} }

// Close stops the server and frees the directory.
func (s *Server) Close() {
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
	_ = s.lock.Close()
}
