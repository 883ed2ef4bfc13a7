package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"daybreak.email/daybreak/test/rig/testenv"
)

// patience covers the demo on a busy machine.
const patience = 3 * time.Minute

// process is one run of the binary.
type process struct {
	*testing.T
	cmd            *exec.Cmd
	stdout, stderr buffer
	done           chan struct{}
}

func command(t *testing.T, args ...string) *process {
	p := &process{T: t, cmd: exec.Command(testenv.Binary(t), args...), done: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	p.cmd.Env = append(os.Environ(), "TZ=UTC", "XDG_CACHE_HOME="+cacheOf(t))
	return p
}

var caches sync.Map

// cacheOf returns the cache directory that a test's processes share.
func cacheOf(t *testing.T) string {
	dir, _ := caches.LoadOrStore(t, t.TempDir())
	return dir.(string)
}

func start(t *testing.T, args ...string) *process { return command(t, args...).start() }

func (p *process) start() *process {
	p.Helper()
	if err := p.cmd.Start(); err != nil {
		p.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // wait reads the exit code.
		close(p.done)
	}()
	p.Cleanup(func() {
		_ = p.cmd.Process.Kill() // It has usually ended.
		<-p.done
	})
	return p
}

// typing gives the process its input.
func (p *process) typing(input string) *process {
	p.cmd.Stdin = strings.NewReader(input)
	return p
}

func (p *process) wait(code int) *process {
	p.Helper()
	select {
	case <-p.done:
	case <-time.After(patience):
		p.Fatalf("%v did not end:\n%s", p.cmd.Args[1:], p.output())
	}
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.Fatalf("%v exited with %d, want %d:\n%s", p.cmd.Args[1:], got, code, p.output())
	}
	return p
}

func (p *process) interrupt(code int) *process {
	p.Helper()
	if err := p.cmd.Process.Signal(os.Interrupt); err != nil {
		p.Fatal(err)
	}
	return p.wait(code)
}

func (p *process) output() string { return p.stdout.String() + p.stderr.String() }

// says wants the output to match each pattern.
func (p *process) says(patterns ...string) *process {
	p.Helper()
	matches(p.T, p.output(), patterns...)
	return p
}

func matches(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("want %q in:\n%s", pattern, text)
		}
	}
}

// await returns the first match of a pattern, once the output has one.
func (p *process) await(pattern string) (match string) {
	p.Helper()
	eventually(p.T, pattern, func() bool {
		select {
		case <-p.done:
			p.says(pattern)
		default:
		}
		if p.Failed() {
			p.FailNow()
		}
		match = regexp.MustCompile(pattern).FindString(p.output())
		return match != ""
	})
	return match
}

func (p *process) url() string { return p.await(`http://127\.0\.0\.1:\d+/\S*`) }

func decode[T any](p *process) (value T) {
	p.Helper()
	if err := json.Unmarshal([]byte(p.stdout.String()), &value); err != nil {
		p.Fatalf("%v: %v in:\n%s", p.cmd.Args[1:], err, p.output())
	}
	return value
}

type buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *buffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
