// Package compose owns the one way from a reader's row and content to a mail.
package compose

import (
	"time"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/headcount"
	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/model/zone"
	"daybreak.email/daybreak/internal/render"
	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/source/recommender"
)

// Composer makes a reader's mail from their row and their items.
type Composer struct {
	*recommender.Filler
	cfg       *campaign.Config
	templates *render.Set
	// Observe is render.Input's.
	Observe func(field string, found bool)
	// Keys are what Compose signs with, by name. They must hold each of the templates' KeyNames.
	Keys map[string]string
}

// New returns the Composer of a campaign.
func New(cfg *campaign.Config, templates *render.Set, db *audience.DB) *Composer {
	return &Composer{Filler: recommender.NewFiller(cfg.Spec.Recommender, db), cfg: cfg, templates: templates}
}

// Compose renders a filled reply. The message has no address yet. An
// unsubscribeURL, which unsubscribe.builtin needs, replaces the campaign's link.
func (c *Composer) Compose(date schedule.Date, reader *audience.Reader, reply recommender.Reply, unsubscribeURL string) (*mail.Message, error) {
	return c.templates.Render(c.Input(date, reader, reply, unsubscribeURL))
}

// Input returns what the templates see of a reader.
func (c *Composer) Input(date schedule.Date, reader *audience.Reader, reply recommender.Reply, unsubscribeURL string) render.Input {
	return render.Input{
		User: reader.Fields, Items: reply.Items, Data: reply.Data, Date: c.target(date, reader), UnsubscribeURL: unsubscribeURL,
		Keys: c.Keys, Observe: c.Observe,
	}
}

// target returns the reader's target on a date, in their own zone.
func (c *Composer) target(date schedule.Date, reader *audience.Reader) time.Time {
	spec := &c.cfg.Spec
	hour := int(spec.Schedule.TargetHour)
	if own := reader.Hour(); own != headcount.NoHour {
		hour = own
	}
	return date.At(hour, int(spec.Schedule.TargetMinute), c.ZoneOf(reader))
}

// ZoneOf returns a reader's zone.
func (c *Composer) ZoneOf(reader *audience.Reader) *time.Location {
	stored, _ := reader.Fields["time_zone"].(string)
	return zone.Or(stored, c.cfg.Spec.Audience.DefaultTimeZone)
}
