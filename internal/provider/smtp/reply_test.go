package smtp

import (
	"strings"
	"testing"

	"daybreak.email/daybreak/api/v1alpha1"
)

func TestWhatEachReplyMeans(t *testing.T) {
	for _, c := range []struct{ at, reply, want string }{
		{"greeting", "421 Busy", "notTaken outage"},
		{"greeting", "554 No service for you", "notTaken ProviderDenied"},
		{"greeting", "HTTP/1.1 400 Bad Request", "notTaken outage"},
		{"greeting", strings.Repeat("220-More\r\n", 50_000) + "220 Ready", "notTaken outage"},
		{"MAIL", "451 4.3.0 Try later", "notTaken outage"},
		{"MAIL", "530 5.7.0 Authentication required", "notTaken ProviderDenied"},
		{"MAIL", "", "notTaken outage"},
		{"RCPT", "251 Will forward", "sent"},
		{"RCPT", "450 4.7.1 Greylisted", "notTaken"},
		{"RCPT", "450 4.2.0 <digest@example.com>: Sender address rejected: Greylisted", "notTaken"},
		{"RCPT", "450 4.2.1 Peak SMTP relay limit exceeded for customer", "notTaken outage"},
		{
			".", "554 5.2.2 mailbox full; STOREDRV.Submission.Exception:QuotaExceededException",
			"notTaken ProviderDenied",
		},
		{".", "550 5.2.252 Sender throttled due to continuous invalid recipients errors", "notTaken ProviderDenied"},
		{"RCPT", "450 4.2.1 This user is getting too much mail", "notTaken"},
		{"RCPT", "452 4.2.2 Mailbox full", "notTaken"},
		{"RCPT", "452 4.3.1 Insufficient system storage", "notTaken outage"},
		{"RCPT", "421 Shutting down", "notTaken outage"},
		{"RCPT", "550 5.1.1 <ann@example.com>: User unknown in relay recipient table", "failed:addressRejected"},
		{"RCPT", "554 5.7.1 <ann@example.com>: Relay access denied", "notTaken ProviderDenied"},
		{"RCPT", "454 4.7.1 <ann@example.com>: Relay access denied", "notTaken ProviderDenied"},
		{"RCPT", "550 relay not permitted", "notTaken ProviderDenied"},
		{"RCPT", "550 5.7.1 Unable to relay", "notTaken ProviderDenied"},
		{
			"RCPT", "553 5.7.1 <digest@example.com>: Sender address rejected: not owned by user",
			"notTaken ProviderDenied",
		},
		{"RCPT", "554 5.7.1 <ann@example.com>: Recipient address rejected: Access denied", "notTaken ProviderDenied"},
		{"RCPT", "550 5.4.1 Recipient address rejected: Access denied", "failed:addressRejected"},
		{".", "554 Access denied: User is not authorized to perform ses:SendRawEmail", "notTaken ProviderDenied"},
		{".", "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException", "notTaken ProviderDenied"},
		{"DATA", "451 Try later", "notTaken outage"},
		{"DATA", "554 No", "failed:messageRejected"},
		{"DATA", "250 Out of turn", "notTaken outage"},
		{"DATA", "", "notTaken outage"},
		{".", "454 Throttling failure", "notTaken outage"},
		{".", "452 4.2.2 Mailbox full", "notTaken"},
		{".", "421 Shutting down", "notTaken outage"},
		{".", "552 5.3.4 Too big", "failed:messageTooLarge"},
		{".", "554-5.7.1 Looks like\r\n554 5.7.1 spam", "failed:messageRejected"},
		{".", "554 Message rejected: Email address is not verified.", "notTaken ProviderDenied"},
		{".", "550 5.4.5 Daily user sending limit exceeded.", "notTaken ProviderDenied"},
		{".", "rubbish", "unknown:replyLost outage"},
		{".", "", "unknown:replyLost outage"},
	} {
		for _, hello := range []string{"250-relay\r\n250 PIPELINING", "250 relay"} {
			// The script answers DATA with 354 even after a refusal, as RFC 2920 warns that a server may.
			address, tr := script{"EHLO": hello, c.at: c.reply}.serve(t)
			p := open(t, config(address, v1alpha1.TLSNone, 1), nil)
			if strings.HasPrefix(c.want, "failed") {
				vouchFor(p)
			}
			if got := sendAndDescribe(t, p, to("ann")); got != c.want {
				t.Errorf("%.80q to %s: got %q, want %q", c.reply, c.at, got, c.want)
			}
			if n := tr.count("."); n > 1 || (n == 1) != (c.at == "." || c.want == "sent") {
				t.Errorf("%.80q to %s: the message was written %d times", c.reply, c.at, n)
			}
		}
	}
}

func TestAQuotedAddressCannotPassForTheRelaysWords(t *testing.T) {
	address, _ := script{"RCPT": "550 <SendAsDenied@example.com> is unknown"}.serve(t)
	p := vouchFor(open(t, config(address, v1alpha1.TLSNone, 1), nil))
	if got := sendAndDescribe(t, p, to("SendAsDenied")); got != "failed:addressRejected" {
		t.Error(got)
	}
}

func TestATrickleOfMailKeepsToOneConnection(t *testing.T) {
	address, tr := script{}.serve(t)
	p := open(t, config(address, v1alpha1.TLSNone, 4), nil)
	for range 4 {
		sendAndDescribe(t, p, to("ann"))
	}
	if tr.count("EHLO") != 1 || tr.count(".") != 4 {
		t.Errorf("%d connections carried %d mails", tr.count("EHLO"), tr.count("."))
	}
}

func TestTheRelaysExtensionsDecideWhatCanBeSent(t *testing.T) {
	address, tr := script{"EHLO": "250-relay\r\n250 SIZE 1000"}.serve(t)
	messages := to("ann", "jürgen", "bob")
	messages[2].Subject = strings.Repeat("x", 1000)
	cfg := config(address, v1alpha1.TLSNone, 1)
	if got := sendAndDescribe(t, open(t, cfg, nil),
		messages); got != "sent failed:needsSMTPUTF8 failed:messageTooLarge" || tr.count("MAIL") != 1 {
		t.Errorf("got %q after %d transactions", got, tr.count("MAIL"))
	}
	for _, from := range []string{"jürgen@example.com", "a..b@example.com"} {
		cfg.Spec.Message.From.Email = from
		if _, err := open(t, cfg, nil).Send(t.Context(), to("ann")); err == nil || !strings.Contains(err.Error(),
			"spec.message.from") {
			t.Errorf("from %s: %v", from, err)
		}
	}
}
