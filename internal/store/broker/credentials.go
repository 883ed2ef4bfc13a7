package broker

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/errs"
)

// credentials returns the options for what a Secret holds. Each reads the
// Secret anew when it connects, so a rotation needs no restart.
func credentials(secrets campaign.Secrets, ref *v1alpha1.LocalRef) ([]nats.Option, error) {
	first, err := secrets.All(ref)
	if err != nil || ref == nil {
		return nil, err
	}
	get := func(key string) string {
		if current, err := secrets.All(ref); err == nil {
			return current[key]
		}
		return first[key]
	}
	var options []nats.Option
	switch {
	case first["creds"] != "":
		options = append(options, nats.UserJWT(
			func() (string, error) { return nkeys.ParseDecoratedJWT([]byte(get("creds") + "\n")) },
			func(nonce []byte) ([]byte, error) {
				key, err := nkeys.ParseDecoratedUserNKey([]byte(get("creds") + "\n"))
				if err != nil {
					return nil, errs.NewStalling("SecretInvalid",
						"creds in Secret %q holds no user's seed: put the whole .creds file there", ref.Name)
				}
				return key.Sign(nonce)
			}))
	case first["password"] != "":
		options = append(options, nats.UserInfoHandler(func() (string, string) {
			return cmp.Or(get("username"), get("user")), get("password")
		}))
	case first["token"] != "":
		options = append(options, nats.TokenHandler(func() string { return get("token") }))
	}
	var certificate nats.TLSCertHandler
	if first["tls.crt"] != "" {
		certificate = func() (tls.Certificate, error) {
			pair, err := tls.X509KeyPair([]byte(get("tls.crt")), []byte(get("tls.key")))
			if err != nil {
				return pair, errs.NewStalling("SecretInvalid",
					"tls.crt and tls.key in Secret %q are not a pair (%v): put a certificate and its key there as PEM",
					ref.Name, err)
			}
			return pair, nil
		}
	}
	var roots nats.RootCAsHandler
	if first["ca.crt"] != "" {
		roots = func() (*x509.CertPool, error) {
			pool := x509.NewCertPool()
			if !pool.AppendCertsFromPEM([]byte(get("ca.crt"))) {
				return nil, errs.NewStalling("SecretInvalid",
					"ca.crt in Secret %q holds no certificate: put the CA there as PEM", ref.Name)
			}
			return pool, nil
		}
	}
	if certificate != nil || roots != nil {
		options = append(options, nats.ClientTLSConfig(certificate, roots))
	}
	if len(options) == 0 {
		return nil, errs.NewStalling("SecretInvalid",
			"Secret %q holds nothing for NATS: add username and password, token, creds, or ca.crt", ref.Name)
	}
	return options, nil
}

// stallingIn returns the errs.Stalling behind a failure to connect, or nil if it is an outage.
func stallingIn(url string, err error) error {
	if fault, ok := errors.AsType[*errs.Stalling](err); ok {
		return fault
	}
	if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errs.NewStalling("BrokerUntrusted",
			"the certificate of NATS at %s is not trusted (%v): put its CA as ca.crt in the Secret of "+
				"spec.nats.external.credentialsSecretRef", url, invalid.Err)
	}
	switch {
	case errors.Is(err, nats.ErrSecureConnWanted):
		return errs.NewStalling("BrokerUntrusted",
			"NATS at %s offers no TLS, which a tls:// URL, ca.crt or tls.crt asks for: turn it on at the server", url)
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrAuthExpired), errors.Is(err,
		nats.ErrAuthRevoked):
		return errs.NewStalling("BrokerRefused",
			"NATS at %s refused the login: check spec.nats.external.credentialsSecretRef", url)
	}
	return nil
}
