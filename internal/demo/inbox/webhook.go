package inbox

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"net/http"
	"strconv"
	"time"

	"github.com/sendgrid/sendgrid-go/helpers/eventwebhook"
)

// Webhook stands in for the sending side of SendGrid's signed event webhook.
type Webhook struct {
	// PublicKey is the verification key, as SendGrid shows it.
	PublicKey string
	key       *ecdsa.PrivateKey
}

// NewWebhook makes up a key.
func NewWebhook() (*Webhook, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	return &Webhook{PublicKey: base64.StdEncoding.EncodeToString(der), key: key}, err
}

// Request returns the POST of a batch, signed at a time.
func (w *Webhook) Request(url string, batch []byte, at time.Time) (*http.Request, error) {
	timestamp := strconv.FormatInt(at.Unix(), 10)
	digest := sha256.Sum256(append([]byte(timestamp), batch...))
	signature, err := ecdsa.SignASN1(rand.Reader, w.key, digest[:])
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(batch))
	if err == nil {
		request.Header.Set(eventwebhook.TimestampHTTPHeader, timestamp)
		request.Header.Set(eventwebhook.VerificationHTTPHeader, base64.StdEncoding.EncodeToString(signature))
	}
	return request, err
}

// Event returns an event about a mail, as SendGrid would report it now. More fields follow as name, value.
func (m Mail) Event(name string, more ...any) map[string]any {
	event := map[string]any{"event": name, "email": m.To, "timestamp": time.Now().Unix(), "sg_event_id": rand.Text()}
	for arg, value := range m.Args {
		event[arg] = value
	}
	for i := 0; i+1 < len(more); i += 2 {
		event[more[i].(string)] = more[i+1]
	}
	return event
}
