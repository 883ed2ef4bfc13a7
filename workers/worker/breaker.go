package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"daybreak.email/daybreak/internal/provider"
	"daybreak.email/daybreak/internal/scheduler/status"
	"daybreak.email/daybreak/internal/store/broker"
)

// clearEvery is how often a healthy worker clears a problem that a dead one may have left.
const clearEvery = 10 * time.Second

// Breaker keeps an outage from using up readers. After a failure all callers
// wait, and one at a time goes ahead as a probe, ever more rarely, until one
// succeeds. Meanwhile the scheduler is told why.
type Breaker struct {
	worker *Worker
	Name   string
	// Reason is the condition's reason for an outage.
	Reason string

	mu       sync.Mutex
	failures int // Of the first call and the probes since.
	downAt   time.Time
	failedAt time.Time
	probeAt  time.Time
	probing  bool
	changed  Signal
	// clearedAt is when the scheduler was last told that all is well.
	clearedAt time.Time
}

func (w *Worker) NewBreaker(name, reason string) *Breaker {
	return &Breaker{worker: w, Name: name, Reason: reason}
}

// Call waits its turn, runs do and notes how it went.
func (d *Breaker) Call(ctx context.Context, do func() error) error {
	probe, err := d.Await(ctx)
	if err != nil {
		return err
	}
	return d.run(ctx, probe, do)
}

// Try is call for a caller that cannot wait. It reports whether it ran do.
func (d *Breaker) Try(ctx context.Context, do func() error) (bool, error) {
	over, cancel := context.WithCancel(ctx)
	cancel()
	probe, err := d.Await(over)
	if err != nil {
		return false, nil
	}
	return true, d.run(ctx, probe, do)
}

func (d *Breaker) run(ctx context.Context, probe bool, do func() error) error {
	defer d.Release(probe)
	start := time.Now()
	err := do()
	d.worker.Metrics.Called(d.Name, start, err)
	d.Observe(ctx, start, err)
	return err
}

// Await returns when the caller may go ahead. The caller must then call release.
func (d *Breaker) Await(ctx context.Context) (probe bool, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.failures > 0 {
		wait := time.Until(d.probeAt)
		switch {
		case d.probing:
			wait = time.Hour
		case wait <= 0:
			d.probing = true
			return true, nil
		}
		if err := d.changed.Wait(ctx, &d.mu, wait); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (d *Breaker) Release(probe bool) {
	if probe {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.probing = false
		d.changed.Broadcast()
	}
}

func (d *Breaker) Down() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.failures > 0
}

// DownFor returns how long the outage has lasted, or 0.
func (d *Breaker) DownFor() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failures == 0 {
		return 0
	}
	return time.Since(d.downAt)
}

// Observe notes the result of a call that began at start.
func (d *Breaker) Observe(ctx context.Context, start time.Time, err error) {
	if ctx.Err() != nil || errors.Is(err, broker.ErrHeld) {
		return
	}
	if tell, problem := d.note(start, err); tell {
		// If this is lost, the next probe or success says it again.
		_ = d.worker.Broker.Report(ctx, d.worker.Role, d.Name, problem)
	}
}

// note reports whether the scheduler should be told, and of which problem, if any.
func (d *Breaker) note(start time.Time, err error) (bool, *broker.Problem) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	if d.failures > 0 && !start.After(d.failedAt) { // It was under way before the outage was known.
		return false, nil
	}
	if err == nil {
		if d.failures == 0 && now.Sub(d.clearedAt) < clearEvery {
			return false, nil
		}
		d.failures, d.clearedAt = 0, now
		d.changed.Broadcast()
		return true, nil
	}
	if d.failures++; d.failures == 1 {
		d.downAt = now
	}
	wait := broker.Backoff(d.failures)
	if throttled, ok := errors.AsType[*provider.Throttled](err); ok {
		wait = max(wait, min(throttled.Wait, time.Minute))
	}
	p := status.ProblemOf(d.Reason, err)
	if p.Stalled { // A person needs a while, and providers block a client that keeps asking.
		wait = max(wait, 2*time.Second)
	}
	d.failedAt, d.probeAt = now, now.Add(wait)
	// One failure is routine.
	return p.Stalled || d.failures > 1, &broker.Problem{Config: d.worker.Hash, Reason: p.Reason, Message: p.Message, Stalled: p.Stalled}
}

// Signal is a sync.Cond whose wait can time out and be cancelled.
type Signal struct{ waiters chan struct{} }

// Wait unlocks mu until the next broadcast, for at most a while.
func (s *Signal) Wait(ctx context.Context, mu *sync.Mutex, longest time.Duration) error {
	if s.waiters == nil {
		s.waiters = make(chan struct{})
	}
	woken, timer := s.waiters, time.NewTimer(longest)
	defer timer.Stop()
	mu.Unlock()
	defer mu.Lock()
	select {
	case <-woken:
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// Broadcast must be called with the lock held.
func (s *Signal) Broadcast() {
	if s.waiters != nil {
		close(s.waiters)
		s.waiters = nil
	}
}

// AnsweredWithin reports whether the last call succeeded, and not long ago.
func (d *Breaker) AnsweredWithin(period time.Duration) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.failures == 0 && time.Since(d.clearedAt) < period
}
