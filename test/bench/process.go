package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"daybreak.email/daybreak/internal/demo/inbox"
	"daybreak.email/daybreak/test/rig/testenv"
)

// process is a program under measurement.
type process struct {
	*testenv.Process
	started time.Time
	// peak is the highest resident memory so far, in bytes. It comes from /proc,
	// since the figure in rusage starts from the size of the parent.
	peak atomic.Int64
}

func start(cmd *exec.Cmd) (*process, error) {
	started := time.Now()
	running, err := testenv.StartProcess(cmd)
	if err != nil {
		return nil, err
	}
	p := &process{Process: running, started: started}
	go testenv.Poll(context.Background(), 50*time.Millisecond, func() bool {
		p.readPeak()
		return p.HasExited()
	})
	return p, nil
}

func (p *process) readPeak() {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Cmd.Process.Pid)) // It goes with the process.
	var kilobytes int64
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(rest, &kilobytes); err == nil {
		p.peak.Store(kilobytes << 10)
	}
}

// failure is Wait's error if the process has ended, and nil until then.
func (p *process) failure() error {
	if !p.HasExited() {
		return nil
	}
	return p.Wait()
}

// timeMails waits until the provider has so many mails, and returns the time from the first to the last.
func (p *process) timeMails(ctx context.Context, received *inbox.Counts, mails int) (time.Duration, error) {
	err := p.Until(ctx, func() bool { return received.Recipients.Load() > 0 })
	began := time.Now()
	if err == nil {
		err = p.Until(ctx, func() bool { return received.Recipients.Load() >= int64(mails) })
	}
	if err != nil {
		return 0, fmt.Errorf("after %d mails: %w\n%s", received.Recipients.Load(), err, p.Log.Tail())
	}
	return time.Since(began), nil
}

func (p *process) kill() {
	p.readPeak()
	p.Kill()
}

// cpu returns the user and system time that the process has used so far.
func (p *process) cpu() time.Duration {
	if p.HasExited() {
		return p.Cmd.ProcessState.UserTime() + p.Cmd.ProcessState.SystemTime()
	}
	return readStat(p.Cmd.Process.Pid).own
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
	return stat{
		parent: field(4), own: time.Duration(field(14)+field(15)) * tick,
		ended: time.Duration(field(16)+field(17)) * tick,
	}
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It cannot fail with these arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
