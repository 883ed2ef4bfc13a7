package broker

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/campaign"
	"daybreak.email/daybreak/internal/trouble"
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
					return nil, err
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
			return tls.X509KeyPair([]byte(get("tls.crt")), []byte(get("tls.key")))
		}
	}
	var roots nats.RootCAsHandler
	if first["ca.crt"] != "" {
		roots = func() (*x509.CertPool, error) {
			pool := x509.NewCertPool()
			if !pool.AppendCertsFromPEM([]byte(get("ca.crt"))) {
				return nil, trouble.Stall("SecretInvalid", "ca.crt in Secret %q holds no certificate: put the CA there as PEM", ref.Name)
			}
			return pool, nil
		}
	}
	if certificate != nil || roots != nil {
		options = append(options, nats.ClientTLSConfig(certificate, roots))
	}
	if len(options) == 0 {
		return nil, trouble.Stall("SecretInvalid", "Secret %q holds nothing for NATS: add username and password, token, creds, or ca.crt", ref.Name)
	}
	return options, nil
}
