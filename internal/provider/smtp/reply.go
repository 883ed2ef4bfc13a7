package smtp

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/textproto"
	"regexp"
	"strings"

	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/model/outcome"
	"daybreak.email/daybreak/internal/provider"
)

// The reasons of the Stalled condition.
const (
	reasonTLS      = "ProviderTLS"
	reasonDenied   = "ProviderDenied"
	reasonRejected = "ProviderRejected"
)

// step is a point in a session, and what to do if the relay refuses it for good.
type step struct{ name, reason, fix string }

var (
	stepConnect  = step{name: "connecting"}
	stepGreeting = step{"the greeting", reasonDenied, "check spec.delivery.smtp.host, and that the relay admits this network"}
	stepStartTLS = step{"STARTTLS", reasonTLS, "check spec.delivery.smtp.port and tls"}
	stepAuth     = step{"AUTH", reasonDenied, "check the username and password in spec.delivery.smtp.credentialsSecretRef"}
	stepMail     = step{"MAIL FROM", reasonDenied, fixSender}
	stepRcpt     = step{"RCPT TO", reasonDenied, fixSender}
	stepData     = step{"DATA", reasonDenied, fixSender}
)

const fixSender = "check spec.delivery.smtp.credentialsSecretRef, and that the account may send as spec.message.from and is within its quota"

// transactionResult is what became of one message.
type transactionResult struct {
	provider.Result
	// err is why the relay as a whole is not taking mail.
	err error
	// suspicion is the Stalling error that the words of this reply suggest, unless other mail is taken.
	suspicion error
	// refusal is the Stalling error that this 5xx is, and deferral the outage that this 4xx is, if everyone else gets one too.
	refusal  error
	deferral error
	// unopened means that the session ended or refused to go on before any of the message was written.
	unopened bool
}

func failed(reason outcome.Reason) transactionResult {
	return transactionResult{Result: provider.Result{Outcome: provider.Failed, Reason: reason}}
}

// aboutSender matches a refusal of the client, the sender or the account. Many
// relays keep those until RCPT TO or the end of the message, and give them the
// codes of a bad recipient, so their words are all there is to go by.
var aboutSender = regexp.MustCompile(`(?i)^530 |^... [45]\.1\.[78] |` +
	`relay(ing)?( access)?( is)? (denied|not (permitted|allowed)|prohibited)|(unable to|not( permitted to| allowed to)?) relay|` +
	`authentication (is )?required|not authenticated|(sender( address)?|client host|helo command) rejected|` +
	`sender verify failed|not verified|verified sender|SendAsDenied|(sending|relay) (limit|quota)|` +
	`5\.7\.1 .*access denied|not authorized to|SubmissionQuota|sending (is )?paused`)

// aboutMailbox matches RFC 3463's codes for the address and the mailbox, and the usual words of relays that give none.
var aboutMailbox = regexp.MustCompile(`^[45]\.[12]\.|no such (user|mailbox)|user unknown|unknown (user|recipient)|does not exist|mailbox`)

// refused is the result of a message that certainly was not taken.
func (c *conn) refused(at step, err error, to string) transactionResult {
	reply, _ := errors.AsType[*textproto.Error](err)
	if at == stepMail || !isRefusal(err) || reply.Code == 421 {
		c.broken = true
		return transactionResult{err: c.sessionError(at, err), unopened: at != stepData}
	}

	// The reader's address is often quoted, and may spell anything.
	text := strings.ReplaceAll(strings.ToLower(reply.Msg), strings.ToLower(to), "")
	var v transactionResult
	mailbox := aboutMailbox.MatchString(text)
	switch {
	case reply.Code < 500 && mailbox:
	case reply.Code < 500:
		v.deferral = c.sessionError(at, err)
	case at == stepRcpt:
		v = failed(outcome.ReasonAddressRejected)
	case strings.HasPrefix(text, "5.3.4") || strings.HasPrefix(text, "5.2.3"):
		v = failed(outcome.ReasonMessageTooLarge)
	default:
		v = failed(outcome.ReasonMessageRejected)
	}
	v.Said = c.words(err)
	if v.Outcome == provider.Failed && !mailbox {
		v.refusal = c.stalling(at, err)
	}
	if aboutSender.MatchString(fmt.Sprintf("%d %s", reply.Code, text)) {
		v.suspicion = c.stalling(at, err)
	}
	return v
}

// sessionError explains an error that is no reader's doing: as a Stalling error if only a person can end it.
func (c *conn) sessionError(at step, err error) error {
	if _, ok := errors.AsType[*errs.Stalling](err); ok {
		return err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errs.NewStalling(reasonTLS, "the certificate of the SMTP relay %s cannot be verified (%s): check spec.delivery.smtp.host, or add the relay's CA to the credentials Secret as ca.crt", c.address, c.words(err))
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok && at == stepGreeting {
		return errs.NewStalling(reasonTLS, "the SMTP relay %s does not start with TLS: set spec.delivery.smtp.tls to StartTLS, or use port 465", c.address)
	}
	if reply, ok := errors.AsType[*textproto.Error](err); ok && reply.Code/100 == 5 {
		return c.stalling(at, err)
	}
	if at == stepGreeting && !isRefusal(err) {
		return fmt.Errorf("the SMTP relay %s sent no greeting (%s): if its port starts with TLS, as 465 does, spec.delivery.smtp.tls must be Implicit", c.address, c.words(err))
	}
	return fmt.Errorf("the SMTP relay %s failed at %s: %s", c.address, at.name, c.words(err))
}

func (c *conn) stalling(at step, err error) error {
	return errs.NewStalling(at.reason, "the SMTP relay %s refused %s (%s): %s", c.address, at.name, c.words(err), at.fix)
}

// words returns what the relay or the network said, on one line and fit for a condition.
func (c *conn) words(err error) string {
	text := err.Error()
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		text = fmt.Sprintf("%d %s", reply.Code, reply.Msg)
	}
	if c.account.password != "" {
		text = strings.ReplaceAll(text, c.account.password, "[password]")
	}
	return errs.Scrub(strings.Join(strings.Fields(text), " "))
}
