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
	const row = "%-26s%11s%10s%15s%13s%11s%17s\n"
	if len(r.results) == 0 {
		fmt.Fprintf(r.out, "\n"+row, "case", "mails", "mails/s", "CPU µs a mail", "peak memory", "KB a mail",
			"requests a mail")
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

func count[N int | int64 | float64](n N) string { return humanize.Comma(int64(n)) }

func megabytes(bytes int64) string {
	if bytes == 0 {
		return "-"
	}
	return count(bytes/1e6) + " MB"
}
