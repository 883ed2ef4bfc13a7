// Package monitoring tests the alert rules and the health check. The end-to-end
// test runs the dashboard's queries, against the metrics of a real day.
package monitoring

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
	"sigs.k8s.io/yaml"

	"daybreak.email/daybreak/test/rig/testenv"
)

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAlerts(t *testing.T) {
	var rule struct{ Spec any }
	err := yaml.Unmarshal(read(t, "rules.yaml"), &rule)
	groups, _ := yaml.Marshal(rule.Spec)
	dir := t.TempDir()
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "rules.yaml"), groups, 0o600),
		os.CopyFS(dir, os.DirFS("testdata"))); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(testenv.Program(t, "promtool"), "test", "rules",
		filepath.Join(dir, "rules_test.yaml")).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestEveryAlertHasATestAndARunbook(t *testing.T) {
	tests, runbook := string(read(t, "testdata/rules_test.yaml")), string(read(t, "../../docs/monitoring.md"))
	for _, alert := range regexp.MustCompile(`- alert: (\w+)`).FindAllStringSubmatch(string(read(t, "rules.yaml")),
		-1) {
		if !strings.Contains(tests, "alertname: "+alert[1]) || !strings.Contains(runbook, "### "+alert[1]+"\n") {
			t.Errorf("%s lacks a test or a runbook entry", alert[1])
		}
	}
}

func TestArgoCDHealth(t *testing.T) {
	var patch struct{ Data map[string]string }
	if err := yaml.Unmarshal(read(t, "argocd.yaml"), &patch); err != nil {
		t.Fatal(err)
	}
	const (
		ready   = `{type="Ready", status="True", message="ready"}, {type="Delivering", status="True", message="39%"}`
		waiting = `{type="Ready", status="False", message="no Pod"}, {type="Reconciling", status="True"}`
		stalled = `{type="Ready", status="False"}, {type="Stalled", status="True", message="no Secret"}`
	)
	for _, c := range []struct{ spec, status, want string }{
		{"", "nil", "Progressing: waiting for the operator"},
		{"", "{observedGeneration=1, conditions={" + ready + "}}", "Progressing: waiting for the operator"},
		{"", "{observedGeneration=2, conditions={" + waiting + "}}", "Progressing: no Pod"},
		{"", "{observedGeneration=2, conditions={" + ready + "}}", "Healthy: 39%"},
		{"suspend=true", "{observedGeneration=2, conditions={" + ready + "}}", "Suspended: spec.suspend is true"},
		{"suspend=true", "{observedGeneration=2, conditions={" + stalled + "}}", "Degraded: no Secret"},
	} {
		state := lua.NewState()
		object := "obj = {metadata={generation=2}, spec={" + c.spec + "}, status=" + c.status + "}\n"
		if err := state.DoString(object +
			patch.Data["resource.customizations.health.daybreak.email_DigestCampaign"]); err != nil {
			t.Fatal(err)
		}
		health := state.Get(-1)
		if got := state.GetField(health, "status").String() + ": " + state.GetField(health,
			"message").String(); got != c.want {
			t.Errorf("%s: got %q, want %q", object, got, c.want)
		}
		state.Close()
	}
}
