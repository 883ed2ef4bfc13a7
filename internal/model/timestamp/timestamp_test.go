package timestamp

import (
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	layouts := map[Precision]string{Instant: time.RFC3339Nano, Day: time.DateOnly, Month: "2006-01", Year: "2006"}
	for want, spellings := range map[string][]string{
		"2027-01-05T12:00:00Z": {
			"2027-01-05 12:00:00", "2027-01-05 12:00:00 UTC", "2027-01-05 12:00:00 +0000 UTC", "2027-01-05t12:00:00z",
			"2027-01-05T12:00Z", "2027/1/5 12:00", "20270105T120000Z", "2027-01-05T12:00:00Z[UTC]", "05.01.2027 12:00",
			"Tue, 05 Jan 2027 12:00:00 +0000", "\n Tue, 5 Jan 27 12:00 GMT ", "Tuesday, 05-Jan-27 12:00:00 GMT",
			"Tue Jan  5 12:00:00 2027", "Tue Jan 05 12:00:00 +0000 2027", "January 5th, 2027 at 12:00 pm",
			"Mar, 05 JAN 2027 12:00:00 UT",
		},
		"2027-01-05T12:00:00-05:00": {
			"Tue, 05 Jan 2027 12:00:00 EST", "2027-01-05 12:00:00 -0500 EST m=+0.001", "2027-01-05T12:00:00-0500",
			"Tue Jan 05 2027 12:00:00 GMT-0500 (Eastern Standard Time)", "2027-01-05T12:00:00-05:00[America/New_York]",
			"Tue, 5 January 2027 12:00:00 ET", "2027-01-05 12:00:00 America/New_York", "Tue Jan  5 12:00:00 EST 2027",
		},
		"2027-01-12T08:00:00.5+09:00": {"2027-01-12 08:00:00.5+09", "12 January 2027 8:00:00.5 AM JST"},
		"2027-01-12T08:00:00+05:45":   {"2027-01-12 08:00:00+05:45"},
		"2027-08-05T00:30:00Z":        {"Aug 5, 2027 12:30 a.m."},
		"2027-09-05": {
			"2027-09-05", "20270905", "5 Sept 2027", "September 5, 2027", "Sun, 05 Sep 2027",
		},
		"2027-06":    {"2027-06", "2027-06-00", "2027-06-00 10:00:00"},
		"2027":       {"2027", "2027-00-00", "2027-00-15"},
		"0001-01-01": {"0000-00-00", "0000-00-00 00:00:00"},
		"": {
			"", "infinity", "0044-03-15 12:00:00+00 BC", "x m=................", "01/02/2027", "2027-02-30",
			"2027-13-01",
			"2027-01-05 25:00:00", "Tue, 05 Jan 2027 12:00:00 IST", "5 Smarch 2027", "12:00",
			"2027-01-05 12:00:00 or so",
		},
	} {
		for _, text := range spellings {
			got := ""
			if at, precision, ok := Parse(text); ok {
				got = at.Format(layouts[precision])
			}
			if got != want {
				t.Errorf("%q: got %q, want %q", text, got, want)
			}
		}
	}
}

func TestFromUnixTellsTheUnitByTheSize(t *testing.T) {
	for _, n := range []int64{1799150400, 1799150400e3, 1799150400e6, 1799150400e9} {
		if got := FromUnix(n).Format(time.RFC3339); got != "2027-01-05T12:00:00Z" {
			t.Errorf("%d: got %s", n, got)
		}
	}
}
