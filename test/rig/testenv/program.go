// Package testenv owns the throw-away servers that tests and the benchmark run
// against. They are real programs from PATH, on loopback, and none outlives the
// process that started it.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Program returns the path of a program on PATH. Without it the test is
// skipped, unless CI is set: there it fails.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err == nil {
		return path
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not on PATH, and CI may not skip the tests that need it", name)
	}
	t.Skipf("%s is not on PATH: `make test` installs it", name)
	return ""
}
