package call

import "slices"

// Failure is a batch whose call failed in a way that one of its elements may have caused.
type Failure[T any] struct {
	Batch []T
	Err   error
}

// Isolation finds the bad elements of a batch by halving. One among 100 takes 14 more calls, at most.
type Isolation[T any] struct {
	// Try calls the dependency for a part of the batch, and returns what failed. Its error is an outage.
	Try func(part []T) ([]Failure[T], error)
	// Vouch, if set, runs before each round. Its error means that the dependency fails for good elements too.
	Vouch func() error
	// Blame is given each element that failed alone, in its place in the batch.
	Blame func(element *T, err error)
}

// Run halves what failed, round after round, until every element has passed or been blamed. It stops at an outage.
func (i Isolation[T]) Run(failures []Failure[T]) error {
	for len(failures) > 0 {
		if i.Vouch != nil {
			if err := i.Vouch(); err != nil {
				return err
			}
		}
		var next []Failure[T]
		for _, f := range failures {
			if len(f.Batch) == 1 {
				i.Blame(&f.Batch[0], f.Err)
				continue
			}
			for half := range slices.Chunk(f.Batch, (len(f.Batch)+1)/2) {
				failed, err := i.Try(half)
				if err != nil {
					return err
				}
				next = append(next, failed...)
			}
		}
		failures = next
	}
	return nil
}
