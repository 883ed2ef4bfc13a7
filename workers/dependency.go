package workers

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

// dependency keeps an outage from using up readers. After a failure all callers
// wait, and one at a time goes ahead as a probe, ever more rarely, until one
// succeeds. Meanwhile the scheduler is told why.
type dependency struct {
	worker *worker
	name   string
	// reason is the condition's reason for an outage.
	reason string

	mu       sync.Mutex
	failures int // Of the first call and the probes since.
	downAt   time.Time
	failedAt time.Time
	probeAt  time.Time
	probing  bool
	changed  signal
	// clearedAt is when the scheduler was last told that all is well.
	clearedAt time.Time
}

func (w *worker) dependOn(name, reason string) *dependency {
	return &dependency{worker: w, name: name, reason: reason}
}

// call waits its turn, runs do and notes how it went.
func (d *dependency) call(ctx context.Context, do func() error) error {
	probe, err := d.await(ctx)
	if err != nil {
		return err
	}
	return d.run(ctx, probe, do)
}

// try is call for a caller that cannot wait. It reports whether it ran do.
func (d *dependency) try(ctx context.Context, do func() error) (bool, error) {
	over, cancel := context.WithCancel(ctx)
	cancel()
	probe, err := d.await(over)
	if err != nil {
		return false, nil
	}
	return true, d.run(ctx, probe, do)
}

func (d *dependency) run(ctx context.Context, probe bool, do func() error) error {
	defer d.release(probe)
	start := time.Now()
	err := do()
	d.worker.metrics.called(d.name, start, err)
	d.observe(ctx, start, err)
	return err
}

// await returns when the caller may go ahead. The caller must then call release.
func (d *dependency) await(ctx context.Context) (probe bool, err error) {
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
		if err := d.changed.wait(ctx, &d.mu, wait); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (d *dependency) release(probe bool) {
	if probe {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.probing = false
		d.changed.broadcast()
	}
}

func (d *dependency) down() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.failures > 0
}

// downFor returns how long the outage has lasted, or 0.
func (d *dependency) downFor() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failures == 0 {
		return 0
	}
	return time.Since(d.downAt)
}

// observe notes the result of a call that began at start.
func (d *dependency) observe(ctx context.Context, start time.Time, err error) {
	if ctx.Err() != nil || errors.Is(err, broker.ErrHeld) {
		return
	}
	if tell, problem := d.note(start, err); tell {
		// If this is lost, the next probe or success says it again.
		_ = d.worker.broker.Report(ctx, d.worker.role, d.name, problem)
	}
}

// note reports whether the scheduler should be told, and of which problem, if any.
func (d *dependency) note(start time.Time, err error) (bool, *broker.Problem) {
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
		d.changed.broadcast()
		return true, nil
	}
	if d.failures++; d.failures == 1 {
		d.downAt = now
	}
	wait := broker.Backoff(d.failures)
	if throttled, ok := errors.AsType[*provider.Throttled](err); ok {
		wait = max(wait, min(throttled.Wait, time.Minute))
	}
	p := status.ProblemOf(d.reason, err)
	if p.Stalled { // A person needs a while, and providers block a client that keeps asking.
		wait = max(wait, 2*time.Second)
	}
	d.failedAt, d.probeAt = now, now.Add(wait)
	// One failure is routine.
	return p.Stalled || d.failures > 1, &broker.Problem{Config: d.worker.hash, Reason: p.Reason, Message: p.Message, Stalled: p.Stalled}
}

// signal is a sync.Cond whose wait can time out and be cancelled.
type signal struct{ waiters chan struct{} }

// wait unlocks mu until the next broadcast, for at most a while.
func (s *signal) wait(ctx context.Context, mu *sync.Mutex, longest time.Duration) error {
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

// broadcast must be called with the lock held.
func (s *signal) broadcast() {
	if s.waiters != nil {
		close(s.waiters)
		s.waiters = nil
	}
}
