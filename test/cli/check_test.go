package cli

import (
	"slices"
	"strings"
	"testing"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/internal/tools/inspect"
)

func TestCheckNamesEachFaultAndSendsNothing(t *testing.T) {
	w := newWorld(t, 40)
	w.run(0, "check").says(`ok +provider`, `40 of the query's 40`)

	healthy := w.setup
	for name, c := range map[string]struct {
		edit func(*v1alpha1.DigestCampaignSpec)
		want inspect.Finding
	}{
		"a syntax error": {
			func(s *v1alpha1.DigestCampaignSpec) { s.Message.Subject = "{{ .Date" }, inspect.Finding{
				Check: "manifest", Message: `campaign.yaml:\d+.*unclosed action`,
			},
		},
		"no Secret": {
			func(s *v1alpha1.DigestCampaignSpec) { s.Audience.URLSecretRef.Name = "other" }, inspect.Finding{
				Check: "manifest", Message: "another -f",
			},
		},
		"a bad field": {
			func(s *v1alpha1.DigestCampaignSpec) { s.Schedule.TargetHour = 24 }, inspect.Finding{
				Check: "manifest", Message: "targetHour",
			},
		},
		"a bad query": {
			func(s *v1alpha1.DigestCampaignSpec) { s.Audience.Query = "SELECT id FROM users" }, inspect.Finding{
				Check: "audience", Message: "email",
			},
		},
		"no such column": {
			func(s *v1alpha1.DigestCampaignSpec) { s.Message.Subject = "{{ .User.nick }}" }, inspect.Finding{
				Check: "columns", Message: "nick.*add it to the query",
			},
		},
		"repeated ids": {func(s *v1alpha1.DigestCampaignSpec) {
			s.Audience.Query += " UNION ALL " + sample.AudienceQuery + " WHERE id = 7"
		}, inspect.Finding{Check: "ids", Message: `"7".*group by id`}},
		"a wrong path": {
			func(s *v1alpha1.DigestCampaignSpec) { s.Recommender.HTTP.BatchURL += "/nowhere" }, inspect.Finding{
				Check: "recommender", Message: "404",
			},
		},
		"too few items": {
			func(s *v1alpha1.DigestCampaignSpec) { s.Recommender.MinItems, s.Recommender.MaxItems = 11, 11 },
			inspect.Finding{Check: "recommender", Message: "minItems"},
		},
		"a blank subject": {
			func(s *v1alpha1.DigestCampaignSpec) { s.Message.Subject = "{{ (index .Items 0).headline }}" },
			inspect.Finding{Check: "template", Message: "fallback"},
		},
		"a bad value": {func(s *v1alpha1.DigestCampaignSpec) { // SQLite refuses so large a blob.
			s.Audience.Query = "SELECT *, length(zeroblob(2e9 + length(name))) AS size FROM (" + s.Audience.Query + ")"
		}, inspect.Finding{Check: "rows", Message: "10 of 10 .*too big"}},
		"a wrong key": {func(s *v1alpha1.DigestCampaignSpec) {
			s.Delivery.SendGrid.APIKeySecretRef = s.Audience.URLSecretRef
		}, inspect.Finding{Check: "provider", Message: "401"}},
	} {
		w.setup = healthy
		w.edit(c.edit)
		findings := decode[struct{ Findings []inspect.Finding }](w.run(3, "check", "-o", "json")).Findings
		failed := slices.DeleteFunc(findings, func(f inspect.Finding) bool { return f.Verdict != inspect.Fail })
		if len(failed) != 1 || failed[0].Check != c.want.Check {
			t.Errorf("%s: failed %+v, want only %s", name, failed, c.want.Check)
			continue
		}
		matches(t, failed[0].Message, c.want.Message)
	}

	w.setup = healthy
	w.save()
	w.sql(`UPDATE users SET time_zone = 'Mars/Olympus' WHERE id <= 3`)
	w.sql(`UPDATE users SET email = 'secret person@@example.com' WHERE id = 2`)
	check := w.run(0, "check").says(`WARN +zones +3 readers .*Mars/Olympus`, `WARN +addresses +1 of 10 .*"2"`)
	if strings.Contains(check.output(), "secret") || len(w.received()) > 0 {
		t.Errorf("check sent %d mails, and printed:\n%s", len(w.received()), check.output())
	}
}

func TestCheckWarnsOfWhatAReaderWouldNotice(t *testing.T) {
	w := newWorld(t, 3)
	if check := w.run(0, "check"); strings.Contains(check.output(), "WARN") {
		t.Errorf("a sound campaign gives:\n%s", check.output())
	}
	w.setup.Templates = map[string]string{"body.html": `{{ range .Items }}<a href="/posts/{{ .id }}">{{ .titel }}</a>
		{{ with .optional }}{{ . }}{{ end }} {{ print "<em>" .title "</em>" }} ` + strings.Repeat("words ", 2000) + `
		<!--[if mso]><v:roundrect href="{{ .url }}#top?utm_source=digest"></v:roundrect><![endif]-->{{ end }}`}
	w.edit(func(s *v1alpha1.DigestCampaignSpec) { s.Unsubscribe.Link.URL = "https://example.com/leave" })
	warnings := []string{
		`WARN +item fields .*\["titel"\]`, `WARN +links .*"/posts/…".*message.baseURL`, `WARN +links .*withQuery`,
		`WARN +text .*<em>.*stripHTML`, `WARN +size .*3 of 10 items`, `WARN +unsubscribe .*no unsubscribe link`,
	}
	w.run(0, "check").says(warnings...).says(`WARN +unsubscribe .*the same link`, `WARN +unsubscribe +3 of 3 `)
	w.run(0, "preview").says(warnings...)
}
