package main

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"daybreak.email/daybreak/internal/demo/inbox"
)

// apiLatency is how long a provider's API takes to answer.
const apiLatency = 100 * time.Millisecond

// certificate is that of every stand-in. It is httptest's own, for 127.0.0.1.
type certificate struct {
	tls.Certificate
	pem  []byte
	path string
}

func writeCertificate(dir string) (certificate, error) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	c := certificate{server.TLS.Certificates[0], text, filepath.Join(dir, "certificate.pem")}
	return c, os.WriteFile(c.path, c.pem, 0o600)
}

// trust is the environment variable that has a Go program accept the certificate.
func (c certificate) trust() string { return "SSL_CERT_FILE=" + c.path }

// serveAPI serves a provider's API with TLS, and holds back each reply for apiLatency.
func serveAPI(handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r) // A short reply stays in w's buffer until this function returns.
		time.Sleep(apiLatency)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // A program that ends breaks off its handshakes.
	server.StartTLS()
	return server
}

// relay is an SMTP server on loopback that offers STARTTLS, and counts the mail that it takes.
type relay struct {
	port  int
	close func()
}

type startRelay func(l *lab, received *inbox.Counts) (relay, error)

func quickRelay(l *lab, received *inbox.Counts) (relay, error) {
	return serveRelay(l, inbox.CountingRelay{Counts: received})
}

// slowRelay takes a log-normal time over each message, with a median of 0.3 s and a 99th percentile of 1.9 s.
// Each program meets the same times in the same order.
func slowRelay(l *lab, received *inbox.Counts) (relay, error) {
	const median, p99, z99 = 0.3, 1.9, 2.326
	return serveRelay(l, inbox.CountingRelay{Counts: received, Latency: func(message int64) time.Duration {
		z := rand.New(rand.NewPCG(1, uint64(message))).NormFloat64()
		return time.Duration(median * math.Pow(p99/median, z/z99) * float64(time.Second))
	}})
}

func serveRelay(l *lab, server inbox.CountingRelay) (relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return relay{}, err
	}
	server.TLS = &tls.Config{Certificates: []tls.Certificate{l.certificate.Certificate}}
	go func() { _ = server.Serve(listener) }() // It ends with the listener.
	return relay{listener.Addr().(*net.TCPAddr).Port, func() { _ = listener.Close() }}, nil
}
