package schedule

import "math"

const (
	// maxRounds bounds the passes over the audience that filling one share may cost.
	maxRounds = 8
	// maxGrowth bounds a round by the readers before it, since a few who had nothing say little about the rest.
	maxGrowth = 8
)

// Share returns the part of the mails that a date has left which goes to some
// readers, when others are still waiting for theirs. It is in proportion to their numbers.
func Share(left, readers, others int64) int64 {
	if left >= readers+others {
		return readers
	}
	return int64(math.Round(float64(max(0, left)) * float64(readers) / float64(max(1, readers+others))))
}

// Ration is one round of filling a share with the most recently active readers.
type Ration struct {
	// Number counts the rounds, from 1.
	Number int `json:"number"`
	// Share is the most mails of all the rounds together, and Mails of this one.
	Share int64 `json:"share"`
	Mails int64 `json:"mails,omitempty"`
	// Depth is how many readers the rounds so far reach, and Readers how many of those this one adds.
	Depth   int64 `json:"depth,omitempty"`
	Readers int64 `json:"readers,omitempty"`
}

// Last reports whether the round only accounts for the readers who are left.
func (r Ration) Last() bool { return r.Mails == 0 }

// Next returns the round after r, or after the zero Ration the first, given
// how many of the eligible readers have a digest so far.
func (r Ration) Next(share, digests, eligible int64) Ration {
	next, short := Ration{Number: r.Number + 1, Share: share, Depth: r.Depth}, share-digests
	if short <= share/100 || r.Depth >= eligible || r.Number >= maxRounds {
		return next
	}
	readers := short
	if r.Depth > 0 { // Expect as many to have nothing as so far.
		needed := math.Ceil(float64(short) * float64(r.Depth) / float64(max(1, digests)))
		readers = max(short, int64(min(needed, float64(maxGrowth*r.Depth))))
	}
	next.Mails, next.Readers = short, min(readers, eligible-r.Depth)
	next.Depth += next.Readers
	return next
}
