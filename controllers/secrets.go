package controllers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/scheduler"
)

// checkSecrets fails on the first Secret or key that a worker could not mount.
func (p *pass) checkSecrets(ctx context.Context, cfg *campaign.Config) error {
	read := map[string]map[string]string{}
	return scheduler.ValidateSecrets(cfg, func(name string) (_ map[string]string, err error) {
		if read[name] == nil {
			read[name], err = p.readSecret(ctx, name)
		}
		return read[name], err
	})
}

// readSecret asks the API server, so that the operator needs no right to list or watch Secrets.
func (p *pass) readSecret(ctx context.Context, name string) (map[string]string, error) {
	var secret corev1.Secret
	if err := p.live.Get(ctx, p.key(name), &secret); apierrors.IsNotFound(err) {
		return nil, campaign.MissingSecret(name)
	} else if err != nil {
		return nil, err
	}
	data := make(map[string]string, len(secret.Data))
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data, nil
}
