package inspect

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/provider"
	"daybreak.email/daybreak/internal/provider/providers"
)

// Mail is a rendered digest.
type Mail struct {
	Subject string            `json:"subject"`
	HTML    string            `json:"html,omitempty"`
	Text    string            `json:"text,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// FromName and ReplyToName are set where the campaign's are templates.
	FromName    string `json:"fromName,omitempty"`
	ReplyToName string `json:"replyToName,omitempty"`
	// TemplateData stands in for the bodies when the provider renders the mail.
	TemplateData string `json:"templateData,omitempty"`
}

// asTest returns a campaign under another name, so that the provider's events about its mail are nobody's.
func asTest(cfg *campaign.Config) *campaign.Config {
	test := *cfg
	test.Namespace += ".test" // No namespace has a dot.
	return &test
}

type testCopy struct {
	To string `json:"to"`
	Mail
}

var askSendCopy = define("send-copy", (*desk).sendCopy, campaign.Send)

// SendCopy sends a previewed mail to an address, once. The ledger does not hear of it.
func SendCopy(ctx context.Context, c Campaign, m *Mail, to string) error {
	_, err := askSendCopy.ask(ctx, c, testCopy{To: to, Mail: *m})
	return err
}

func (d *desk) sendCopy(ctx context.Context, c testCopy) (none struct{}, err error) {
	body := func(text string) mail.Body {
		if text == "" {
			return mail.Body{}
		}
		return mail.Body{Shape: &mail.Shape{Static: []string{text}}}
	}
	m := &mail.Message{
		Subject: c.Subject, HTML: body(c.HTML), Text: body(c.Text), TemplateData: c.TemplateData,
		FromName: c.FromName, ReplyToName: c.ReplyToName,
	}
	for name, value := range c.Headers {
		m.Headers = append(m.Headers, mail.Header{Name: name, Value: value})
	}
	cfg := asTest(d.Config)
	cfg.Spec.Unsubscribe = cfg.Spec.Unsubscribe.WithoutGroup()
	return none, d.sendTest(ctx, cfg, m, c.To)
}

// sendTest hands one mail to the provider, marked as a test.
func (d *desk) sendTest(ctx context.Context, cfg *campaign.Config, m *mail.Message, to string) (err error) {
	if m.To, err = mail.ParseAddress(to); err != nil {
		return err
	}
	// A new ref gives a new Message-ID, without which a mailbox would drop the second copy.
	m.Subject, m.Ref = "[Test] "+m.Subject, "test-"+rand.Text()
	p := providers.New(cfg, d.Secrets)
	defer p.Close()
	results, err := p.Send(ctx, []*mail.Message{m})
	result := results[0]
	why := cmp.Or(result.Said, Meaning(result.Reason))
	switch result.Outcome {
	case provider.Sent:
		return nil
	case provider.Failed:
		return errors.Join(fmt.Errorf("the provider refused the test copy: %s", why), err)
	case provider.NotTaken:
		if err == nil {
			err = errors.New(cmp.Or(why, "it asked to try again later"))
		}
		return fmt.Errorf("the provider did not take the test copy: %w", err)
	default:
		return errors.Join(fmt.Errorf("the test copy was not confirmed (%s)", why), err)
	}
}
