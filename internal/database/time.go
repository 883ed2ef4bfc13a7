package database

import (
	"strings"
	"time"
)

// parseTime reads a time as databases and their clients write it, and returns
// it in UTC. One without an offset is in UTC already.
func parseTime(text string) (time.Time, bool) {
	layout := time.DateOnly
	if len(text) >= len(time.DateTime) {
		layout = time.DateTime
		if text[10] == 'T' {
			layout = "2006-01-02T15:04:05"
		}
		offset := strings.TrimLeft(text[len(time.DateTime):], ".0123456789")
		// After a space, the first word is the offset. Go's own String method writes more.
		if rest, spaced := strings.CutPrefix(offset, " "); spaced {
			clock := text[:len(text)-len(offset)]
			offset, _, _ = strings.Cut(strings.Replace(rest, "UTC", "Z", 1), " ")
			text = clock + offset
		}
		switch len(offset) {
		case len("Z"), len("+07"):
			layout += "Z07"
		case len("+0700"):
			layout += "Z0700"
		case len("+07:00"):
			layout += "Z07:00"
		}
	}
	t, err := time.ParseInLocation(layout, text, time.UTC)
	return t.UTC(), err == nil
}
