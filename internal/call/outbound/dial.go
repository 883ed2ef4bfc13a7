// Package outbound owns how clients reach the services outside.
package outbound

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

// Dial returns the default transport's dialer, with a shorter timeout. Sharing
// that dialer lets a test in virtual time keep every connection in memory.
func Dial(timeout time.Duration) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		conn, err := http.DefaultTransport.(*http.Transport).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return wideConn{conn}, nil
	}
}

// wideConn writes a request's body in large pieces. Without TLS, as to a proxy
// in the Pod, net/http would make a system call for every 32 KiB.
type wideConn struct{ net.Conn }

var pieces = sync.Pool{New: func() any { return new([384 << 10]byte) }}

func (c wideConn) ReadFrom(body io.Reader) (int64, error) {
	piece := pieces.Get().(*[384 << 10]byte)
	defer pieces.Put(piece)
	return io.CopyBuffer(struct{ io.Writer }{c.Conn}, body, piece[:])
}
