package call

import (
	"errors"

	"daybreak.email/daybreak/internal/model/errs"
)

// IsRoutine reports whether err is a failure that says little by itself, since the next call may well succeed.
func IsRoutine(err error) bool {
	_, stalling := errors.AsType[*errs.Stalling](err)
	_, throttled := errors.AsType[*Throttled](err)
	_, inDoubt := errors.AsType[*InDoubt](err)
	return err != nil && !stalling && !throttled && !inDoubt
}
