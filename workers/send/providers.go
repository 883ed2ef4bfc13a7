package send

import (
	"context"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/model/mail"
	"daybreak.email/daybreak/internal/provider"
	"daybreak.email/daybreak/internal/provider/sendgrid"
	"daybreak.email/daybreak/internal/provider/smtp"
)

// NewProvider returns the provider that a campaign names.
func NewProvider(cfg *campaign.Config, secrets campaign.Secrets) provider.Provider {
	if cfg.Spec.Delivery.SMTP != nil {
		return smtp.New(cfg, secrets)
	}
	return sendgrid.New(cfg, secrets)
}

// shadow is a provider that is never called. Its ledger counts as sent what would have been.
type shadow struct{ provider.Provider }

func (shadow) Send(_ context.Context, messages []*mail.Message) ([]provider.Result, error) {
	results := make([]provider.Result, len(messages))
	for i := range results {
		results[i].Outcome = provider.Sent
	}
	return results, nil
}
