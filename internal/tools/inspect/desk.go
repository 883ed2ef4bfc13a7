package inspect

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/headcount"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/model/zone"
	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/store/broker"
	"daybreak.email/daybreak/internal/store/ledger"
)

// Access is what an answer may use.
type Access struct {
	Config  *campaign.Config
	Secrets campaign.Secrets
	// Reach, if set, gives the way to a broker that the spec does not name.
	Reach func(context.Context) (options []nats.Option, release func(), err error)
}

// desk is the connections of one answer.
type desk struct {
	Access
	spec *v1alpha1.DigestCampaignSpec
	db   *audience.DB
	// broker and ledger are nil until openLedger.
	broker  *broker.Broker
	ledger  *ledger.Ledger
	release func()
}

func newDesk(access Access) *desk {
	spec := &access.Config.Spec
	return &desk{Access: access, spec: spec, db: audience.Open(spec.Audience, access.Secrets), release: func() {}}
}

// noLedger is the error of a campaign that has not run.
type noLedger struct{ error }

// openLedger connects, and returns the time on the broker's clock.
func (d *desk) openLedger(ctx context.Context) (now time.Time, err error) {
	var options []nats.Option
	if d.Reach != nil {
		var release func()
		if options, release, err = d.Reach(ctx); err != nil {
			return now, err
		}
		d.release = release
	}
	if d.broker, err = broker.Connect(d.Config, d.Secrets, options...); err != nil {
		return now, err
	}
	d.ledger = ledger.New(d.broker)
	_, err = d.broker.Ledger.LastSequence(ctx)
	if errors.Is(err, broker.ErrNoStream) {
		err = noLedger{fmt.Errorf("campaign %s/%s has no ledger here in %s mode: "+
			"it has not run yet, or ran under another name or mode",
			d.Config.Namespace, d.Config.Name, d.spec.Mode)}
	}
	return d.broker.Now(), err
}

func (d *desk) close() {
	if d.broker != nil {
		d.broker.Close()
	}
	d.release()
	_ = d.db.Close() // It only read.
}

func (d *desk) zoneOf(group headcount.Group) *time.Location {
	return zone.Or(group.Zone, d.spec.Audience.DefaultTimeZone)
}

func (d *desk) windowOf(date schedule.Date, group headcount.Group) schedule.Window {
	return schedule.WindowOf(d.spec.Schedule, date, d.zoneOf(group), group.Hour)
}

// when describes a group's digest of a date to the database.
func (d *desk) when(date schedule.Date, group headcount.Group) audience.When {
	return audience.When{Now: time.Now(), Date: string(date), TargetAt: d.windowOf(date, group).Target}
}

// anyone is the group of a question that is about no reader in particular.
var anyone = headcount.Group{Hour: headcount.NoHour}

// today is the date where the campaign's default zone is.
func (d *desk) today() schedule.Date { return schedule.DateOf(time.Now().In(d.zoneOf(anyone))) }

// Who names a reader by id or, if that is empty, by address.
type Who struct {
	ID    string `json:"id,omitempty"`
	Email string `json:"email,omitempty"`
}

func (d *desk) find(ctx context.Context, when audience.When, who Who) ([]audience.Profile, error) {
	if who.ID != "" {
		return d.db.Find(ctx, when, "id", who.ID)
	}
	return d.db.Find(ctx, when, "email", who.Email)
}
