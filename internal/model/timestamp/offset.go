package timestamp

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"daybreak.email/daybreak/internal/model/zone"
)

// abbreviations are hours east of UTC: those of RFC 822, and others that feeds use with one meaning.
// Go's own parser would take any of them for UTC.
var abbreviations = map[string]float64{
	"UT": 0, "GMT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
	"Z": 0, "UTC": 0, "AKST": -9, "AKDT": -8, "HST": -10, "BRT": -3,
	"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MET": 1, "MEST": 2,
	"EET": 2, "EEST": 3, "MSK": 3, "SAST": 2,
	"HKT": 8, "SGT": 8, "JST": 9, "KST": 9,
	"AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}

// seasonal are abbreviations whose offset depends on the date.
var seasonal = map[string]string{
	"ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver", "PT": "America/Los_Angeles",
}

// What follows an offset only names it: "+0100 CET", "+01:00[Europe/Paris]".
var offset = regexp.MustCompile(`^(?:GMT|UTC?)? ?([+-])([01]?\d)(?::?([0-5]\d)(?::([0-5]\d))?)?(?:$|[ (\[]|Z$)`)

// inZone returns the time at which a zone's clocks show what wall shows in UTC.
func inZone(wall time.Time, name string) (time.Time, bool) {
	name = strings.ToUpper(strings.TrimSpace(name))
	if east, ok := secondsEast(name); ok {
		if east == 0 {
			return wall, true
		}
		return wall.Add(-time.Duration(east) * time.Second).In(time.FixedZone("", east)), true
	}
	location, err := zone.Parse(cmp.Or(seasonal[name], name))
	if err != nil {
		return time.Time{}, false
	}
	year, month, day := wall.Date()
	return time.Date(year, month, day, wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), location), true
}

func secondsEast(text string) (int, bool) {
	if text == "" || text == "+00" || text == "+00:00" { // Databases write these for every row.
		return 0, true
	}
	name, _, _ := strings.Cut(text, "[")
	if hours, ok := abbreviations[strings.Trim(name, "()")]; ok {
		return int(hours * 3600), true
	}
	m := offset.FindStringSubmatch(text)
	if m == nil {
		return 0, false
	}
	seconds := digits(m[2])*3600 + digits(m[3])*60 + digits(m[4])
	if m[1] == "-" {
		seconds = -seconds
	}
	return seconds, true
}
