package cli

import (
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"
)

// addKubectlFlags adds kubectl's flags, and returns the configuration that they will choose once they are parsed.
func addKubectlFlags(cmd *cobra.Command) clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.DefaultClientConfig = &clientcmd.DefaultClientConfig
	overrides := &clientcmd.ConfigOverrides{ClusterDefaults: clientcmd.ClusterDefaults}
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"

	flags := pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	clientcmd.BindOverrideFlags(overrides, flags, names)
	flags.StringVar(&rules.ExplicitPath, "kubeconfig", "", "Path to the kubeconfig file to use for CLI requests")
	flags.String("cache-dir", "", "Unused: no command caches anything")
	extra := url.Values{}
	flags.Func("as-user-extra", "KEY=VALUE to impersonate; repeat it for more", func(pair string) error {
		key, value, _ := strings.Cut(pair, "=")
		extra.Add(key, value)
		overrides.AuthInfo.ImpersonateUserExtra = extra
		return nil
	})
	flags.VisitAll(func(f *pflag.Flag) { // All work, but twenty would bury the command's own.
		f.Hidden = !slices.Contains([]string{"namespace", "context", "kubeconfig"}, f.Name)
	})
	cmd.Flags().AddFlagSet(flags)
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
}
