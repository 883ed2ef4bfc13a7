package inspect

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/audience"
	"daybreak.email/daybreak/internal/campaign"
	"daybreak.email/daybreak/internal/mail"
	"daybreak.email/daybreak/internal/provider"
	"daybreak.email/daybreak/internal/recommender"
	"daybreak.email/daybreak/internal/render"
	"daybreak.email/daybreak/internal/schedule"
	"daybreak.email/daybreak/workers"
)

// inertURL replaces a reader's own links. RFC 2606 keeps its domain from ever resolving.
const inertURL = "https://preview.invalid/"

// Mail is a rendered digest.
type Mail struct {
	Subject string            `json:"subject"`
	HTML    string            `json:"html,omitempty"`
	Text    string            `json:"text,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// TemplateData stands in for the bodies when SendGrid renders the mail.
	TemplateData string `json:"templateData,omitempty"`
}

// linkStart also matches a bare host and path, of which mail clients make a link.
const linkStart = `(?i)(?:mailto:|(?:[a-z]+:)?//|[a-z0-9-]+(?:\.[a-z0-9-]+)+[/?#])`

var (
	linkInHTML = regexp.MustCompile(linkStart + `[^\s<>"']*`)
	linkInText = regexp.MustCompile(linkStart + `\S*`)
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	leaving    = regexp.MustCompile(`(?i)unsub|opt.?out`)
)

// harmless renders a reader's digest without the links that could act in their
// name. A template may build those from any value, so it is rendered again for
// nobody, with the same items, and only the links that both have are kept.
func (k *press) harmless(date schedule.Date, reader *audience.Reader, reply recommender.Reply) (*Mail, error) {
	cfg := asTest(k.cfg)
	templates, err := render.Compile(cfg)
	if err != nil {
		return nil, err
	}
	composer := workers.NewComposer(cfg, templates, nil)
	theirs, err := composer.Compose(date, reader, reply, inertURL)
	if err != nil {
		return nil, err
	}
	nobody := &audience.Reader{Fields: map[string]any{}}
	for column := range reader.Fields {
		nobody.Fields[column] = nil
	}
	for _, column := range []string{"time_zone", "send_hour", cfg.Spec.Message.VariantColumn} {
		if value, ok := reader.Fields[column]; ok {
			nobody.Fields[column] = value
		}
	}
	cfg.Spec.Message.Subject = "-" // A subject made of the reader's values would now be refused as empty.
	if templates, err = render.Compile(cfg); err != nil {
		return nil, err
	}
	common, err := workers.NewComposer(cfg, templates, nil).Compose(date, nobody, recommender.Reply{Items: reply.Items}, inertURL)
	if err != nil { // Then no link is known to be safe.
		common = &mail.Message{TemplateData: "{}"}
	}

	m := &Mail{
		Subject: keepCommon(linkInText, theirs.Subject, common.Text.String()),
		HTML:    keepCommon(linkInHTML, theirs.HTML.String(), common.HTML.String()),
		Text:    keepCommon(linkInText, theirs.Text.String(), common.Text.String()),
		Headers: map[string]string{},
	}
	if theirs.TemplateData != "" { // SendGrid's template cannot be seen from here, so it gets none of the reader's values.
		m.TemplateData = jsonString.ReplaceAllStringFunc(common.TemplateData, func(value string) string {
			if strings.Contains(value, "/") && leaving.MatchString(value) {
				return `"` + inertURL + `"`
			}
			return value
		})
	}
	for _, header := range theirs.Headers {
		if slices.Contains(common.Headers, header) {
			m.Headers[header.Name] = header.Value
		}
	}
	return m, nil
}

func keepCommon(link *regexp.Regexp, text, common string) string {
	safe := map[string]bool{}
	for _, url := range link.FindAllString(common, -1) {
		safe[url] = !leaving.MatchString(url) // An item may carry one too.
	}
	return link.ReplaceAllStringFunc(text, func(url string) string {
		if safe[url] {
			return url
		}
		return inertURL
	})
}

// asTest returns a campaign without an unsubscribe group, and under another
// name, so that the provider's events about its mail are nobody's.
func asTest(cfg *campaign.Config) *campaign.Config {
	test := *cfg
	test.Namespace += ".test" // No namespace has a dot.
	test.Spec.Unsubscribe = v1alpha1.Unsubscribe{Link: &v1alpha1.UnsubscribeLink{URL: inertURL}}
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
	// A new ref gives a new Message-ID, without which a mailbox would drop the second copy.
	m := &mail.Message{Subject: "[Test] " + c.Subject, HTML: body(c.HTML), Text: body(c.Text), TemplateData: c.TemplateData, Ref: "test-" + rand.Text()}
	if m.To, err = mail.ParseAddress(c.To); err != nil {
		return none, err
	}
	for name, value := range c.Headers {
		m.Headers = append(m.Headers, mail.Header{Name: name, Value: value})
	}
	p := workers.NewProvider(asTest(d.Config), d.Secrets)
	defer p.Close()
	results, err := p.Send(ctx, []*mail.Message{m})
	switch result := results[0]; result.Outcome {
	case provider.Sent:
		return none, nil
	case provider.NotTaken:
		return none, errors.Join(errors.New("the provider did not take the test copy"), err)
	default:
		return none, errors.Join(fmt.Errorf("the test copy was not confirmed (%s)", Meaning(result.Reason)), err)
	}
}
