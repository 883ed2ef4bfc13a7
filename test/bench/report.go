package main

import (
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"

	"daybreak.email/daybreak/internal/demo/inbox"
)

// result is one run's figures. All but the first two and the peak are per mail.
type result struct {
	mails                   int64
	rate                    float64
	micros, bytes, requests float64
	peak                    int64
}

func measured(received *inbox.Counts, took, cpu time.Duration, peak int64) result {
	mails := received.Recipients.Load()
	per := func(n int64) float64 { return float64(n) / float64(mails) }
	return result{
		mails: mails, rate: float64(mails) / took.Seconds(), peak: peak,
		micros: per(cpu.Microseconds()), bytes: per(received.Bytes.Load()), requests: per(received.Requests.Load()),
	}
}

// report prints results as they come, and their ratios at the end.
type report struct {
	out     io.Writer
	results map[string]result
	duels   []duel
}

func (r *report) add(name string, x result) {
	const row = "%-18s%11s%10s%15s%13s%11s%17s\n"
	if len(r.results) == 0 {
		fmt.Fprintf(r.out, "\n"+row, "case", "mails", "mails/s", "CPU µs a mail", "peak memory", "KB a mail", "requests a mail")
	}
	r.results[name] = x
	fmt.Fprintf(r.out, row, name, count(x.mails), count(x.rate), fmt.Sprintf("%.1f", x.micros), megabytes(x.peak),
		fmt.Sprintf("%.1f", x.bytes/1000), fmt.Sprintf("%.3f", x.requests))
}

// section starts the figures of a case that has no row in the table.
func (r *report) section(name string) { fmt.Fprintf(r.out, "\n%s\n", name) }

func (r *report) line(what, format string, args ...any) {
	fmt.Fprintf(r.out, "  %-30s%s\n", what, fmt.Sprintf(format, args...))
}

// comparisons are the ratios worth printing, with their targets if they have any.
var comparisons = []struct {
	name, baseline string
	cpu, rate      float64
}{
	{"batch", "listmonk-http", 8, 4},
	{"per-reader", "listmonk-http", 2.5, 0},
	{"unshared", "listmonk-http", 1, 0},
	{"smtp", "listmonk-smtp", 4, 2.5},
	{"batch", "plain-loop", 5, 0},
	{"batch", "chunks-of-one", 0, 0},
}

func (r *report) ratios() {
	const row = "%-36s%-28s%s\n"
	heading := fmt.Sprintf("\n"+row, "ratio", "less CPU a mail", "more mails a second")
	for _, c := range comparisons {
		ours, theirs := r.results[c.name], r.results[c.baseline]
		if ours.mails > 0 && theirs.mails > 0 {
			fmt.Fprintf(r.out, heading+row, c.name+" against "+c.baseline, ratio(theirs.micros/ours.micros, c.cpu), ratio(ours.rate/theirs.rate, c.rate))
			heading = ""
		}
	}
}

func ratio(times, target float64) string {
	switch {
	case target == 0:
		return fmt.Sprintf("%.1f×", times)
	case times < target:
		return fmt.Sprintf("%.1f× (target %g×: MISSED)", times, target)
	}
	return fmt.Sprintf("%.1f× (target %g×)", times, target)
}

func count[N int | int64 | float64](n N) string { return humanize.Comma(int64(n)) }

func megabytes(bytes int64) string {
	if bytes == 0 {
		return "-"
	}
	return count(bytes/1e6) + " MB"
}
