package cli

import (
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"

	"daybreak.email/daybreak/internal/campaign"
	"daybreak.email/daybreak/workers"
)

func workerCommand() *cobra.Command {
	var configFile, secretsDir, listen, public string
	cmd := &cobra.Command{
		Use:       "worker ROLE",
		Short:     "Run one role of a campaign, as the operator's Pods do",
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		ValidArgs: []string{string(campaign.Shard), string(campaign.Generate), string(campaign.Send), string(campaign.Feedback)},
		RunE: func(cmd *cobra.Command, args []string) error {
			data, err := os.ReadFile(configFile)
			if err != nil {
				return err
			}
			cfg, err := campaign.Decode(data)
			if err != nil {
				return err
			}
			listener, err := net.Listen("tcp", listen)
			if err != nil {
				return err
			}
			defer listener.Close()
			go serveProbes(listener)
			return workers.Run(cmd.Context(), campaign.Role(args[0]), workers.Options{
				Config: cfg, Secrets: campaign.MountedSecrets(secretsDir), Metrics: prometheus.DefaultRegisterer, Public: public,
				Log: slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil)).With("namespace", cfg.Namespace, "campaign", cfg.Name),
			})
		},
	}
	cmd.Flags().StringVar(&configFile, "config", "/etc/daybreak/config/campaign.json", "the configuration that the operator resolved")
	cmd.Flags().StringVar(&secretsDir, "secrets", "/etc/daybreak/secrets", "the directory that holds the role's Secrets, as NAME/KEY")
	cmd.Flags().StringVar(&listen, "listen", ":8080", "the address for /healthz, /readyz and /metrics")
	cmd.Flags().StringVar(&public, "public", ":8081", "the address on which the feedback role takes unsubscribes and events")
	return cmd
}

// serveProbes serves until the listener is closed. The probes ignore the
// worker's dependencies: a restart mends none of them, and the status names them.
func serveProbes(listener net.Listener) {
	mux := http.NewServeMux()
	alive := func(http.ResponseWriter, *http.Request) {}
	mux.HandleFunc("GET /healthz", alive)
	mux.HandleFunc("GET /readyz", alive)
	mux.Handle("GET /metrics", promhttp.Handler())
	_ = (&http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}).Serve(listener)
}
