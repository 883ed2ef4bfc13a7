// Package timestamp owns the reading of times as databases, feeds and JSON write them.
package timestamp

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Precision says how much of a time is known.
type Precision int

// The precisions. A time that is not an Instant is the start of its period, in UTC, and belongs to no zone.
const (
	Instant Precision = iota
	Day
	Month // 2027-06, or MySQL's 2027-06-00
	Year
)

// maxLength is well above the longest spelling, which is JavaScript's.
const maxLength = 128

// FromUnix reads seconds since 1970, or milli-, micro- or nanoseconds if as seconds they would pass the year 5000.
// Applications write 0 for "never", so that is the zero time.
func FromUnix(n int64) time.Time {
	switch size := max(n, -n); {
	case n == 0:
		return time.Time{}
	case size < 1e11:
		return time.Unix(n, 0).UTC()
	case size < 1e14:
		return time.UnixMilli(n).UTC()
	case size < 1e17:
		return time.UnixMicro(n).UTC()
	}
	return time.Unix(0, n).UTC()
}

// Parse reads ISO 8601, SQL's spellings, RFC 822 and its relatives, and dates with English month names.
// A time keeps its offset, and one without is in UTC. MySQL's 0000-00-00 is the zero time.
// What could mean two times, such as 01/02/2027 or the zone IST, is not read.
func Parse(text string) (t time.Time, p Precision, ok bool) {
	text = strings.TrimSpace(text)
	if len(text) > maxLength || strings.HasSuffix(text, " BC") {
		return time.Time{}, Instant, false
	}
	if t, ok := parseISO(text); ok {
		return t, Instant, true
	}
	return parseLoosely(text)
}

// parseISO reads the spelling of nearly every time, without the cost of a regular expression.
func parseISO(text string) (time.Time, bool) {
	layout := time.DateTime
	if len(text) < len(layout) || text[4] != '-' {
		return time.Time{}, false
	}
	if text[len(time.DateOnly)] == 'T' {
		layout = "2006-01-02T15:04:05"
	}
	zone := strings.TrimLeft(text[len(layout):], ".,0123456789")
	t, err := time.Parse(layout, text[:len(text)-len(zone)])
	if err != nil {
		return time.Time{}, false
	}
	return inZone(t, zone)
}

var (
	// compact is ISO 8601 without separators, as calendars write it.
	compact = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)`)
	// clock splits a text around its time of day. C and Twitter put the year last.
	clock = regexp.MustCompile(
		`(?i)^(.*?[\s,t])(\d\d?):(\d\d?)(?::(\d\d?)(?:[.,](\d+))?)?(?:\s*([ap])\.?m\b\.?)?(.*?)( \d{4})?$`)
)

func parseLoosely(text string) (time.Time, Precision, bool) {
	if !strings.Contains(text, ":") {
		if text = compact.ReplaceAllString(text, "$1-$2-$3 $4:$5:$6"); !strings.Contains(text, ":") {
			return parseDate(text)
		}
	}
	parts := clock.FindStringSubmatch(text)
	if parts == nil {
		return time.Time{}, Instant, false
	}
	const nanosecondDigits = 9
	date, half, zone, year := parts[1], strings.ToLower(parts[6]), parts[7], parts[8]
	hour, minute, second := digits(parts[2]), digits(parts[3]), digits(parts[4])
	nanosecond := digits((parts[5] + "000000000")[:nanosecondDigits])
	if half == "p" && hour < 12 {
		hour += 12
	} else if half == "a" && hour == 12 {
		hour = 0
	}
	if last := len(date) - 1; last > 0 && date[last-1] <= '9' {
		date = date[:last] // The T of ISO 8601, and not the end of "August" or "at".
	}
	t, p, ok := parseDate(date + year)
	if !ok || p != Day || t.IsZero() {
		return t, p, ok
	}
	if hour > 24 || minute > 59 || second > 60 || hour == 24 && minute+second > 0 {
		return time.Time{}, Instant, false
	}
	t, ok = inZone(time.Date(t.Year(), t.Month(), t.Day(), hour, minute, second, nanosecond, time.UTC), zone)
	return t, Instant, ok
}

// digits reads text that a pattern has matched. None is 0.
func digits(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
