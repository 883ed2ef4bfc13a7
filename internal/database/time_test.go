package database

import (
	"testing"
	"time"
)

func TestParseTime(t *testing.T) {
	for text, want := range map[string]string{
		"2027-01-12":                               "2027-01-12T00:00:00Z",
		"2027-01-12 08:00:00":                      "2027-01-12T08:00:00Z",
		"2027-01-12T08:00:00.25Z":                  "2027-01-12T08:00:00.25Z",
		"2027-01-12 08:00:00.5+09":                 "2027-01-11T23:00:00.5Z",
		"2027-01-12 08:00:00+05:45":                "2027-01-12T02:15:00Z",
		"2027-01-12 08:00:00 UTC":                  "2027-01-12T08:00:00Z",
		"2027-01-12 08:00:00 +0000 UTC":            "2027-01-12T08:00:00Z",
		"2027-01-12 08:00:00.1 -0500 EST m=+0.001": "2027-01-12T13:00:00.1Z",
		"infinity":                                 "",
		"0044-03-15 12:00:00 BC":                   "",
		"x m=................":                     "",
		"":                                         "",
	} {
		got, ok := parseTime(text)
		if ok != (want != "") || ok && got.Format(time.RFC3339Nano) != want {
			t.Errorf("%q: got %v, %v, want %q", text, got, ok, want)
		}
	}
}
