package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"daybreak.email/daybreak/internal/tools/inspect"
)

const answerName = "answer"

// answerCommand is the far end of cluster.Call.
func answerCommand() *cobra.Command {
	var pod mounts
	cmd := &cobra.Command{
		Use:    answerName,
		Short:  "Answer one question from standard input, inside a worker Pod",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, secrets, err := pod.read()
			if err != nil {
				return err
			}
			var request inspect.Request
			if err := json.NewDecoder(cmd.InOrStdin()).Decode(&request); err != nil {
				return fmt.Errorf("reading the question: %w", err)
			}
			// Nothing signals a process whose exec was interrupted, and a census should not outlive its asker.
			ctx, cancel := context.WithCancel(cmd.Context())
			defer cancel()
			go func() {
				_, _ = io.Copy(io.Discard, cmd.InOrStdin())
				cancel()
			}()
			return json.NewEncoder(cmd.OutOrStdout()).Encode(inspect.Answer(ctx,
				inspect.Access{Config: cfg, Secrets: secrets}, request))
		},
	}
	pod.addFlags(cmd)
	return cmd
}
