package outbound

import "net/netip"

// IsLoopback reports whether a host is this machine, without looking it up.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}
