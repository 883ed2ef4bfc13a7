package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// process is a program under measurement.
type process struct {
	cmd     *exec.Cmd
	log     bytes.Buffer
	started time.Time
	// peak is the highest resident memory so far, in bytes. It comes from /proc,
	// since the figure in rusage starts from the size of the parent.
	peak   atomic.Int64
	exited chan struct{}
	err    error
}

func start(cmd *exec.Cmd) (*process, error) {
	p := &process{cmd: cmd, started: time.Now(), exited: make(chan struct{})}
	if cmd.Stderr = &p.log; cmd.Stdout == nil {
		cmd.Stdout = &p.log
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		if err := cmd.Wait(); err != nil {
			p.err = fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, p.log.Bytes()[max(0, p.log.Len()-2000):])
		}
		close(p.exited)
	}()
	go func() {
		for ticks := time.Tick(50 * time.Millisecond); ; {
			p.readPeak()
			select {
			case <-ticks:
			case <-p.exited:
				return
			}
		}
	}()
	return p, nil
}

func (p *process) readPeak() {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid)) // It goes with the process.
	var kilobytes int64
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(rest, &kilobytes); err == nil {
		p.peak.Store(kilobytes << 10)
	}
}

func (p *process) wait() error {
	<-p.exited
	return p.err
}

// failure is wait's error if the process has ended, and nil until then.
func (p *process) failure() error {
	select {
	case <-p.exited:
		return p.err
	default:
		return nil
	}
}

func (p *process) kill() {
	p.readPeak()
	_ = p.cmd.Process.Kill() // It fails only if the process has ended.
	<-p.exited
}

// cpu returns the user and system time that the process has used so far.
func (p *process) cpu() time.Duration {
	select {
	case <-p.exited:
		return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
	default:
		return readStat(p.cmd.Process.Pid).own
	}
}

// until polls for a condition, and gives up if the process ends.
func (p *process) until(ctx context.Context, done func() bool) error {
	for !done() {
		select {
		case <-p.exited:
			return fmt.Errorf("it ended early: %w", p.err)
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

// stat is the part of /proc/PID/stat that says where CPU went.
type stat struct {
	parent int
	// own is the process's time, and ended is that of the children that it has waited for.
	own, ended time.Duration
}

func readStat(pid int) stat {
	const tick = 10 * time.Millisecond // USER_HZ is 100 on every architecture that Go runs Linux on.
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return stat{}
	}
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	field := func(number int) int { // As proc(5) numbers them.
		n, _ := strconv.Atoi(fields[number-3])
		return n
	}
	return stat{parent: field(4), own: time.Duration(field(14)+field(15)) * tick, ended: time.Duration(field(16)+field(17)) * tick}
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It cannot fail with these arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// freeAddress returns a loopback address for a child to listen on.
func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func listening(address string) func() bool {
	return func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}
}
