package provider

import (
	"errors"

	"daybreak.email/daybreak/internal/model/errs"
)

// The reasons of a Failed result.
const (
	ReasonAddressRejected = "addressRejected"
	ReasonMessageRejected = "messageRejected"
	ReasonTooLarge        = "messageTooLarge"
	// ReasonNeedsSMTPUTF8 is for an address with other scripts before the @, at a relay that takes only ASCII.
	ReasonNeedsSMTPUTF8 = "needsSMTPUTF8"
)

// The reasons of an Unknown result.
const (
	ReasonReplyLost     = "replyLost"
	ReasonProviderError = "providerError"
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
