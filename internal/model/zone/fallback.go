package zone

import "time"

// Or returns the zone of the first value that can be read, or else UTC.
func Or(value, fallback string) *time.Location {
	for _, candidate := range [...]string{value, fallback} {
		if location, err := Parse(candidate); err == nil {
			return location
		}
	}
	return time.UTC
}
