package testenv

import (
	"log/slog"
	"strings"
	"sync"
	"testing"
)

// Log collects output, and may be read while it is written. The zero value is ready for use.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Logger returns a logger that writes to l, at every level.
func (l *Log) Logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(l, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

// Tail returns the last screenful.
func (l *Log) Tail() string {
	text := l.String()
	return text[max(0, len(text)-3000):]
}

// ShowOnFailure adds the end of the log to the output of a test that has failed.
func (l *Log) ShowOnFailure(t testing.TB, whose string) {
	if tail := l.Tail(); t.Failed() && tail != "" {
		t.Logf("the end of the log of %s:\n%s", whose, tail)
	}
}
