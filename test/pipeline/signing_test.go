package pipeline_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/local"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/test/rig"
)

type secret = map[string]string

func signLinks(r *rig.Rig) {
	r.Setup.Templates = map[string]string{"body.html": `{{ hmacSHA256 "links" .User.name | hex }}` + rig.Template}
	r.Setup.Secrets = map[string]secret{"signing": {"links": "hunter2, the first key of some length"}}
	r.Edit(func(s *spec) { s.Message.KeysSecretRef = &v1alpha1.LocalRef{Name: "signing"} })
}

// withSigning replaces the Secret of keys. If data gives nil, it is missing.
func withSigning(others campaign.Secrets, data func() secret) campaign.Secrets {
	return func(name string) (secret, error) {
		if name != "signing" {
			return others(name)
		}
		if keys := data(); keys != nil {
			return keys, nil
		}
		return nil, campaign.MissingSecret(name)
	}
}

func TestMailWaitsForAKeyThatHasGoneAndIsSignedWithTheNewOne(t *testing.T) {
	const rotated = "hunter2, the second key of some length"
	run(t, 3, func(r *rig.Rig) {
		signLinks(r)
		r.Start()
		r.StopWorkers()
		var keys atomic.Value
		keys.Store(secret{"other": "hunter2"})
		r.Secrets = withSigning(r.Secrets, func() secret { return keys.Load().(secret) })
		r.StartWorkers()
		r.Until(today + " 07:58:30")
		c := r.Condition(v1alpha1.ConditionStalled)
		if c.Reason != "SecretMissing" || !strings.Contains(c.Message, `key "links"`) || len(r.Mails()) > 0 {
			r.Errorf("Stalled is %+v, after %d mails", c, len(r.Mails()))
		}

		keys.Store(secret{"links": rotated + "\n"})
		r.Until(target)
		wantDay(r, 3, nil, nil)
		mac := hmac.New(sha256.New, []byte(rotated))
		mac.Write([]byte("Reader 2"))
		if got, want := mailOf(r, 2).HTML, hex.EncodeToString(mac.Sum(nil)); !strings.HasPrefix(got, want) {
			r.Errorf("the mail is %s, want it to start with %s", got, want)
		}
	})
}

func TestARunDoesNotStartWithoutItsKeys(t *testing.T) {
	run(t, 1, func(r *rig.Rig) {
		signLinks(r)
		for want, keys := range map[string]secret{`"signing" was not found`: nil, `key "links"`: {"other": "x"}} {
			got := fmt.Sprint(local.Validate(r.Config, withSigning(r.Secrets, func() secret { return keys })))
			if !strings.Contains(got, "spec.message.keysSecretRef") || !strings.Contains(got, want) {
				r.Errorf("got %s, want %s", got, want)
			}
		}
	})
}
