package fault_test

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait. It is long, since the cores may be shared.
const patience = 3 * time.Minute

// process is one of this binary's other programs. It keeps its arguments and its log across restarts.
type process struct {
	t             *testing.T
	name, program string
	args          []string
	// output holds what the last run printed.
	log, output string

	mu     sync.Mutex
	cmd    *exec.Cmd
	exited chan struct{}
}

func newProcess(t *testing.T, dir, name, program string, args ...string) *process {
	p := &process{t: t, name: name, program: program, args: args, log: filepath.Join(dir, name+".log"), output: filepath.Join(dir, name+".out")}
	t.Cleanup(func() {
		if p.hasExited() && !p.cmd.ProcessState.Success() && p.cmd.ProcessState.Exited() {
			t.Errorf("%s ended by itself", name)
		}
		p.kill()
		if log, _ := os.ReadFile(p.log); t.Failed() && len(log) > 0 && program != "nats" { // With -artifacts, every log is kept.
			t.Logf("the end of the log of %s:\n%s", name, log[max(0, len(log)-1500):])
		}
	})
	p.start()
	return p
}

func (p *process) start() {
	log, err := os.OpenFile(p.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	must(p.t, err)
	defer log.Close()
	output, err := os.Create(p.output)
	must(p.t, err)
	defer output.Close()
	self, err := os.Executable()
	must(p.t, err)
	cmd, exited := exec.Command(self, p.args...), make(chan struct{})
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), programVariable+"="+p.program), output, log
	_, err = cmd.StdinPipe()
	must(p.t, err)
	must(p.t, cmd.Start())
	go func() {
		_ = cmd.Wait() // Callers read ProcessState.
		close(exited)
	}()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cmd, p.exited = cmd, exited
}

func (p *process) signal(signal syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.cmd.Process.Signal(signal) // It fails only if the process has ended.
}

func (p *process) hasExited() bool { return isClosed(p.exited) }

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.exited
}

// restart starts processes again once a signal has ended all of them.
func restart(signal syscall.Signal, processes ...*process) {
	end(signal, processes...)
	for _, p := range processes {
		p.start()
	}
}

func end(signal syscall.Signal, processes ...*process) {
	for _, p := range processes {
		if p.hasExited() {
			p.t.Errorf("%s ended by itself", p.name)
		}
		p.signal(signal)
	}
	for _, p := range processes {
		await(p.t, p.name+" to end", p.hasExited)
	}
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// freeAddress stays below the ephemeral ports, so that no outgoing connection takes it while its server is down.
func freeAddress() string {
	for {
		address := fmt.Sprint("127.0.0.1:", 10000+rand.IntN(5000))
		if _, taken := addresses.LoadOrStore(address, true); taken {
			continue
		}
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
}

var addresses sync.Map
