// Package outbound owns how clients reach the services outside.
package outbound

import (
	"context"
	"net"
	"net/http"
	"time"
)

// Dial returns the default transport's dialer, with a shorter timeout. Sharing
// that dialer lets a test in virtual time keep every connection in memory.
func Dial(timeout time.Duration) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return http.DefaultTransport.(*http.Transport).DialContext(ctx, network, address)
	}
}
