package database

import (
	"crypto/tls"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"daybreak.email/daybreak/internal/call/outbound"
)

// Unverified returns the URL's parameter that would verify the server's
// certificate, or "" if it is verified already or the server is on this machine.
func (c *Conn) Unverified() (setting string) {
	switch engine := c.engine.(type) {
	case postgres:
		config := engine.pool.Config().ConnConfig
		isExposed := func(f *pgconn.FallbackConfig) bool { return exposed(f.Host, f.TLSConfig) }
		if exposed(config.Host, config.TLSConfig) || slices.ContainsFunc(config.Fallbacks, isExposed) {
			return "sslmode=verify-full"
		}
	case mysqlEngine:
		if engine.exposed {
			return "ssl-mode=VERIFY_IDENTITY"
		}
	}
	return ""
}

// exposed reports whether someone on the network could pose as a server. A host that is a path is a Unix socket.
func exposed(host string, secure *tls.Config) bool {
	verified := secure != nil &&
		(!secure.InsecureSkipVerify || secure.VerifyPeerCertificate != nil || secure.VerifyConnection != nil)
	return !verified && !strings.HasPrefix(host, "/") && !outbound.IsLoopback(host)
}
