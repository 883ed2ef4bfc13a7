package cli

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/spf13/cobra"

	"daybreak.email/daybreak/internal/campaign"
	"daybreak.email/daybreak/internal/dashboard"
	"daybreak.email/daybreak/internal/inspect"
	"daybreak.email/daybreak/internal/mail"
	"daybreak.email/daybreak/internal/manifest"
)

func previewCommand() *cobra.Command {
	var format output
	var query inspect.PreviewQuery
	var templates []string
	var sendTo string
	var site site
	cmd := &cobra.Command{
		Use:   "preview (NAME | -f FILE) [--reader ID | --email ADDRESS]",
		Short: "What will they see? Open one reader's digest, or send a test copy",
		Long: `Ask the recommender about one reader, or any eligible one, and open their digest in a browser.
The page reloads as local manifests and templates are edited. When the output is not a
terminal, the HTML is written there instead.

The reader's own links are disabled, so neither a preview nor a test copy can unsubscribe them.

Exits with 3 if no digest can be made for the reader.`,
		Example: `  daybreak preview -f campaign.yaml -f secrets.yaml --reader 1842

  # Try a local template on a real campaign's readers
  daybreak preview daily --template body.html

  daybreak preview daily --reader 1842 --send-to me@example.com
  daybreak preview daily --reader 1842 > digest.html`,
	}
	format.addFlag(cmd)
	addWhoFlags(cmd, &query.Who)
	site.addFlags(cmd)
	cmd.Flags().StringArrayVar(&templates, "template", nil, "a local template file, or a directory of them, to use in place of the campaign's")
	cmd.Flags().StringVar(&sendTo, "send-to", "", "send one test copy to this address, in Shadow mode too")
	var t *target
	t = about(cmd, func(c inspect.Campaign) (err error) {
		sending := cmd.Flags().Changed("send-to")
		if _, err := mail.ParseAddress(sendTo); sending && err != nil {
			return misuse("--send-to takes one email address")
		}
		if !sending && format != jsonOutput && (isTerminal(cmd.OutOrStdout()) || cmd.Flags().Changed("listen")) {
			reader := url.Values{"reader": {query.ID}, "email": {query.Email}}
			return site.serve(cmd, "/preview?"+reader.Encode(), format, dashboard.Options{
				Campaign: c,
				Templates: func() (map[string]string, campaign.Sources, error) {
					return manifest.ReadTemplates(templates...)
				},
				Stamp: func() string { return stamp(slices.Concat(t.files, templates)) },
			})
		}
		if query.Templates, query.Sources, err = manifest.ReadTemplates(templates...); err != nil {
			return err
		}
		return previewOnce(cmd, c, query, sendTo, format)
	})
	return cmd
}

func previewOnce(cmd *cobra.Command, c inspect.Campaign, query inspect.PreviewQuery, sendTo string, format output) error {
	preview, err := inspect.PreviewOf(cmd.Context(), c, query)
	if err != nil {
		return err
	}
	sent := sendTo != "" && preview.Mail != nil
	if sent {
		if err := inspect.SendCopy(cmd.Context(), c, preview.Mail, sendTo); err != nil {
			return err
		}
	}
	switch out := cmd.OutOrStdout(); {
	case format == jsonOutput:
		err = format.print(out, struct {
			*inspect.Preview
			Sent bool `json:"sent"`
		}{preview, sent}, nil)
	case sent:
		_, err = fmt.Fprintf(out, "The provider has taken a test copy of reader %s's digest.\n", plain(preview.ID))
	case preview.Mail != nil:
		_, err = fmt.Fprintln(out, preview.Mail.HTML+preview.Mail.TemplateData)
	}
	switch {
	case preview.Mail == nil:
		return no("there is no digest: %s", preview.Obstacle)
	case preview.Obstacle != "":
		cmd.PrintErrf("This reader would not get it (%s).\n", plain(preview.Obstacle))
	}
	return err
}
