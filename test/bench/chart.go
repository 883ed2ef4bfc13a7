package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/internal/model/headcount"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/scheduler"
)

const (
	chartDate    = schedule.Date("2027-01-12")
	chartMails   = 10_000_000
	minutesInDay = 24 * 60
)

// load is readers a second, for each minute of chartDate in UTC.
type load [minutesInDay]float64

// add spreads some readers evenly over a span.
func (l *load) add(span schedule.Span, readers int64) {
	midnight := chartDate.At(0, 0, time.UTC)
	from, to := span.From.Sub(midnight).Minutes(), span.To.Sub(midnight).Minutes()
	for minute := range l {
		if overlap := min(to, float64(minute+1)) - max(from, float64(minute)); overlap > 0 {
			l[minute] += float64(readers) * overlap / (to - from) / 60
		}
	}
}

func (l *load) peak() float64 { return slices.Max(l[:]) }

// plannedLoads returns the scheduler's plan for the sample zones on default
// settings, and the load if each cohort were jittered over six ticks.
func plannedLoads() (level, jittered load) {
	settings := &spec{Schedule: v1alpha1.Schedule{
		TargetHour: 8, LeadWindow: metav1.Duration{Duration: 6 * time.Hour}, DeliveryWindow: metav1.Duration{
			Duration: time.Hour,
		},
	}}
	var groups []headcount.Count
	weights := 0
	for _, zone := range sample.Zones() {
		weights += zone.Weight
	}
	for _, zone := range sample.Zones() {
		groups = append(groups, headcount.Count{
			Group: headcount.Group{Zone: zone.Name,
				Hour: headcount.NoHour}, Eligible: int64(chartMails * zone.Weight / weights),
		})
	}
	var demands []schedule.Demand
	for ahead := -2; ahead <= 2; ahead++ { // Local dates overlap, and each cohort's span depends on its neighbours.
		demands = append(demands, scheduler.Demands(scheduler.Cohorts(settings, chartDate.Add(ahead), groups))...)
	}
	slices.SortStableFunc(demands, func(a, b schedule.Demand) int { return a.Target.Compare(b.Target) })
	var free time.Time
	for i, d := range demands {
		span := schedule.Level(free, demands[i:])
		free = span.To
		level.add(span, d.Readers)
		jittered.add(schedule.Span{From: d.Lead, To: d.Lead.Add(6 * schedule.Tick(settings.Schedule))}, d.Readers)
	}
	return level, jittered
}

// drawLoad writes the chart. It has no background, and its colours read on light pages and dark.
func drawLoad(path string, out io.Writer) error {
	const (
		left, right, top, bottom = 48.0, 744.0, 60.0, 300.0
		most                     = 800
		grey, orange, blue       = "#7d8590", "#d9730d", "#2f81f7"
	)
	level, jittered := plannedLoads()
	x := func(minute int) float64 { return left + (right-left)*float64(minute)/minutesInDay }
	y := func(rate float64) float64 { return bottom - (bottom-top)*rate/most }
	var svg strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }

	line(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 770 328" role="img" `+
		`font-family="Helvetica,Arial,sans-serif" font-size="13" fill="%s">`, grey)
	line(`<title>Recommender load over a day of %s mails</title>`, count(chartMails))
	line(`<text x="%g" y="18" font-weight="bold">Readers a second asked of the recommender, by hour in UTC</text>`,
		left)
	for rate := 0.0; rate <= most; rate += 200 {
		line(`<path d="M%g %gH%g" stroke="%s" opacity=".3"/><text x="%g" y="%g" text-anchor="end">%g</text>`, left,
			y(rate), right, grey, left-8, y(rate)+4, rate)
	}
	for hour := 0; hour <= 24; hour += 3 {
		line(`<text x="%g" y="%g" text-anchor="middle">%02d:00</text>`, x(hour*60), bottom+20, hour)
	}
	for i, series := range []struct {
		name, colour string
		*load
	}{{"Jittered over six ticks", orange, &jittered}, {"Daybreak", blue, &level}} {
		steps, last := "", ""
		for minute, rate := range series.load {
			if height := fmt.Sprintf("%.1f", y(rate)); height != last {
				steps, last = steps+fmt.Sprintf("H%.1fV%s", x(minute), height), height
			}
		}
		label := fmt.Sprintf("%s: peak %.0f", series.name, series.peak())
		line(`<path d="M%g %g%sH%gV%[2]g" fill="%[5]s" fill-opacity=".15" stroke="%[5]s" stroke-width="%d"/>`, left,
			bottom, steps, right, series.colour, 1+i)
		line(`<text x="%g" y="42" fill="%s" font-weight="bold">■ %s</text>`, left+float64(i)*260, series.colour, label)
		fmt.Fprintln(out, label)
	}
	line(`</svg>`)
	return os.WriteFile(path, []byte(svg.String()), 0o644)
}
