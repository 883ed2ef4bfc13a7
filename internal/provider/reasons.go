package provider

import (
	"errors"

	"daybreak.email/daybreak/internal/model/errs"
)

// Graver picks the error that Send reports when its handovers met two: a Fault
// before an outage, and otherwise the first. Either may be nil.
func Graver(first, second error) error {
	_, firstIsFault := errors.AsType[*errs.Stalling](first)
	_, secondIsFault := errors.AsType[*errs.Stalling](second)
	if first == nil || secondIsFault && !firstIsFault {
		return second
	}
	return first
}
