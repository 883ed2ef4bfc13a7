//go:build soak

package fault_test

import (
	"testing"
	"time"
)

func TestSoak(t *testing.T) {
	storm{
		readers: 1_000_000, cohorts: 7, leadWindow: 150 * time.Second, delivery: 2 * time.Minute,
		decks: 8, every: 2 * time.Second, longest: time.Minute, perSecond: 5000,
	}.run(t)
}
