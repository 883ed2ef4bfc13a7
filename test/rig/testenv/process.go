package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Process is one run of a program.
type Process struct {
	Cmd *exec.Cmd
	// Log has the standard output and the standard error, unless Cmd sends them elsewhere.
	Log Log

	exited chan struct{}
	err    error
}

// StartProcess starts a command. The caller must see that it ends.
func StartProcess(cmd *exec.Cmd) (*Process, error) {
	p := &Process{Cmd: cmd, exited: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.Log
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.Log
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		if err := cmd.Wait(); err != nil {
			p.err = fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, p.Log.Tail())
		}
		close(p.exited)
	}()
	return p, nil
}

// Start starts a command, which is killed when the test ends. A test that fails shows the end of its Log.
func Start(t testing.TB, name string, cmd *exec.Cmd) *Process {
	t.Helper()
	p, err := StartProcess(cmd)
	if err != nil {
		t.Fatalf("starting %s: %v", name, err)
	}
	t.Cleanup(func() {
		p.Kill()
		p.Log.ShowOnFailure(t, name)
	})
	return p
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.Cmd.Process.Signal(signal) }

// Kill returns once the process has ended.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.exited
}

// Wait waits for the process to end. Its error includes the end of the Log.
func (p *Process) Wait() error {
	<-p.exited
	return p.err
}

// EndsInTime waits for the process to end, and reports whether it did before Patience ran out.
func (p *Process) EndsInTime() bool { return PollFor(Patience, Often, p.HasExited) }

// HasExited reports whether the process has ended. From then on Cmd.ProcessState may be read.
func (p *Process) HasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Until polls for a condition, and gives up if the process or ctx ends.
func (p *Process) Until(ctx context.Context, holds func() bool) error {
	var held bool
	if !Poll(ctx, Often, func() bool { held = holds(); return held || p.HasExited() }) {
		return ctx.Err()
	}
	if !held {
		return fmt.Errorf("it ended early: %w", p.err)
	}
	return nil
}
