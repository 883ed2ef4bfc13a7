package inbox

import (
	"errors"
	"io"
	"log"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// SMTPOptions shape an SMTP stand-in.
type SMTPOptions struct {
	// Username and Password, if set, are required before MAIL FROM.
	Username, Password string
	// Intercept, if set, injects faults. It is called at each step with the sender
	// (for Sender) or the recipient. It may block, return a *smtp.SMTPError to
	// answer with, or return ErrHangUp.
	Intercept func(step Step, address string) error
}

// Step is a point in a mail transaction.
type Step int

// The steps, in order.
const (
	Sender    Step = iota // MAIL FROM has arrived.
	Recipient             // RCPT TO has arrived.
	Received              // The message has arrived, and is not yet delivered.
	Delivered             // The message is delivered, and the client has not been told.
)

// ErrHangUp makes the stand-in close the connection in place of a reply.
var ErrHangUp = errors.New("hang up")

// The limits of RFC 5321 on a line, and of SendGrid's relay on a connection.
const (
	maxSMTPLine     = 1000
	maxSMTPMessages = 5000
)

// SMTP returns a relay that calls deliver once per recipient before it answers,
// and refuses a message that is not well-formed MIME. Set its TLSConfig to
// offer STARTTLS, then call Serve and Close.
func SMTP(options SMTPOptions, deliver func(Mail)) *smtp.Server {
	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) {
		return &session{SMTPOptions: options, conn: c, deliver: deliver, signedIn: options.Username == ""}, nil
	}))
	server.Domain = "inbox.invalid"
	server.MaxLineLength = maxSMTPLine
	server.MaxMessageBytes = maxRequest
	server.AllowInsecureAuth = true
	server.EnableSMTPUTF8 = true
	server.ErrorLog = log.New(io.Discard, "", 0)
	return server
}

type session struct {
	SMTPOptions
	conn    *smtp.Conn
	deliver func(Mail)

	signedIn   bool
	messages   int
	utf8       bool
	recipients []string
}

func (*session) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, username, password string) error {
		if username != s.Username || password != s.Password {
			return smtp.ErrAuthFailed
		}
		s.signedIn = true
		return nil
	}), nil
}

func (s *session) Mail(from string, options *smtp.MailOptions) error {
	if !s.signedIn {
		return &smtp.SMTPError{Code: 530, EnhancedCode: smtp.EnhancedCode{5, 7, 0}, Message: "Authentication required"}
	}
	if s.messages++; s.messages > maxSMTPMessages {
		return &smtp.SMTPError{Code: 421, Message: "Too many messages on this connection"}
	}
	s.utf8 = options.UTF8
	return s.intercept(Sender, from)
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	if !s.utf8 && !isASCII(to) {
		return &smtp.SMTPError{
			Code: 553, EnhancedCode: smtp.EnhancedCode{5, 6, 7}, Message: "This address needs SMTPUTF8",
		}
	}
	err := s.intercept(Recipient, to)
	if err == nil {
		s.recipients = append(s.recipients, to)
	}
	return err
}

func (s *session) Data(r io.Reader) error {
	raw, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	m, err := decodeMIME(raw, s.utf8)
	if err != nil {
		return &smtp.SMTPError{Code: 554, EnhancedCode: smtp.EnhancedCode{5, 6, 0}, Message: err.Error()}
	}
	if err := s.intercept(Received, s.recipients[0]); err != nil {
		return err
	}
	for _, m.To = range s.recipients {
		s.deliver(m)
	}
	return s.intercept(Delivered, s.recipients[0])
}

func (s *session) intercept(step Step, address string) error {
	if s.Intercept == nil {
		return nil
	}
	err := s.Intercept(step, address)
	if errors.Is(err, ErrHangUp) {
		s.conn.Conn().Close()
	}
	return err
}

func (s *session) Reset()      { s.recipients = nil }
func (*session) Logout() error { return nil }
