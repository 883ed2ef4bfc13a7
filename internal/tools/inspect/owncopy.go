package inspect

import (
	"context"
	"errors"
	"fmt"

	"daybreak.email/daybreak/internal/compose"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/render"
	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/source/recommender"
	"daybreak.email/daybreak/internal/store/suppress"
	"daybreak.email/daybreak/workers/send"
)

// ownCopy has no address: the send role reads it from the audience query, so that it can be no other.
type ownCopy struct {
	ID        string            `json:"id"`
	Date      schedule.Date     `json:"date"`
	Items     []string          `json:"items"`
	Data      string            `json:"data"`
	Templates map[string]string `json:"templates,omitempty"`
	Sources   campaign.Sources  `json:"sources,omitempty"`
	// HasLedger is true if there are suppressions to respect.
	HasLedger bool `json:"hasLedger"`
}

// Only the generate role can ask the recommender, and only the send role can sign and send.
var (
	askDraft   = define("draft", (*desk).draft, campaign.Generate)
	askSendOwn = define("send-own", (*desk).sendOwn, campaign.Send)
)

// SendToReader sends a reader their own digest, with its real links, once. The ledger does not hear of it.
// The preview that it returns is disarmed. If that has no Mail, nothing was sent.
func SendToReader(ctx context.Context, c Campaign, q PreviewQuery) (*Preview, error) {
	if q.Who == (Who{}) {
		return nil, errors.New("name the reader who is to get their digest")
	}
	p, err := askDraft.ask(ctx, c, q)
	if err != nil {
		return nil, err
	}
	if p.Mail != nil {
		files, local := c.(Files)
		_, err = askSendOwn.ask(ctx, c, ownCopy{
			ID: p.ID, Date: p.Date, Items: p.Items, Data: p.Data, Templates: q.Templates, Sources: q.Sources,
			HasLedger: !local || files.Data != "",
		})
	}
	return p.Preview, err
}

func (d *desk) sendOwn(ctx context.Context, c ownCopy) (none struct{}, err error) {
	cfg, err := withTemplates(d.Config, c.Templates, c.Sources)
	if err != nil {
		return none, err
	}
	templates, err := render.Compile(cfg)
	if err != nil {
		return none, err
	}
	reader, err := d.willingReader(ctx, c)
	if err != nil {
		return none, err
	}
	signer, err := send.LoadSigner(cfg, templates, d.Secrets)
	if err != nil {
		return none, err
	}
	m, err := compose.New(cfg, templates, nil).Compose(compose.Digest{
		Date: c.Date, Reader: reader, Reply: recommender.Reply{Items: c.Items, Data: c.Data},
		Ref: string(c.Date) + ".0.0.0.test", // Write-back takes the date from the ref. No chunk holds this one.
	}, signer)
	if err != nil {
		return none, err
	}
	return none, d.sendTest(ctx, asTest(cfg), m, reader.Email)
}

// willingReader reads a reader's row, unless they must get no mail.
func (d *desk) willingReader(ctx context.Context, c ownCopy) (*audience.Reader, error) {
	readers, err := d.db.Read(ctx, d.when(c.Date, anyone), []string{c.ID})
	if err != nil {
		return nil, err
	}
	reader := &readers.Rows[0]
	if reader.Err != nil {
		return nil, reader.Err
	}
	reason := reader.Skip
	if reason == "" && c.HasLedger {
		if _, err = d.openLedger(ctx); errors.As(err, new(noLedger)) {
			return reader, nil
		} else if err != nil {
			return nil, err
		}
		record, err := d.suppressionOf(ctx, reader.ID, reader.Email)
		if reason = record.Reason; err != nil {
			return nil, err
		}
	}
	if reason != "" {
		return nil, fmt.Errorf("reader %s must get no mail (%s): choose another, or use --send-to", c.ID, reason)
	}
	return reader, nil
}

// suppressionOf returns what suppresses a reader or their address. Its Reason is "" if nothing does.
func (d *desk) suppressionOf(ctx context.Context, id, email string) (suppress.Record, error) {
	list := suppress.New(d.broker)
	record, err := list.Reader(ctx, id)
	if err == nil && record.Reason == "" && email != "" {
		return list.Address(ctx, email)
	}
	return record, err
}
