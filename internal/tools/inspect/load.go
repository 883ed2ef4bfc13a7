package inspect

import (
	"time"

	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/scheduler/snapshot"
)

// levelUnplanned gives each cohort that is not planned yet the span that the scheduler
// will generate it in, if the recommender is free from a time on. The cohorts are in order of target.
func levelUnplanned(cohorts []snapshot.Cohort, free time.Time) {
	demands := make([]schedule.Demand, len(cohorts))
	for i, c := range cohorts {
		demands[i] = schedule.Demand{Window: c.Window, Readers: c.Expected}
	}
	for i := range cohorts {
		if cohorts[i].Generate.To.IsZero() {
			cohorts[i].Generate = schedule.Level(free, demands[i:])
		}
		free = schedule.Latest(free, cohorts[i].Generate.To)
	}
}

// Load is the readers a second that two stages pass, in equal steps over a span.
type Load struct {
	schedule.Span
	Generate []float64 `json:"generate"`
	Send     []float64 `json:"send"`
}

func newLoad(over schedule.Span, steps int) Load {
	return Load{Span: over, Generate: make([]float64, steps), Send: make([]float64, steps)}
}

// PlannedLoad returns the load that cohorts are planned to cause.
func PlannedLoad(cohorts []snapshot.Cohort, over schedule.Span, steps int) Load {
	load := newLoad(over, steps)
	for _, c := range cohorts {
		load.spread(load.Generate, c.Generate, c.Expected)
		load.spread(load.Send, c.Send, c.Expected)
	}
	return load
}

// ActualLoad returns the load that a scheduler observed.
func ActualLoad(activity []snapshot.Activity, over schedule.Span, steps int) Load {
	load := newLoad(over, steps)
	for _, a := range activity {
		load.spread(load.Generate, a.Span, a.Generated)
		load.spread(load.Send, a.Span, a.Sent)
	}
	return load
}

// spread adds readers evenly over a span. An empty span is work that is due at
// once, which has no planned rate.
func (l Load) spread(rates []float64, span schedule.Span, readers int64) {
	if span.Length() <= 0 || l.Length() <= 0 {
		return
	}
	rate, step := float64(readers)/span.Length().Seconds(), l.Length().Seconds()/float64(len(rates))
	from, to := span.From.Sub(l.From).Seconds()/step, span.To.Sub(l.From).Seconds()/step
	for i := max(0, int(from)); i < len(rates) && float64(i) < to; i++ {
		rates[i] += rate * (min(to, float64(i+1)) - max(from, float64(i)))
	}
}
