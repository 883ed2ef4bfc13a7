package inspect

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/local"
	"daybreak.email/daybreak/internal/local/manifest"
	"daybreak.email/daybreak/internal/model/campaign"
)

// Files is a campaign that runs without a cluster.
type Files struct {
	// Load reads the manifests. It is called for each question, which so sees edits.
	Load func() (*manifest.Bundle, error)
	// Data is the directory of the ledger. Not every question needs one.
	Data string
}

// Resource implements Campaign.
func (f Files) Resource(context.Context) (*v1alpha1.DigestCampaign, error) {
	bundle, err := f.Load()
	if err != nil {
		return nil, err
	}
	dc := bundle.Campaign.DeepCopy()
	dc.UID = "" // The file may have come from kubectl get.
	return dc, nil
}

// Call implements Campaign. The files hold every role's Secrets.
func (f Files) Call(ctx context.Context, _ []campaign.Role, request Request) (Reply, error) {
	bundle, err := f.Load()
	if err != nil {
		return Reply{}, err
	}
	return Answer(ctx, Access{Config: local.Embedded(bundle.Config), Secrets: bundle.Secrets, Reach: f.reach},
		request), nil
}

func (f Files) reach(ctx context.Context) ([]nats.Option, func(), error) {
	if f.Data == "" {
		return nil, nil, errors.New("this needs the ledger: pass the --data that daybreak run was given")
	}
	return local.Reach(ctx, f.Data)
}
