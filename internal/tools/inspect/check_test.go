package inspect_test

import (
	"strings"
	"testing"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/tools/inspect"
	"daybreak.email/daybreak/test/rig"
)

// found returns the verdicts and messages of one check.
func found(r *rig.Rig, check string) (text string) {
	for _, f := range inspect.Check(r.Context(), rigged{r}) {
		if f.Check == check {
			text += string(f.Verdict) + ": " + f.Message
		}
	}
	return text
}

func TestCheckCountsSharedAddresses(t *testing.T) {
	rig.Run(t, "2027-01-12 13:00", func(r *rig.Rig) {
		r.Add(4, "UTC")
		r.Edit(func(*v1alpha1.DigestCampaignSpec) {})
		r.Exec(`UPDATE users SET email = 'Reader2@Example.com' WHERE id = 4`)
		if got := found(r, "shared addresses"); !strings.Contains(got, `addresses: 1; for example ids ["2" "4"]`) {
			r.Errorf("got %q", got)
		}
	})
}

func TestCheckFailsOneClickOverPlainHTTP(t *testing.T) {
	rig.Run(t, "2027-01-12 13:00", func(r *rig.Rig) {
		r.Add(4, "UTC")
		r.Exec(`UPDATE users SET unsubscribe_token = 'http://example.com/leave/' || id`)
		for link, failures := range map[v1alpha1.UnsubscribeLink]int{
			{URL: "http://example.com/{{ .User.id }}", OneClick: true}:    1,
			{URL: "{{ .User.unsubscribe_token }}", OneClick: true}:        1,
			{URL: "http://example.com/{{ .User.id }}"}:                    0,
			{URL: "https://example.com/{{ .User.id }}", OneClick: true}:   0,
			{URL: "http://localhost:3000/{{ .User.id }}", OneClick: true}: 0,
		} {
			r.Edit(func(s *v1alpha1.DigestCampaignSpec) { s.Unsubscribe.Link = &link })
			if got := found(r, "one-click"); strings.Count(got, "fail: ") != failures {
				r.Errorf("%+v: got %q", link, got)
			}
		}
	})
}
