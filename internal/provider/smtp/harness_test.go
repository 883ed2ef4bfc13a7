package smtp

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"strings"
	"sync"
	"testing"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/provider"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func listen(t *testing.T) net.Listener {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	return listener
}

func config(address net.Addr, mode v1alpha1.TLSMode, connections int32) *campaign.Config {
	cfg := &campaign.Config{Namespace: "mail", Name: "daily"}
	cfg.Spec.Message.From.Email = "digest@example.com"
	cfg.Spec.Delivery.SMTP = &v1alpha1.SMTP{
		Host: "127.0.0.1", Port: int32(address.(*net.TCPAddr).Port), TLS: mode, MaxConnections: connections,
	}
	return cfg
}

// open returns the provider, with a credentials Secret unless secret is nil.
func open(t *testing.T, cfg *campaign.Config, secret map[string]string) provider.Provider {
	if secret != nil {
		cfg.Spec.Delivery.SMTP.CredentialsSecretRef = &v1alpha1.LocalRef{Name: "smtp"}
	}
	p := New(cfg, campaign.StaticSecrets(map[string]map[string]string{"smtp": secret}))
	t.Cleanup(p.Close)
	return p
}

// to returns a message for each name.
func to(names ...string) []*mail.Message {
	body := mail.Body{Shape: &mail.Shape{Static: []string{"Hello"}}}
	var messages []*mail.Message
	for i, name := range names {
		messages = append(messages,
			&mail.Message{To: name + "@example.com", Subject: "Today", Text: body, Ref: fmt.Sprint("ref.", i)})
	}
	return messages
}

// sendAndDescribe sends the messages, and describes the results and the error in a line.
func sendAndDescribe(t *testing.T, p provider.Provider, messages []*mail.Message) string {
	t.Helper()
	results, err := p.Send(t.Context(), messages)
	var words []string
	for _, r := range results {
		words = append(words, [...]string{"notTaken", "sent", "failed:", "unknown:"}[r.Outcome]+string(r.Reason))
	}
	if fault, ok := errors.AsType[*errs.Stalling](err); ok {
		words = append(words, fault.Reason)
	} else if err != nil {
		words = append(words, "outage")
	}
	if err != nil && (strings.Contains(err.Error(), "@") || strings.Contains(err.Error(), "hunter2")) {
		t.Errorf("the error leaks: %v", err)
	}
	return strings.Join(words, " ")
}

// certificate returns a self-signed certificate for one IP address, and its key.
func certificate(ip string) (certPEM, keyPEM []byte) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		IPAddresses: []net.IP{net.ParseIP(ip)}, NotAfter: time.Now().Add(time.Hour), IsCA: true,
		BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "Test relay"
	return pem.EncodeToMemory(&pem.Block{
			Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(),
				key)),
		}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})
}

func serverTLS(certPEM, keyPEM []byte) *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{must(tls.X509KeyPair(certPEM, keyPEM))}}
}

// script is a relay that gives set replies, for what no sound server would say.
// A key is the start of a command, or "." for the end of a message, or
// "greeting". The longest key that fits wins, and an empty reply hangs up.
type script map[string]string

// transcript is the commands that a script has read, and "." for each message.
type transcript struct {
	mu    sync.Mutex
	lines []string
}

func (tr *transcript) count(prefix string) (n int) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for _, line := range tr.lines {
		if strings.HasPrefix(line, prefix) {
			n++
		}
	}
	return n
}

func (s script) serve(t *testing.T) (net.Addr, *transcript) {
	listener, tr := listen(t), &transcript{}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go s.converse(textproto.NewConn(conn), tr)
		}
	}()
	return listener.Addr(), tr
}

func (s script) converse(conn *textproto.Conn, tr *transcript) {
	defer conn.Close()
	for line, err := "greeting", error(nil); err == nil; {
		tr.mu.Lock()
		tr.lines = append(tr.lines, line)
		tr.mu.Unlock()
		reply := s.reply(line)
		if reply == "" || conn.PrintfLine("%s", reply) != nil {
			return
		}
		if strings.HasPrefix(reply, "354") {
			line = "."
			_, err = conn.ReadDotBytes()
		} else {
			line, err = conn.ReadLine()
		}
	}
}

func (s script) reply(line string) string {
	sound := script{"": "250 OK", "greeting": "220 Ready", "EHLO": "250-relay\r\n250 PIPELINING", "DATA": "354 Go on"}
	for n := len(line); ; n-- {
		for _, replies := range []script{s, sound} {
			if reply, ok := replies[line[:n]]; ok {
				return reply
			}
		}
	}
}
