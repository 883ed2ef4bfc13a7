// Package sample owns the reference workload that the demo, the tests and the
// benchmark share: made-up readers, items, a recommender and a manifest.
//
// Everything about a reader follows from their number, so a test can tell what
// any of ten million should receive without storing anything.
package sample

import (
	_ "embed"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
)

// Audience describes the readers numbered 1 to Size. Unless AllEligible is
// set, half are inactive, and 22.5% of the rest are unsubscribed or suspended.
type Audience struct {
	Size        int
	AllEligible bool
	// Zone puts every reader in one zone, instead of spreading them over Zones.
	Zone string
	// UUIDs gives readers random-looking UUIDs for ids, instead of their numbers.
	UUIDs bool
	// Now is what activity is counted back from; zero is the time of seeding.
	// Active readers stay active for two weeks after it.
	Now time.Time
}

// Reader is one row of the users table. At most one of its three flags is set.
type Reader struct {
	ID, Email, Zone, UnsubscribeToken string
	// Name is "" where the table has NULL.
	Name                              string
	Inactive, Unsubscribed, Suspended bool
}

// Reader returns reader n.
func (a Audience) Reader(n int) Reader {
	r := Reader{ID: a.ID(n), Email: Email(n), Zone: a.Zone, UnsubscribeToken: token(n), Name: name(n)}
	if r.Zone == "" {
		at := draw(n, "zone", cumulativeWeights[len(zones)-1])
		r.Zone = zones[sort.SearchInts(cumulativeWeights, at+1)].Name
	}
	switch lot := draw(n, "filter", lots); {
	case a.Eligible(n):
	case lot < suspendedBelow:
		r.Suspended = true
	case lot < unsubscribedBelow:
		r.Unsubscribed = true
	default:
		r.Inactive = true
	}
	return r
}

// Each reader draws one of the lots: 155 are eligible, 5 suspended, 40 unsubscribed and 200 inactive.
const (
	eligibleBelow     = 155
	suspendedBelow    = 160
	unsubscribedBelow = 200
	lots              = 400
)

// Eligible reports whether reader n should get a digest.
func (a Audience) Eligible(n int) bool {
	return n >= 1 && n <= a.Size && (a.AllEligible || draw(n, "filter", lots) < eligibleBelow)
}

// CountEligible returns how many readers should get a digest.
func (a Audience) CountEligible() int {
	count := 0
	for n := 1; n <= a.Size; n++ {
		if a.Eligible(n) {
			count++
		}
	}
	return count
}

// ID returns the id of reader n. A UUID ends in the number, so that Number can read it back.
func (a Audience) ID(n int) string {
	if !a.UUIDs {
		return strconv.Itoa(n)
	}
	h := hash(n, "uuid")
	return fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", h>>32, h>>16&0xffff, h>>4&0xfff, h&0xfff, n)
}

// Email returns the address of reader n.
func Email(n int) string { return "reader" + strconv.Itoa(n) + "@example.com" }

// Number returns the number of the reader with an id or an address, or 0 if it is no sample reader's.
func Number(idOrEmail string) int {
	digits, base := strings.TrimSuffix(strings.TrimPrefix(idOrEmail, "reader"), "@example.com"), 10
	if len(digits) == 36 {
		digits, base = digits[24:], 16
	}
	n, err := strconv.ParseUint(digits, base, 31)
	if err != nil {
		return 0
	}
	return int(n)
}

// UnsubscribeURL returns the link that the sample manifest gives reader n.
func UnsubscribeURL(n int) string { return unsubscribePrefix + token(n) }

const unsubscribePrefix = "https://example.com/unsubscribe/"

func token(n int) string { return fmt.Sprintf("%016x%08x", hash(n, "token"), n) }

var (
	givenNames = strings.Fields("Ada Amara Ben Carmen Dev Elif Farid Grace Hana Ines Jonas Kofi Lena Mateo Noor " +
		"Olu Priya Quinn Rosa Sven Tomás Uma Wen Zoë")
	familyNames = strings.Fields("Adeyemi Berg Costa Dubois Evans Fischer García Haddad Ito Jensen Kowalski Larsen " +
		"Mehta Novak Okafor Park Rossi Silva Tanaka Weber")
	// The empty name is NULL.
	awkwardNames = []string{
		"", "", "山田 花子", "Олена Коваль", "ليلى حداد", "अनन्या शर्मा", "김민준", "Siobhán O'Neill", `Robert "Bob" Lane`,
		"Ann & Sam <3",
	}
)

func name(n int) string {
	if draw(n, "awkward", 10) == 0 {
		return pick(n, "name", awkwardNames)
	}
	return pick(n, "given", givenNames) + " " + pick(n, "family", familyNames)
}

// Zone is a time zone and its share of a worldwide readership. The weights are estimates.
type Zone struct {
	Name   string
	Weight int
}

// Zones returns the zones that readers are spread over.
func Zones() []Zone { return slices.Clone(zones) }

//go:embed zones.csv
var zonesCSV string

var zones, cumulativeWeights = func() (zones []Zone, cumulative []int) {
	total := 0
	for _, line := range strings.Fields(zonesCSV)[1:] {
		name, text, _ := strings.Cut(line, ",")
		weight, _ := strconv.Atoi(text) // A test checks the embedded file.
		total += weight
		zones, cumulative = append(zones, Zone{name, weight}), append(cumulative, total)
	}
	return zones, cumulative
}()

// hash gives each number an unrelated value for each purpose.
func hash(n int, purpose string) uint64 {
	h := uint64(n) * 0x9e3779b97f4a7c15
	for i := range len(purpose) {
		h = (h ^ uint64(purpose[i])) * 0x100000001b3
	}
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

func draw(n int, purpose string, below int) int { return int(hash(n, purpose) % uint64(below)) }

func pick(n int, purpose string, from []string) string { return from[draw(n, purpose, len(from))] }
