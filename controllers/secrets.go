package controllers

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/campaign"
)

// checkSecrets fails on the first Secret or key that a worker could not mount.
func (p *pass) checkSecrets(ctx context.Context, cfg *campaign.Config) error {
	checked := map[campaign.SecretUse]bool{}
	for _, role := range cfg.Roles() {
		for _, use := range cfg.SecretsOf(role) {
			if checked[use] {
				continue
			}
			checked[use] = true
			data, err := p.readSecret(ctx, use.Name)
			if err == nil && use.Key != "" {
				secrets := campaign.StaticSecrets(map[string]map[string]string{use.Name: data})
				_, err = secrets.Value(v1alpha1.SecretKeyRef{Name: use.Name, Key: use.Key})
			}
			if err != nil {
				return fmt.Errorf("%s: %w", use.Field, err)
			}
		}
	}
	return nil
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
