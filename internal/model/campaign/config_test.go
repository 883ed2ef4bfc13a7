package campaign

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"daybreak.email/daybreak/api/v1alpha1"
)

func config(edit func(*v1alpha1.DigestCampaignSpec)) *Config {
	dc := &v1alpha1.DigestCampaign{}
	dc.Namespace, dc.Name = "news", "daily"
	dc.Spec.Audience = v1alpha1.Audience{
		URLSecretRef: v1alpha1.SecretKeyRef{Name: "db", Key: "url"}, ActiveWithinDays: new(int32(0)),
	}
	edit(&dc.Spec)
	return New(dc, map[string]string{"body.html": "<p>é</p>"})
}

func TestIDsAreDistinctAndFitAStreamName(t *testing.T) {
	long, seen := strings.Repeat("n", 62), map[string]string{}
	for _, path := range []string{"a-b/c", "a/b-c", "a/b.c", "b/b-c", "a/" + long + "1", "a/" + long + "2"} {
		namespace, name, _ := strings.Cut(path, "/")
		id := (&Config{Namespace: namespace, Name: name}).ID()
		if !regexp.MustCompile(`^[a-z0-9-]{1,37}$`).MatchString(id) || seen[id] != "" {
			t.Errorf("%s has the ID %s, as has %q", path, id, seen[id])
		}
		seen[id] = path
	}
}

// A campaign whose ID changed would lose its ledger.
func TestTheIDNeverChanges(t *testing.T) {
	if got := config(func(*v1alpha1.DigestCampaignSpec) {}).ID(); got != "daily-e27932a4d048" {
		t.Errorf("got %s", got)
	}
}

func TestOnlyWhatWorkersReadChangesTheHash(t *testing.T) {
	type spec = v1alpha1.DigestCampaignSpec
	base := config(func(*spec) {})
	for name, c := range map[string]struct {
		edit    func(*spec)
		changes bool
	}{
		"suspend":    {func(s *spec) { s.Suspend = true }, false},
		"rateLimits": {func(s *spec) { s.RateLimits.SendPerSecond = 5 }, false},
		"safety":     {func(s *spec) { s.Safety.MaxSendsPerDay = 5 }, false},
		"workers":    {func(s *spec) { s.Workers.Send.Replicas = new(int32(2)) }, false},
		"mode":       {func(s *spec) { s.Mode = v1alpha1.ModeShadow }, true},
		"query":      {func(s *spec) { s.Audience.Query = "SELECT 1" }, true},
	} {
		edited := config(c.edit)
		if changes := edited.Hash() != base.Hash(); changes != c.changes || reflect.DeepEqual(edited, base) {
			t.Errorf("%s: the hash changed: %t; the spec is now %+v", name, changes, edited.Spec)
		}
	}
	retemplated := *base
	retemplated.Templates = map[string]string{"body.html": "other"}
	if retemplated.Hash() == base.Hash() {
		t.Error("a new template keeps the hash")
	}
}

func TestWorkersReadWhatTheOperatorWrote(t *testing.T) {
	written := config(func(s *v1alpha1.DigestCampaignSpec) { s.Schedule.LeadWindow.Duration = 90e9 })
	if read, err := Decode(written.Encode()); err != nil || !reflect.DeepEqual(read, written) ||
		read.Hash() != written.Hash() {
		t.Errorf("read %+v (%v), want %+v", read, err, written)
	}
	for data, want := range map[string]string{`{"version":2}`: "same image", `{"version":`: "reading"} {
		if _, err := Decode([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", data, err, want)
		}
	}
}
