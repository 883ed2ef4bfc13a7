package schedule

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"daybreak.email/daybreak/internal/demo/sample"
)

// randomDemands returns cohorts in order of target. Some share a target, and some are far apart.
func randomDemands(random *rand.Rand) []Demand {
	demands, target := make([]Demand, 1+random.IntN(12)), utc("2027-01-12 08:00")
	for i := range demands {
		target = target.Add(time.Duration(random.IntN(1<<random.IntN(7))) * 15 * time.Minute)
		w := Window{
			Lead: target.Add(-6 * time.Hour), Opens: target.Add(-time.Hour), Target: target,
			Expires: target.Add(4 * time.Hour),
		}
		demands[i] = Demand{Window: w, Readers: 1 + random.Int64N(1<<random.IntN(22))}
	}
	return demands
}

// peakOf plans cohorts one by one, as the scheduler does, and returns the highest rate.
func peakOf(t *testing.T, demands []Demand) (peak float64) {
	t.Helper()
	var free time.Time
	for i, d := range demands {
		span := Level(free, demands[i:])
		if span.From.Before(Latest(free, d.GenerateFrom())) || span.To.After(d.GenerateBy()) || span.Length() <= 0 {
			t.Fatalf("cohort %d of %v gets %v, with the recommender free from %s", i, demands, span, free)
		}
		free, peak = span.To, max(peak, float64(d.Readers)/span.Length().Seconds())
	}
	return peak
}

// densest tries every run of cohorts. No schedule can be slower than one of them needs.
func densest(demands []Demand) (rate float64) {
	for i, first := range demands {
		var readers int64
		for _, last := range demands[i:] {
			readers += last.Readers
			rate = max(rate, float64(readers)/last.GenerateBy().Sub(first.GenerateFrom()).Seconds())
		}
	}
	return rate
}

func TestLevelReachesTheLowestPeak(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		demands := randomDemands(random)
		if got, want := peakOf(t, demands), densest(demands); math.Abs(got/want-1) > 1e-4 {
			t.Fatalf("the peak is %g, and the lowest possible is %g, for %v", got, want, demands)
		}
	}
}

func TestTenMillionReadersPeakAt188ASecond(t *testing.T) {
	total := 0
	for _, zone := range sample.Zones() {
		total += zone.Weight
	}
	var demands []Demand
	for _, date := range []Date{"2027-01-11", "2027-01-12", "2027-01-13"} {
		for _, zone := range sample.Zones() {
			w := WindowOf(defaults, date, location(t, zone.Name), -1)
			demands = append(demands, Demand{Window: w, Readers: int64(10_000_000 * zone.Weight / total)})
		}
	}
	slices.SortFunc(demands, func(a, b Demand) int { return a.Target.Compare(b.Target) })
	if peak := peakOf(t, demands); math.Round(peak) != 188 {
		t.Errorf("the peak is %.1f a second", peak)
	}
}

func TestLevelAtTheEdges(t *testing.T) {
	w := WindowOf(defaults, "2027-01-12", time.UTC, -1)
	by, noon := w.GenerateBy(), utc("2027-01-12 12:00")
	for name, c := range map[string]struct {
		free    time.Time
		readers int64
		want    Span
	}{
		"a late start":    {utc("2027-01-12 05:00"), 10, Span{utc("2027-01-12 05:00"), by}},
		"no time left":    {noon, 10, Span{by, by}},
		"an empty cohort": {time.Time{}, 0, Span{utc("2027-01-12 02:10"), by}},
	} {
		if got := Level(c.free, []Demand{{w, c.readers}}); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
