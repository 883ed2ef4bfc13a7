package provider

import (
	"errors"

	"daybreak.email/daybreak/internal/model/errs"
)

// Graver picks the error that Send reports when its requests met two: a Stalling
// error before an outage, and otherwise the first. Either may be nil.
func Graver(first, second error) error {
	_, firstStalls := errors.AsType[*errs.Stalling](first)
	_, secondStalls := errors.AsType[*errs.Stalling](second)
	if first == nil || secondStalls && !firstStalls {
		return second
	}
	return first
}
