package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// duel is one case, run in turn by this binary and by that of -against.
type duel struct {
	name         string
	ours, theirs result
	// ratios are our CPU a mail over theirs in each round, lowest first.
	ratios []float64
}

func (w workload) duel(ctx context.Context, l *lab, name string) error {
	other := *l
	other.daybreak = l.against
	labs, workloads, d := [2]*lab{l, &other}, [2]workload{w, w}, duel{name: name}
	if w.againstReference {
		workloads[1], d.name = workload{shrink: w.shrink, instant: w.instant}, name+" against batch"
	}
	var results [2][]result
	for round := range l.rounds {
		// Each goes first in every other round, so that a drift of the machine favours neither.
		for _, side := range []int{round % 2, 1 - round%2} {
			x, err := workloads[side].measure(ctx, labs[side])
			if err != nil {
				return err
			}
			results[side] = append(results[side], x)
		}
		d.ratios = append(d.ratios, results[0][round].micros/results[1][round].micros)
	}
	slices.Sort(d.ratios)
	d.ours, d.theirs = medianByCPU(results[0]), medianByCPU(results[1])
	l.report.add(name, d.ours)
	l.report.duels = append(l.report.duels, d)
	return nil
}

func medianByCPU(results []result) result {
	slices.SortFunc(results, func(a, b result) int { return cmp.Compare(a.micros, b.micros) })
	return results[len(results)/2]
}

func (r *report) printDuels(against string) {
	if len(r.duels) > 0 {
		r.section("CPU a mail, as a multiple of that of " + against)
	}
	for _, d := range r.duels {
		spread := fmt.Sprintf("rounds from %.3f× to %.3f×", d.ratios[0], d.ratios[len(d.ratios)-1])
		r.line(d.name, "%.3f× (medians of %.1f and %.1f µs; %s)",
			d.ours.micros/d.theirs.micros, d.ours.micros, d.theirs.micros, spread)
	}
}
