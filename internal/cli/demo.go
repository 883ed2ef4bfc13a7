package cli

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/demo"
	"daybreak.email/daybreak/internal/local"
	"daybreak.email/daybreak/internal/status"
)

func demoCommand() *cobra.Command {
	var readers uint32
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Deliver a day's digests to sample readers, in about a minute",
		Long: `Run the real scheduler and workers over a built-in audience, recommender and inbox.
It needs no cluster and no account, and no mail leaves this machine.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			scratch, err := os.MkdirTemp("", "daybreak-data-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(scratch)
			world, err := demo.Start(cmd.Context(), scratch, int(max(readers, 100)))
			if err != nil {
				return err
			}
			defer world.Close()
			cmd.PrintErrf("Readers in %s are due their digest by %s their time, in %s.\nGeneration is levelled over the first half of that, and sending spread over the second.\n\n",
				world.Zone, world.Target.Format("15:04"), time.Until(world.Target).Round(time.Second))

			last, err := runWatched(cmd, local.Options{
				Config: world.Config, Secrets: world.Secrets, Data: scratch, Poll: 250 * time.Millisecond,
				Watch: func(st *v1alpha1.DigestCampaignStatus) bool {
					return len(st.Days) == 0 || st.Days[0].Phase != v1alpha1.PhaseComplete
				},
			})
			if err != nil || len(last.Days) == 0 {
				return err
			}
			return printDemo(cmd, world, last)
		},
	}
	cmd.Flags().Uint32Var(&readers, "readers", 50_000, "the size of the sample audience")
	return cmd
}

func printDemo(cmd *cobra.Command, world *demo.World, last *v1alpha1.DigestCampaignStatus) error {
	dir, err := os.MkdirTemp("", "daybreak-mails-")
	if err != nil {
		return err
	}
	paths, err := world.SaveMails(dir)
	if err != nil {
		return err
	}
	day := last.Days[0]
	filtered := status.Sum(day.Filtered)
	return new(output).print(cmd.OutOrStdout(), nil, func(p *printer) {
		p.days(last.Days)
		p.line("\nThe early filters left out %s of %s readers: %s.", number(filtered), number(filtered+day.Expected), byReason(day.Filtered))
		p.line("So the recommender was asked about %s readers, %d%% fewer, and the inbox has %s mails.",
			number(world.Asked.Load()), 100*filtered/(filtered+day.Expected), number(world.Received.Load()))
		p.line("\nOpen some in a browser:")
		for _, path := range paths {
			p.line("  file://%s", path)
		}
	})
}
