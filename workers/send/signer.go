package send

import (
	"daybreak.email/daybreak/internal/compose"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/render"
	"daybreak.email/daybreak/workers/unsubscribe"
)

// LoadSigner reads the keys that a campaign's links are signed with. Only the send role has all their Secrets.
func LoadSigner(cfg *campaign.Config, templates *render.Set, secrets campaign.Secrets) (s compose.Signer, err error) {
	if s.Keys, err = templates.LoadKeys(secrets); err != nil || cfg.Spec.Unsubscribe.Builtin == nil {
		return s, err
	}
	keys, err := unsubscribe.LoadKeys(cfg, secrets)
	s.UnsubscribeURL = func(ref, id string) string { return keys.Link(unsubscribe.Claim{Ref: ref, Reader: id}) }
	return s, err
}
