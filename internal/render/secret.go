package render

import (
	"fmt"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
)

// LoadKeys returns the current Input.Keys: those that the templates sign with, and no others.
// If one cannot be had, the error is Stalling, since no reader is to blame.
func (s *Set) LoadKeys(secrets campaign.Secrets) (map[string]string, error) {
	keys := map[string]string{}
	for _, name := range s.KeyNames() {
		key, err := secrets.Value(v1alpha1.SecretKeyRef{Name: s.keysSecret.Name, Key: name})
		if err != nil {
			place := relocate(s.sources, s.reads.keys[name])
			return nil, fmt.Errorf("spec.message.keysSecretRef, which %s signs with: %w", place, err)
		}
		keys[name] = key
	}
	return keys, nil
}
