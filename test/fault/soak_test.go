//go:build soak

package fault_test

import (
	"flag"
	"testing"
	"time"
)

var (
	soakReaders = flag.Int("readers", 1_000_000, "the size of the soak's audience")
	soakCohorts = flag.Int("cohorts", 7, "the soak's cohorts: it lasts a minute for each, and two more")
)

func TestSoak(t *testing.T) {
	if *soakCohorts < 1 || *soakCohorts > 60 || *soakReaders < *soakCohorts {
		t.Fatal("-cohorts must be from 1 to 60, and -readers at least as many")
	}
	storm{
		readers: *soakReaders, cohorts: *soakCohorts, leadWindow: 150 * time.Second, delivery: 2 * time.Minute,
		throughDelivery: true, every: 2 * time.Second, longest: time.Minute,
		// A cohort is due each minute. At any size, the limit lets it out in half of that.
		perSecond: int32(max(*soakReaders / *soakCohorts / 30, 100)),
	}.run(t)
}
