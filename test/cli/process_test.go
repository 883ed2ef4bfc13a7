package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"daybreak.email/daybreak/test/rig/testenv"
)

// process is one run of the binary.
type process struct {
	*testing.T
	cmd            *exec.Cmd
	stdout, stderr testenv.Log
	running        *testenv.Process
}

func command(t *testing.T, args ...string) *process {
	p := &process{T: t, cmd: exec.Command(testenv.Binary(t), args...)}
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
	p.running = testenv.Start(p.T, "daybreak", p.cmd)
	return p
}

// typing gives the process its input.
func (p *process) typing(input string) *process {
	p.cmd.Stdin = strings.NewReader(input)
	return p
}

func (p *process) wait(code int) *process {
	p.Helper()
	if !p.running.EndsInTime() {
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
	testenv.Await(p.T, pattern, func() bool {
		if p.running.HasExited() {
			p.says(pattern)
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
