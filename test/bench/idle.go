package main

import (
	"context"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
)

// idle watches `daybreak run` once it has taken its census, with the next target days away.
func idle(ctx context.Context, l *lab, name string) error {
	day := v1alpha1.Weekday(time.Now().AddDate(0, 0, 3).Weekday().String())
	o, err := workload{edit: func(s *spec) { s.Schedule.Days = []v1alpha1.Weekday{day} }}.prepare(ctx, l)
	if err != nil {
		return err
	}
	defer o.close()
	p, err := o.startRun(ctx, l, nil)
	if err != nil {
		return err
	}
	defer p.kill()
	passed := func(d time.Duration) func() bool { return func() bool { return time.Since(p.started) > d } }
	if err := p.Until(ctx, passed(l.idleFor/4)); err != nil {
		return err
	}
	began, cpu := time.Now(), p.cpu()
	if err := p.Until(ctx, passed(l.idleFor/4+l.idleFor)); err != nil {
		return err
	}
	l.report.section(name)
	l.report.line("daybreak run", "%.2f%% of a core, %s", 100*(p.cpu()-cpu).Seconds()/time.Since(began).Seconds(),
		megabytes(p.peak.Load()))
	return nil
}
