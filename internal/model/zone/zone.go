// Package zone owns the reading of time zones as applications store them.
package zone

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Images have no zoneinfo directory.
)

const (
	// maxLength is well above the longest name with a label before it.
	maxLength = 128
	// maxCached bounds the memory that a column of free text can take.
	maxCached = 8192
)

var cache = struct {
	sync.RWMutex
	zones map[string]*time.Location // nil for an unreadable value
}{zones: map[string]*time.Location{}}

// Parse reads a stored zone value, in any case and with any white space around it:
//
//   - an IANA name or link: Europe/Kyiv, US/Eastern;
//   - a fixed offset east of UTC: +05:30, -0800, UTC+2;
//   - a Rails name: Tokyo, Eastern Time (US & Canada);
//   - a Windows id: Tokyo Standard Time;
//   - a name as menus show it: (GMT-05:00) Eastern Time (US & Canada).
//
// Abbreviations that IANA does not define, such as CST and IST, mean different
// zones to different people, and are unreadable. It is safe for concurrent use.
func Parse(value string) (*time.Location, error) {
	if len(value) > maxLength {
		return nil, fmt.Errorf("a value of %d bytes is not a time zone", len(value))
	}
	cache.RLock()
	loc, known := cache.zones[value]
	cache.RUnlock()
	if !known {
		loc = resolve(value)
		cache.Lock()
		if len(cache.zones) >= maxCached {
			clear(cache.zones)
		}
		cache.zones[strings.Clone(value)] = loc
		cache.Unlock()
	}
	if loc == nil {
		return nil, fmt.Errorf(
			"%q is not a time zone: use an IANA name such as Europe/Paris, or an offset such as +05:30", value)
	}
	return loc, nil
}

var (
	// A label shows standard time only, so the name after it decides.
	label = regexp.MustCompile(`^\((?:gmt|utc) ?(?:[+-]\d\d?:?\d\d)?\) ?`)
	// Three digits without a colon are left out: -300 is usually minutes.
	offset = regexp.MustCompile(`^(?:gmt|utc)? ?([+-]) ?(?:(\d\d?)(?::([0-5]\d)(?::00)?)?|(\d\d)([0-5]\d))$`)
)

func resolve(value string) *time.Location {
	name := strings.Join(strings.Fields(strings.ToLower(value)), " ")
	name = strings.ReplaceAll(name, "\u2212", "-") // The typographic minus of Intl.DateTimeFormat.
	name = label.ReplaceAllString(name, "")
	if name == "z" {
		return time.UTC
	}
	if m := offset.FindStringSubmatch(name); m != nil {
		return fixed(m[1], m[2]+m[4], m[3]+m[5])
	}
	if iana := cmp.Or(rails[name], windows[name]); iana != "" {
		name = strings.ToLower(iana)
	}
	return load(strings.ReplaceAll(name, " ", "_"))
}

// fixed returns nil for an offset that no place has.
func fixed(sign, hours, minutes string) *time.Location {
	h, _ := strconv.Atoi(hours)
	m, _ := strconv.Atoi(minutes) // No minutes is 0.
	east := h*60 + m
	if sign == "-" {
		east = -east
	}
	if east < -12*60 || east > 14*60 {
		return nil
	}
	return time.FixedZone(fmt.Sprintf("UTC%s%02d:%02d", sign, h, m), east*60)
}
