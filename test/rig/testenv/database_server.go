package testenv

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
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
	process   *Process
}

func newServer(stopSignal string) (*server, error) {
	dir, err := os.MkdirTemp("", "daybreak-db-")
	if err != nil {
		return nil, err
	}
	s := &server{dir: dir, port: strconv.Itoa(FreeAddress().Port), signal: stopSignals[stopSignal]}
	s.janitor = exec.Command("sh", "-c", janitorScript, "janitor", stopSignal, dir)
	s.janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Out of Ctrl-C's reach.
	if s.toJanitor, err = s.janitor.StdinPipe(); err != nil {
		return nil, err
	}
	return s, s.janitor.Start()
}

// spawn logs to a file, since the benchmark's servers run for long, and a server's children may outlive it.
func (s *server) spawn(args []string) error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = s.dir, log, log, s.attributes
	if s.process, err = StartProcess(cmd); err != nil {
		return fmt.Errorf("starting %s (root needs user namespaces for PostgreSQL): %w", args[0], err)
	}
	fmt.Fprintln(s.toJanitor, cmd.Process.Pid)
	return nil
}

// wait waits for the process, and has the janitor forget its id.
func (s *server) wait() error {
	defer fmt.Fprintln(s.toJanitor)
	return s.process.Wait()
}

func (s *server) initialize() error {
	if err := s.spawn(s.setup); err != nil {
		return err
	}
	if s.wait() != nil {
		return s.failure(s.setup[0] + " failed")
	}
	return nil
}

func (s *server) start(ping func(context.Context) error) error {
	if err := s.spawn(s.command); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	if err := s.process.Until(ctx, func() bool { return ping(ctx) == nil }); err != nil {
		return s.failure(fmt.Sprintf("%s did not become ready: %v", s.command[0], err))
	}
	return nil
}

func (s *server) failure(what string) error {
	log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return fmt.Errorf("%s:\n%s", what, log)
}

func (s *server) stop() {
	if s.process != nil {
		s.process.Signal(s.signal)
		_ = s.wait() // It ends by the signal.
	}
}

func (s *server) remove() {
	s.stop()
	s.toJanitor.Close()
	_ = s.janitor.Wait() // At worst a temporary directory is left.
}
