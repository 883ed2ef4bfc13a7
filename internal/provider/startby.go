package provider

import (
	"context"
	"time"
)

type startByKey struct{}

// WithStartBy returns a context under which Send starts no handover from a given time on.
// Unlike a deadline, it lets those that have started finish, since cutting one off leaves its readers unknown.
func WithStartBy(ctx context.Context, by time.Time) context.Context {
	return context.WithValue(ctx, startByKey{}, by)
}

// TooLate reports whether the time that WithStartBy set has come.
func TooLate(ctx context.Context) bool {
	by, set := ctx.Value(startByKey{}).(time.Time)
	return set && !time.Now().Before(by)
}
