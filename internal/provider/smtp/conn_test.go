package smtp

import (
	"crypto/tls"
	"encoding/base64"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	gosmtp "github.com/emersion/go-smtp"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/inbox"
)

func TestTLSIsVerifiedAndNeverGivenUp(t *testing.T) {
	cert, key := certificate("127.0.0.1")
	otherCert, otherKey := certificate("127.0.0.2")
	good, misnamed := serverTLS(cert, key), serverTLS(otherCert, otherKey)
	const starts, implicit, refused = v1alpha1.TLSStartTLS, v1alpha1.TLSImplicit, "notTaken ProviderTLS"
	for name, c := range map[string]struct {
		client, server v1alpha1.TLSMode
		tls            *tls.Config
		ca, want       string
	}{
		"STARTTLS": {starts, starts, good, string(cert), "sent"},
		"implicit": {implicit, implicit, good, string(cert), "sent"},
		"CA saved on Windows": {
			starts, starts, good, "\uFEFF" + strings.ReplaceAll(string(cert), "\n", "\r\n"), "sent",
		},
		"STARTTLS, unknown CA":   {starts, starts, good, "", refused},
		"implicit, unknown CA":   {implicit, implicit, good, string(otherCert), refused},
		"another host's":         {starts, starts, misnamed, string(otherCert), refused},
		"CA that is not PEM":     {starts, starts, good, "rubbish", refused},
		"STARTTLS not offered":   {starts, starts, nil, "", refused},
		"implicit to plain port": {implicit, starts, good, string(cert), refused},
	} {
		t.Run(name, func(t *testing.T) {
			var delivered atomic.Int32
			server := inbox.SMTP(inbox.SMTPOptions{Username: "digest", Password: "hunter2"}, func(inbox.Mail) {
				delivered.Add(1)
			})
			server.AllowInsecureAuth = false
			listener := listen(t)
			if c.server == implicit {
				listener = tls.NewListener(listener, c.tls)
			} else {
				server.TLSConfig = c.tls
			}
			go func() { _ = server.Serve(listener) }()

			p := open(t, config(listener.Addr(), c.client, 1),
				map[string]string{"username": "digest", "password": "hunter2", "ca.crt": c.ca})
			if got := sendAndDescribe(t, p, to("ann")); got != c.want || (delivered.Load() == 1) != (got == "sent") {
				t.Errorf("got %q with %d delivered, want %q", got, delivered.Load(), c.want)
			}
		})
	}
}

func TestAPasswordIsNotSentInPlainTextBeyondLoopback(t *testing.T) {
	cfg := config(listen(t).Addr(), v1alpha1.TLSNone, 1)
	for host, allowed := range map[string]bool{
		"localhost": true, "::1": true, "127.0.0.1": true, "relay.invalid": false, "192.0.2.1": false,
		"localhost.invalid": false,
	} {
		cfg.Spec.Delivery.SMTP.Host = host
		r := open(t, cfg, map[string]string{"username": "digest", "password": "hunter2"}).(*relay)
		if _, err := r.account(); (err == nil) != allowed {
			t.Errorf("%s: %v", host, err)
		}
	}
}

func TestSigningIn(t *testing.T) {
	encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	const plain = "250-relay\r\n250 AUTH CRAM-MD5 PLAIN"
	good := map[string]string{"username": "digest", "password": "hunter2"}
	for name, c := range map[string]struct {
		script script
		secret map[string]string
		want   string
	}{
		"LOGIN": {script{
			"EHLO": "250-relay\r\n250 AUTH LOGIN", "AUTH LOGIN": "334 " + encode("User Name"),
			encode("digest"): "334 " + encode("Password"), encode("hunter2"): "235 OK",
		}, good, "sent"},
		"refused":       {script{"EHLO": plain, "AUTH": "535 hunter2 is wrong"}, good, "notTaken ProviderDenied"},
		"deferred":      {script{"EHLO": plain, "AUTH": "454 Try later"}, good, "notTaken outage"},
		"not offered":   {script{}, good, "notTaken ProviderDenied"},
		"no password":   {script{}, map[string]string{"username": "digest"}, "notTaken SecretMissing"},
		"misspelt keys": {script{}, map[string]string{"user": "digest", "pass": "hunter2"}, "notTaken SecretMissing"},
	} {
		address, _ := c.script.serve(t)
		if got := sendAndDescribe(t, open(t, config(address, v1alpha1.TLSNone, 1), c.secret),
			to("ann")); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestCapacityIsOneMailForEachConnection(t *testing.T) {
	address := listen(t).Addr()
	for connections, want := range map[int32][2]int{1: {1, 1}, 2: {2, 1}, 3: {3, 1}, 16: {16, 1}} {
		if calls, messages := open(t, config(address, v1alpha1.TLSNone, connections), nil).Capacity(); [2]int{
			calls, messages,
		} != want {
			t.Errorf("with %d connections: %d calls of %d", connections, calls, messages)
		}
	}
}

func TestAConnectionServes5000Messages(t *testing.T) {
	address, tr := script{}.serve(t)
	p := open(t, config(address, v1alpha1.TLSNone, 1), nil)
	for _, c := range []struct{ messages, connections int }{{5000, 1}, {1, 2}} {
		got := sendAndDescribe(t, p, slices.Repeat(to("ann"), c.messages))
		if sent := strings.Count(got, "sent"); sent != c.messages || tr.count("greeting") != c.connections {
			t.Errorf("%d sent over %d connections, want %+v", sent, tr.count("greeting"), c)
		}
	}
}

func TestAConnectionSurvivesARefusedRecipient(t *testing.T) {
	address, tr := script{"EHLO": "250 relay", "RCPT TO:<gone": "550 No such user"}.serve(t)
	p := vouchFor(open(t, config(address, v1alpha1.TLSNone, 1), nil))
	got := sendAndDescribe(t, p, to("gone")) + " " + sendAndDescribe(t, p, to("ann"))
	if got != "failed:addressRejected sent" || tr.count("greeting") != 1 || tr.count("RSET") != 1 {
		t.Errorf("got %q over %d connections", got, tr.count("greeting"))
	}
}

func TestAStaleConnectionIsReplacedUnnoticed(t *testing.T) {
	for _, end := range []error{
		inbox.ErrHangUp, &gosmtp.SMTPError{Code: 421, Message: "Idle too long"}, &gosmtp.SMTPError{
			Code: 554, Message: "Too many messages",
		},
	} {
		var transactions, delivered atomic.Int32
		server := inbox.SMTP(inbox.SMTPOptions{Intercept: func(step inbox.Step, _ string) error {
			if step == inbox.Sender && transactions.Add(1) == 2 {
				return end
			}
			return nil
		}}, func(inbox.Mail) { delivered.Add(1) })
		listener := listen(t)
		go func() { _ = server.Serve(listener) }()
		if got := sendAndDescribe(t, open(t, config(listener.Addr(), v1alpha1.TLSNone, 1), nil),
			to("ann", "bob")); got != "sent sent" || delivered.Load() != 2 {
			t.Errorf("after %v: got %q with %d delivered", end, got, delivered.Load())
		}
	}
}
