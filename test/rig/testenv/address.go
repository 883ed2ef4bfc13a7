package testenv

import (
	"math/rand/v2"
	"net"
	"sync"
)

// givenPorts holds the ports that FreeAddress has tried, since their servers may not be listening yet.
var givenPorts sync.Map

// FreeAddress returns a loopback address that nothing listens on. Its port is below the ephemeral range, so that no
// outgoing connection takes it while its server is starting or stopped.
func FreeAddress() *net.TCPAddr {
	for range 1000 {
		address := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 10000 + rand.IntN(20000)}
		if _, given := givenPorts.LoadOrStore(address.Port, true); given {
			continue
		}
		if listener, err := net.ListenTCP("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
	panic("no free port on 127.0.0.1")
}

// Listening returns a condition that holds once an address takes connections.
func Listening(address string) func() bool {
	return func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}
}
