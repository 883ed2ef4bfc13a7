package schedule

import (
	"math"
	"time"
)

// Demand is a cohort's call on the recommender.
type Demand struct {
	Window
	Readers int64
}

// Level returns the span in which the first of the demands should generate, so
// that the peak rate over all of them is the lowest possible. The demands are
// in order of target, and the recommender is free from the given time on.
//
// Windows are equally long, so cohorts take turns in order. Plot time against
// readers done: each handover must fall between the next cohort's GenerateFrom
// and this one's GenerateBy, and the string pulled taut through those gates has
// the lowest peak.
func Level(free time.Time, demands []Demand) Span {
	first := demands[0]
	from, by := Latest(free, first.GenerateFrom()), first.GenerateBy()
	if !from.Before(by) { // No time is left: run at the rate limit.
		return Span{From: by, To: by}
	}
	length := time.Duration(math.Round(pace(from, demands) * weight(first)))
	return Span{From: from, To: earlier(from.Add(length), by)}
}

// pace returns the slope of the string's first segment, in nanoseconds a reader.
func pace(from time.Time, demands []Demand) float64 {
	quickest, slowest := 0.0, math.Inf(1)
	var readers float64
	for i, d := range demands {
		readers += weight(d)
		latest := d.GenerateBy()
		earliest := latest
		if i+1 < len(demands) {
			earliest = earlier(demands[i+1].GenerateFrom(), latest)
		}
		low, high := float64(earliest.Sub(from))/readers, float64(latest.Sub(from))/readers
		switch {
		case low > slowest:
			return slowest
		case high < quickest:
			return quickest
		}
		quickest, slowest = max(quickest, low), min(slowest, high)
	}
	return slowest
}

// weight keeps a cohort that the census found empty on the string.
func weight(d Demand) float64 { return float64(max(d.Readers, 1)) }
