package schedule

import (
	"math"
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
)

// Load is the work that a cohort has left.
type Load struct {
	Window
	// Left counts the readers who have yet to pass each stage.
	Left map[campaign.Role]int64
}

// Lateness is the worst way in which a forecast misses a target.
type Lateness struct {
	Stage  campaign.Role
	Target time.Time
	By     time.Duration
}

// Forecast plays loads, in order of target, through stages that pass so many
// readers a second. A stage without a rate takes no time. It returns nil if
// every target is met.
func Forecast(now time.Time, loads []Load, rates map[campaign.Role]float64) *Lateness {
	var worst *Lateness
	free := map[campaign.Role]time.Time{}
	for _, load := range loads {
		// The stages overlap, so the slowest one decides.
		for _, stage := range campaign.Stages {
			left := load.Left[stage]
			if left == 0 {
				continue
			}
			done := Latest(Latest(now, free[stage]), load.starts(stage))
			if rate := rates[stage]; rate > 0 {
				const ages = 1e9 // Keeps the product within a Duration.
				done = done.Add(time.Duration(min(float64(left)/rate, ages) * float64(time.Second)))
			}
			free[stage] = done
			if by := done.Sub(load.Target); by > 0 && (worst == nil || by > worst.By) {
				worst = &Lateness{Stage: stage, Target: load.Target, By: by}
			}
		}
	}
	return worst
}

// Enough returns the lowest rate at which a stage keeps to its plan for the
// targets to come, or 0 if there are none. What is left of passed targets goes first.
func Enough(now time.Time, loads []Load, stage campaign.Role) int64 {
	var rate float64
	for i, first := range loads {
		from := Latest(now, first.starts(stage))
		var readers int64
		for _, last := range loads[i:] {
			if last.Left[stage] == 0 {
				continue
			}
			readers += last.Left[stage]
			to := last.ends(stage)
			if !to.After(from) {
				to = last.Target
			}
			if to.After(from) {
				rate = max(rate, float64(readers)/to.Sub(from).Seconds())
			}
		}
	}
	return int64(math.Ceil(rate))
}

func (w Window) starts(stage campaign.Role) time.Time {
	switch stage {
	case campaign.Generate:
		return w.GenerateFrom()
	case campaign.Send:
		return w.Opens
	}
	return w.Lead
}

func (w Window) ends(stage campaign.Role) time.Time {
	if stage == campaign.Send {
		return w.Sending().To
	}
	return w.GenerateBy()
}
