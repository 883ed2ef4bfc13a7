package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

const twoContexts = `{"apiVersion": "v1", "kind": "Config", "current-context": "a",
"clusters": [{"name": "a", "cluster": {"server": "https://a.invalid"}},
             {"name": "b", "cluster": {"server": "https://b.invalid"}}],
"users": [{"name": "u", "user": {"token": "stored"}}],
"contexts": [{"name": "a", "context": {"cluster": "a", "user": "u"}},
             {"name": "b", "context": {"cluster": "b", "user": "u", "namespace": "blog"}}]}`

// Nothing connects: the test reads the configuration that a client would be given.
func TestKubectlsFlagsOverrideTheKubeconfig(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, []byte(twoContexts), 0o600); err != nil {
		t.Fatal(err)
	}
	for flags, want := range map[string]string{
		"--cache-dir unused":                 "https://a.invalid default stored {  [] map[]}",
		"--context b":                        "https://b.invalid blog stored {  [] map[]}",
		"--context b -n forum --token typed": "https://b.invalid forum typed {  [] map[]}",
		"-s https://c.invalid":               "https://c.invalid default stored {  [] map[]}",

		"--as ada --as-uid 7 --as-group staff":             "https://a.invalid default stored {ada 7 [staff] map[]}",
		"--as ada --as-user-extra k=1 --as-user-extra k=2": "https://a.invalid default stored {ada  [] map[k:[1 2]]}",
	} {
		cmd := &cobra.Command{}
		kube := addKubectlFlags(cmd)
		if err := cmd.ParseFlags(append(strings.Fields(flags), "--kubeconfig", path)); err != nil {
			t.Fatal(err)
		}
		c, err := newCluster(kube, "daily")
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprintf("%s %s %s %v", c.config.Host, c.namespace, c.config.BearerToken, c.config.Impersonate)
		if got != want {
			t.Errorf("%s: got %q, want %q", flags, got, want)
		}
	}
}
