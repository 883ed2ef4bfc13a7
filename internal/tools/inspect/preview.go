package inspect

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/compose"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/model/schedule"
	"daybreak.email/daybreak/internal/render"
	"daybreak.email/daybreak/internal/source/audience"
	"daybreak.email/daybreak/internal/source/recommender"
)

// Preview is one reader's digest as it would be now. It can do nothing in the reader's name: see press.disarmed.
type Preview struct {
	ID   string        `json:"id,omitempty"`
	Date schedule.Date `json:"date,omitempty"`
	From string        `json:"from"`
	// Obstacle says why the reader would not get this mail, or why there is none.
	Obstacle string `json:"obstacle,omitempty"`
	Mail     *Mail  `json:"mail,omitempty"`
	// Disarmed lists the links that were replaced.
	Disarmed []Disarmed `json:"disarmed,omitempty"`
	// Warnings are what the reader would notice, as check reports it.
	Warnings []Finding `json:"warnings,omitempty"`
}

// PreviewQuery asks for a preview. Without Who, it is of some eligible reader.
type PreviewQuery struct {
	Who
	// Templates replace the campaign's files of the same names.
	Templates map[string]string `json:"templates,omitempty"`
	// Sources says which files those are, for errors.
	Sources campaign.Sources `json:"sources,omitempty"`
}

var askPreview = define("preview", (*desk).preview, campaign.Generate)

// PreviewOf asks the recommender about one reader, and renders their digest.
func PreviewOf(ctx context.Context, c Campaign, q PreviewQuery) (*Preview, error) {
	return askPreview.ask(ctx, c, q)
}

func (d *desk) preview(ctx context.Context, q PreviewQuery) (*Preview, error) {
	draft, err := d.draft(ctx, q)
	if err != nil {
		return nil, err
	}
	return draft.Preview, nil
}

// draft is a preview, and the reader's own content that it was made from.
type draft struct {
	*Preview
	Items []string `json:"items"`
	Data  string   `json:"data"`
}

func (d *desk) draft(ctx context.Context, q PreviewQuery) (*draft, error) {
	cfg, err := withTemplates(d.Config, q.Templates, q.Sources)
	if err != nil {
		return nil, err
	}
	k, err := d.newPress(cfg)
	if err != nil {
		return nil, err
	}
	p := &draft{Preview: &Preview{From: sender(cfg.Spec.Message.From, "")}}
	profile, err := d.pick(ctx, q.Who)
	if profile == nil {
		p.Obstacle = "the audience query returns no such reader"
		return p, err
	}
	p.ID, p.Date, p.Obstacle = profile.ID, schedule.DateOf(time.Now().In(d.zoneOf(profile.Group))), Meaning(profile.Filtered)
	if profile.Err != nil {
		p.Obstacle = profile.Err.Error()
		return p, nil
	}
	if err := k.templates.CheckColumns(columnsOf(&profile.Reader)); err != nil {
		return nil, err
	}
	replies, err := k.recommend(ctx, d.when(p.Date, profile.Group), []audience.Reader{profile.Reader})
	if err != nil {
		return nil, err
	}
	reply := replies[0]
	p.Items, p.Data = reply.Items, reply.Data
	proofs := newProofreader(cfg)
	k.composer.Observe = proofs.observe
	message, err := k.try(p.Date, &profile.Reader, reply)
	if err == nil {
		proofs.read(message, reply.Items)
		p.Mail, p.Disarmed, err = k.disarmed(p.Date, &profile.Reader, reply)
	}
	p.Warnings = append(proofs.report(), d.missingKeys(k.templates)...)
	if p.Mail != nil {
		p.From = sender(cfg.Spec.Message.From, p.Mail.FromName)
	}
	if _, theirs := errors.AsType[*errs.Refusal](err); theirs {
		p.Obstacle, err = errs.Scrub(err.Error()), nil
	}
	return p, err
}

// missingKeys warns of a signing key that the Secret lacks. In a cluster only the send role can see that Secret.
func (d *desk) missingKeys(templates *render.Set) (f findings) {
	if _, err := d.Secrets.All(d.spec.Message.KeysSecretRef); err != nil {
		return nil
	}
	if _, err := templates.LoadKeys(d.Secrets); err != nil {
		f.add("link keys", Warn, "%v", err)
	}
	return f
}

