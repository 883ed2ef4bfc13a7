package zone

import (
	"archive/zip"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestSpellings(t *testing.T) {
	winter, summer := time.Date(2027, 1, 12, 12, 0, 0, 0, time.UTC), time.Date(2027, 7, 12, 12, 0, 0, 0, time.UTC)
	for value, want := range map[string]string{
		"Europe/Kiev":                            "+02:00 +03:00",
		"Europe/Kyiv":                            "+02:00 +03:00",
		"US/Eastern":                             "-05:00 -04:00",
		"america/new_york":                       "-05:00 -04:00",
		"America/New York":                       "-05:00 -04:00",
		" Asia/Tokyo ":                           "+09:00 +09:00",
		"\tAsia/Tokyo\u00a0\r\n":                 "+09:00 +09:00",
		"utc":                                    "+00:00 +00:00",
		"Z":                                      "+00:00 +00:00",
		"+05:30":                                 "+05:30 +05:30",
		"+5:45":                                  "+05:45 +05:45",
		"-03:30:00":                              "-03:30 -03:30",
		"-0800":                                  "-08:00 -08:00",
		"-00:30":                                 "-00:30 -00:30",
		"+14":                                    "+14:00 +14:00",
		"UTC+2":                                  "+02:00 +02:00",
		"gmt -3":                                 "-03:00 -03:00",
		"GMT\u221205:00":                         "-05:00 -05:00",
		"Etc/GMT+5":                              "-05:00 -05:00", // IANA counts these westward.
		"Tokyo":                                  "+09:00 +09:00",
		"Tokyo Standard Time":                    "+09:00 +09:00",
		"Pacific Standard Time":                  "-08:00 -07:00",
		"GMT Standard Time":                      "+00:00 +01:00",
		"W. Europe Standard Time":                "+01:00 +02:00",
		"UTC-02":                                 "-02:00 -02:00",
		"new delhi":                              "+05:30 +05:30",
		"Samoa":                                  "+13:00 +13:00",
		"American Samoa":                         "-11:00 -11:00",
		"Eastern Time (US & Canada)":             "-05:00 -04:00",
		"(GMT-05:00) Eastern Time (US & Canada)": "-05:00 -04:00",
		"(UTC+01:00) Europe/Paris":               "+01:00 +02:00",
	} {
		loc, err := Parse(value)
		if err != nil {
			t.Errorf("%q: %v", value, err)
			continue
		}
		if got := winter.In(loc).Format("-07:00 ") + summer.In(loc).Format("-07:00"); got != want {
			t.Errorf("%q has the offsets %s, want %s", value, got, want)
		}
	}
}

func TestUnreadable(t *testing.T) {
	for _, value := range []string{
		"", "  ", "Mars/Olympus", "Local", "local", "localtime", "posixrules", "Factory", "right/UTC", "America",
		"CST", "IST", "BST", "PST", "EDT", "+15:00", "-13", "+05:60", "-300", "5", "UTC+", "(GMT-05:00)",
		"(GMT-05:00) Atlantis",
		"/UTC", "./UTC", "Europe/../UTC", "zone.tab", "UTC\x00", strings.Repeat("a", 1000),
	} {
		for range 2 { // The second answer comes from the cache.
			if loc, err := Parse(value); err == nil {
				t.Errorf("%q was read as %s", value, loc)
			}
		}
	}
}

// The toolchain's archive is what time/tzdata embeds.
func TestEveryIANANameInAnyCase(t *testing.T) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.OpenReader(filepath.Join(strings.TrimSpace(string(root)), "lib", "time", "zoneinfo.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	if len(archive.File) < 500 {
		t.Fatalf("only %d zones to check", len(archive.File))
	}
	renamed := map[string]string{"GMT+0": "UTC+00:00", "GMT-0": "UTC-00:00", "Singapore": "Asia/Singapore"}
	for _, file := range archive.File {
		want, ok := renamed[file.Name]
		if !ok {
			want = file.Name
		}
		for _, value := range []string{file.Name, strings.ToLower(file.Name), strings.ToUpper(file.Name)} {
			if loc, err := Parse(value); file.Name != "Factory" && (err != nil || loc.String() != want) {
				t.Errorf("%q gave %v, %v", value, loc, err)
			}
		}
	}
}

func TestEveryRailsAndWindowsName(t *testing.T) {
	names := maps.Clone(rails)
	maps.Copy(names, windows)
	for name, want := range names {
		if loc, err := Parse(strings.ToUpper(name)); err != nil || loc.String() != want {
			t.Errorf("%q gave %v, %v; want %s", name, loc, err, want)
		}
	}
}

func TestCacheIsBounded(t *testing.T) {
	var wg sync.WaitGroup
	for worker := range 4 {
		wg.Go(func() {
			for i := range maxCached / 2 {
				_, _ = Parse(fmt.Sprintf("%d?%d", worker, i))
				if _, err := Parse("Asia/Tokyo"); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	if len(cache.zones) > maxCached {
		t.Errorf("the cache holds %d values", len(cache.zones))
	}
}
