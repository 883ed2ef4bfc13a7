package timestamp

import (
	"regexp"
	"strings"
	"time"
)

var (
	// A weekday says nothing that the date does not, so before a comma it may be in any language.
	weekday = regexp.MustCompile(`^(?:\pL+\.?,|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.? )\s*`)

	yearFirst = regexp.MustCompile(`^(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?$`)
	unbroken  = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)$`)
	dotted    = regexp.MustCompile(`^(\d\d?)\.(\d\d?)\.(\d{4})$`)
	dayFirst  = regexp.MustCompile(`^(\d\d?)(?:st|nd|rd|th|\.)?[- ]+([a-z]{3,})[-., ]+(\d{4}|\d\d)$`)
	nameFirst = regexp.MustCompile(`^([a-z]{3,})\.? +(\d\d?)(?:st|nd|rd|th)?[, ]+(\d{4})$`)
)

// parseDate reads a date that has no time of day.
func parseDate(text string) (time.Time, Precision, bool) {
	text = strings.TrimSuffix(strings.TrimRight(strings.ToLower(text), " \t,-"), " at")
	text = weekday.ReplaceAllString(text, "")
	if m := yearFirst.FindStringSubmatch(text); m != nil {
		return dateOf(digits(m[1]), digits(m[2]), digits(m[3]))
	}
	if m := unbroken.FindStringSubmatch(text); m != nil {
		return dateOf(digits(m[1]), digits(m[2]), digits(m[3]))
	}
	if m := dotted.FindStringSubmatch(text); m != nil {
		return dateOf(digits(m[3]), digits(m[2]), digits(m[1]))
	}
	if m := dayFirst.FindStringSubmatch(text); m != nil {
		return dateOf(fullYear(m[3]), monthNamed(m[2]), digits(m[1]))
	}
	if m := nameFirst.FindStringSubmatch(text); m != nil {
		return dateOf(digits(m[3]), monthNamed(m[1]), digits(m[2]))
	}
	return time.Time{}, Day, false
}

// dateOf takes 0 for a part that is not known, as MySQL does. It never rolls over into another month.
func dateOf(year, month, day int) (time.Time, Precision, bool) {
	t := time.Date(year, time.Month(max(month, 1)), max(day, 1), 0, 0, 0, 0, time.UTC)
	switch {
	case month < 0 || int(t.Month()) != max(month, 1):
		return time.Time{}, Day, false
	case year == 0 && month == 0:
		return time.Time{}, Day, true
	case month == 0:
		return time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC), Year, true
	case day == 0:
		return t, Month, true
	}
	return t, Day, true
}

// fullYear reads two digits as RFC 5322 says to.
func fullYear(text string) int {
	year := digits(text)
	switch {
	case len(text) > 2:
		return year
	case year < 50:
		return 2000 + year
	}
	return 1900 + year
}

// monthNamed returns the month whose English name starts with these letters, or -1.
func monthNamed(letters string) int {
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); strings.EqualFold(name[:min(len(name), len(letters))], letters) {
			return int(month)
		}
	}
	return -1
}