// sender is the From line, with the name that was rendered for a reader, if any.
func sender(from v1alpha1.Address, rendered string) string {
	if name := cmp.Or(rendered, from.Fixed().Name); name != "" {
		return name + " <" + from.Email + ">"
	}
	return from.Email
}

func withTemplates(cfg *campaign.Config, files map[string]string, sources campaign.Sources) (*campaign.Config, error) {
	if len(files) == 0 {
		return cfg, nil
	}
	if traits := cfg.Spec.Delivery.Traits(); traits.TemplateField != "" {
		const format = "%s renders this campaign's mail from %s: leave out --template"
		return nil, fmt.Errorf(format, traits.Name, traits.TemplateField)
	}
	edited := *cfg
	edited.Templates = map[string]string{}
	if cfg.Spec.Message.Template == nil {
		edited.Templates["body.html"] = render.DefaultHTML
	}
	maps.Copy(edited.Templates, cfg.Templates)
	maps.Copy(edited.Templates, files)
	edited.Sources = campaign.Sources{}
	maps.Copy(edited.Sources, cfg.Sources)
	maps.Copy(edited.Sources, sources)
	return &edited, nil
}

// pick returns the reader that a person named, or else any who is eligible, or nil.
func (d *desk) pick(ctx context.Context, who Who) (*audience.Profile, error) {
	when := d.when(d.today(), anyone)
	if who == (Who{}) {
		ids, err := d.db.Sample(ctx, when, 1)
		if len(ids) == 0 {
			return nil, err
		}
		who.ID = ids[0]
	}
	profiles, err := d.find(ctx, when, who)
	if len(profiles) == 0 {
		return nil, err
	}
	return &profiles[0], err
}

func columnsOf(reader *audience.Reader) []string { return slices.Sorted(maps.Keys(reader.Fields)) }

// press makes digests as the generate and send stages do, and keeps none.
type press struct {
	cfg       *campaign.Config
	templates *render.Set
	source    recommender.Source
	composer  *compose.Composer
	signer    compose.Signer
}

func (d *desk) newPress(cfg *campaign.Config) (*press, error) {
	templates, err := render.Compile(cfg)
	if err != nil {
		return nil, err
	}
	source, err := recommender.New(cfg, d.Secrets, d.db, templates.UsesData())
	composer, signer := compose.New(cfg, templates, d.db), madeUpSigner(cfg, templates)
	return &press{cfg: cfg, templates: templates, source: source, composer: composer, signer: signer}, err
}

// madeUpSigner stands in for the keys that only the send role has. No two have the same keys.
func madeUpSigner(cfg *campaign.Config, templates *render.Set) compose.Signer {
	signer := compose.Signer{Keys: map[string]string{}}
	for _, name := range templates.KeyNames() {
		signer.Keys[name] = rand.Text()
	}
	if cfg.Spec.Unsubscribe.Builtin != nil {
		signer.UnsubscribeURL = inertLink
	}
	return signer
}

func inertLink(_, _ string) string { return InertURL }

// recommend returns some readers' filled replies. A call that may have failed for its readers' sake gives them its error.
func (k *press) recommend(ctx context.Context, when audience.When, readers []audience.Reader) ([]recommender.Reply, error) {
	size := 1
	if k.source.Batched() {
		size = max(1, len(readers))
	}
	var all []recommender.Reply
	for some := range slices.Chunk(readers, size) {
		replies, err := k.source.Recommend(ctx, when, some)
		if _, theirs := errors.AsType[*errs.Refusal](err); theirs {
			replies = slices.Repeat([]recommender.Reply{{Err: err}}, len(some))
		} else if err != nil {
			return nil, err
		}
		all = append(all, replies...)
	}
	return all, k.composer.Fill(ctx, when, all)
}

// try returns a reader's real digest, or the Refusal that it would end in.
func (k *press) try(date schedule.Date, reader *audience.Reader, reply recommender.Reply) (*mail.Message, error) {
	return k.composer.Compose(compose.Digest{Date: date, Reader: reader, Reply: reply}, k.signer)
}
