package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// janitorScript outlives this process, however that ends: only then, or on
// remove, does its input close. Each line holds the id of the running program,
// or is empty when there is none.
const janitorScript = `
while read -r line; do pid=$line; done
if [ -n "$pid" ]; then kill -s "$1" "$pid"; sleep 1; fi
rm -rf "$2"`

var stopSignals = map[string]os.Signal{"QUIT": syscall.SIGQUIT, "KILL": syscall.SIGKILL}

// server is a database's process and directory.
type server struct {
	dir, port      string
	setup, command []string
	attributes     *syscall.SysProcAttr
	signal         os.Signal

	janitor   *exec.Cmd
	toJanitor io.WriteCloser
	process   *os.Process
	exited    chan struct{}
}

func newServer(stopSignal string) (*server, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "daybreak-db-")
	if err != nil {
		return nil, err
	}
	s := &server{dir: dir, port: port, signal: stopSignals[stopSignal]}
	s.janitor = exec.Command("sh", "-c", janitorScript, "janitor", stopSignal, dir)
	s.janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Out of Ctrl-C's reach.
	if s.toJanitor, err = s.janitor.StdinPipe(); err != nil {
		return nil, err
	}
	return s, s.janitor.Start()
}

// freePort stays below the ephemeral range, so that no outgoing connection
// takes the port while the server is starting or stopped.
func freePort() (string, error) {
	for range 100 {
		port := strconv.Itoa(15000 + rand.IntN(15000))
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			return port, listener.Close()
		}
	}
	return "", errors.New("no free port on 127.0.0.1")
}

func (s *server) spawn(args []string) (*exec.Cmd, error) {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = s.dir, log, log, s.attributes
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting %s (root needs user namespaces for PostgreSQL): %w", args[0], err)
	}
	fmt.Fprintln(s.toJanitor, cmd.Process.Pid)
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait() // Callers read ProcessState.
		fmt.Fprintln(s.toJanitor)
		close(exited)
	}()
	return cmd, nil
}

func (s *server) initialize() error {
	cmd, err := s.spawn(s.setup)
	if err != nil {
		return err
	}
	if <-s.exited; !cmd.ProcessState.Success() {
		return s.failure(s.setup[0] + " failed")
	}
	return nil
}

func (s *server) start(ping func(context.Context) error) error {
	if _, err := s.spawn(s.command); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	for ping(ctx) != nil {
		select {
		case <-s.exited:
			return s.failure(s.command[0] + " exited")
		case <-ctx.Done():
			return s.failure(s.command[0] + " did not become ready")
		case <-time.After(25 * time.Millisecond):
		}
	}
	return nil
}

func (s *server) failure(what string) error {
	log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return fmt.Errorf("%s:\n%s", what, log)
}

func (s *server) stop() {
	if s.process != nil {
		_ = s.process.Signal(s.signal) // It fails only if the process has ended.
		<-s.exited
	}
}

func (s *server) remove() {
	s.stop()
	s.toJanitor.Close()
	_ = s.janitor.Wait() // At worst a temporary directory is left.
}
