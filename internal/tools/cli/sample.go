package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"daybreak.email/daybreak/internal/demo/quickstart"
)

func sampleCommand() *cobra.Command {
	var database, keyFile, feedback, listen string
	var readers, zones int
	cmd := &cobra.Command{
		Use:    "sample",
		Short:  "Serve sample readers, a recommender and an inbox, as the quickstart's Pod does",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if readers < 1 || zones < 1 || zones > quickstart.MaxZones {
				return fmt.Errorf("--readers must be at least 1, and --zones from 1 to %d", quickstart.MaxZones)
			}
			feedbackURL, err := url.Parse(feedback)
			if err != nil {
				return fmt.Errorf("--feedback: %w", err)
			}
			if err := quickstart.Seed(cmd.Context(), database, readers, zones, time.Now()); err != nil {
				return err
			}
			server := &http.Server{
				Addr: listen, Handler: quickstart.Services(keyFile, feedbackURL), ReadHeaderTimeout: 10 * time.Second,
			}
			context.AfterFunc(cmd.Context(), func() { server.Close() })
			if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&database, "database", "/data/readers.db", "the SQLite file to create, if it does not exist")
	flags.IntVar(&readers, "readers", 30_000, "the size of the audience")
	flags.IntVar(&zones, "zones", 3, "how many time zones they live in, each a minute behind the last")
	flags.StringVar(&keyFile, "api-key-file", "/etc/sample/apiKey",
		"the file that holds the API key that the inbox accepts")
	flags.StringVar(&feedback, "feedback", "http://quickstart-feedback", "where to pass requests for unsubscribe links")
	flags.StringVar(&listen, "listen", "127.0.0.1:8025", "the address to serve on")
	return cmd
}
