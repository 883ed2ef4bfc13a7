package database

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// tlsParams maps the spellings of MySQL's clients, without - and _, to one name each.
var tlsParams = map[string]string{
	"sslmode": "mode", "tls": "mode", "ssl": "mode", "sslaccept": "mode",
	"sslca": "ca", "sslrootcert": "ca", "sslcert": "cert", "sslkey": "key",
}

func squash(name string) string {
	return strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(name))
}

// configureTLS follows the mysql client's --ssl-mode. It refuses parameters
// that it does not know, so that a misspelt one cannot turn verification off.
func configureTLS(config *mysql.Config, host string, params url.Values) error {
	settings := map[string]string{}
	for name := range params {
		setting, known := tlsParams[squash(name)]
		switch {
		case known && settings[setting] != "":
			return errors.New("it has two parameters for one TLS setting: keep one")
		case known:
			settings[setting] = params.Get(name)
		case !slices.Contains(frameworkParams, name):
			return fmt.Errorf("it has the unknown parameter %q: use ssl-mode, ssl-ca, ssl-cert or ssl-key", name)
		}
	}
	secure := &tls.Config{ServerName: host}
	fallback := "preferred"
	if settings["ca"] != "" {
		pem, err := os.ReadFile(settings["ca"])
		secure.RootCAs, fallback = x509.NewCertPool(), "verifyca"
		if err != nil || !secure.RootCAs.AppendCertsFromPEM(pem) {
			return errors.New("ssl-ca must be the path of a readable PEM certificate")
		}
	}
	if settings["cert"] != "" || settings["key"] != "" {
		pair, err := tls.LoadX509KeyPair(settings["cert"], settings["key"])
		if err != nil {
			return errors.New("ssl-cert and ssl-key must be the paths of a readable PEM certificate and its key")
		}
		secure.Certificates = []tls.Certificate{pair}
	}

	switch squash(cmp.Or(settings["mode"], fallback)) {
	case "disabled", "disable", "false":
		return nil
	case "preferred", "prefer":
		secure.InsecureSkipVerify, config.AllowFallbackToPlaintext = true, true
	case "required", "require", "skipverify", "acceptinvalidcerts":
		secure.InsecureSkipVerify = true
	case "verifyca":
		secure.InsecureSkipVerify, secure.VerifyConnection = true, verifyChain(secure.RootCAs)
	case "verifyidentity", "verifyfull", "true", "strict":
	default:
		return errors.New("ssl-mode must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY")
	}
	config.TLS = secure
	return nil
}

// verifyChain checks who signed the server's certificate, but not the name in it.
func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		if _, err := state.PeerCertificates[0].Verify(options); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
}
