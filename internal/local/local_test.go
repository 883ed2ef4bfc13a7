package local

import (
	"fmt"
	"regexp"
	"testing"

	"sigs.k8s.io/yaml"

	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/store/broker"
)

func TestNoFieldIsIgnoredInSilence(t *testing.T) {
	const builtin, external = `unsubscribe: {builtin: {}}`, `nats: {external: {url: "nats://x"}}`
	for _, c := range []struct {
		spec string
		opts Options
		want string
	}{
		{``, Options{SendNow: true}, `^\[\] <nil>$`},
		{external, Options{}, `^\[\] spec.nats.external`},
		{external + `, mode: Shadow`, Options{}, `spec.nats\] <nil>`},
		{`nats: {managed: {}}`, Options{}, `spec.nats\] <nil>`},
		{builtin, Options{SendNow: true, Public: ":1"}, `^\[\] .*--keep-running`},
		{builtin, Options{SendNow: true, KeepRunning: true, Public: ":1"}, `^\[\] <nil>$`},
		{builtin, Options{}, `^\[\] .*--public`},
		{builtin + `, mode: Shadow`, Options{SendNow: true}, `^\[\] <nil>$`},
		{`delivery: {sendgrid: {events: {}}}`, Options{SendNow: true}, `sendgrid.events.* <nil>`},
		{`workers: {send: {replicas: 0}}`, Options{}, `^\[\] spec.workers.send.replicas is 0`},
		{
			`workers: {send: {caBundle: {}, env: [{name: A}]}}`, Options{},
			`send.caBundle, spec.workers.send.env\] <nil>`,
		},
	} {
		c.opts.Config = &campaign.Config{}
		if err := yaml.UnmarshalStrict([]byte("{"+c.spec+"}"), &c.opts.Config.Spec); err != nil {
			t.Fatal(err)
		}
		notes, err := review(&c.opts)
		if got := fmt.Sprintf("%v %v", notes, err); !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("%s: got %s, want %s", c.spec, got, c.want)
		}
	}
}

func TestWhatCountsAsDamage(t *testing.T) {
	type extent = broker.Extent
	was := &extent{Records: 10, Newest: 50}
	for name, c := range map[string]struct {
		was  *extent
		is   extent
		want bool
	}{
		"as it was":             {was, extent{Records: 10, Newest: 50, Last: 50}, false},
		"grown before a kill":   {was, extent{Records: 12, Newest: 60, Last: 60}, false},
		"cut short":             {was, extent{Records: 10, Newest: 40, Last: 50}, true},
		"a hole":                {was, extent{Records: 9, Newest: 50, Last: 50}, true},
		"never written":         {&extent{}, extent{}, false},
		"no witness":            {nil, extent{Records: 10, Newest: 50, Last: 50}, false},
		"no witness, cut short": {nil, extent{Records: 10, Newest: 40, Last: 50}, true},
		"no witness, gone":      {nil, extent{}, true},
	} {
		if got := damaged(c.was, c.is); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
