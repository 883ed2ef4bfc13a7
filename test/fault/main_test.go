// Package fault_test holds the promises to account on real processes: workers,
// schedulers, PostgreSQL and a NATS cluster, which it kills, freezes and starves.
// The faults that take minutes are in package virtual.
package fault_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
	"daybreak.email/daybreak/internal/scheduler"
	"daybreak.email/daybreak/internal/scheduler/status"
	"daybreak.email/daybreak/internal/tools/cli"
	"daybreak.email/daybreak/test/rig/testenv/natstest"
)

// programVariable names the program that this binary is to be, in place of the tests.
const programVariable = "DAYBREAK_FAULT_PROGRAM"

// The files through which a test stands in for Kubernetes.
const (
	specFile    = "spec.json"
	configFile  = "campaign.json"
	statusFile  = "status.json"
	secretsPath = "secrets"
)

func TestMain(m *testing.M) {
	program := os.Getenv(programVariable)
	if program == "" {
		// These tests mostly wait, so more of them than there are cores can run at once.
		_ = flag.Set("test.parallel", "4") // The testing package has defined it, and parses the command line later.
		os.Exit(m.Run())
	}
	go func() { // Standard input closes when the tests end, however they end.
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	if program == "daybreak" {
		os.Exit(cli.Main("test"))
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	if err := map[string]func(context.Context, string) error{"scheduler": runScheduler, "nats": runNATS}[program](ctx,
		os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runScheduler does for a scheduler what the operator does: it starts it from the last status, passes on edits, and
// writes the status.
func runScheduler(ctx context.Context, dir string) error {
	cfg, err := readJSON[*campaign.Config](filepath.Join(dir, specFile))
	if err != nil {
		return err
	}
	st, err := readJSON[v1alpha1.DigestCampaignStatus](filepath.Join(dir, statusFile))
	if err != nil {
		return err
	}
	s := scheduler.New(scheduler.Options{
		Config: cfg, Secrets: campaign.MountedSecrets(filepath.Join(dir, secretsPath)), Previous: *st.DeepCopy(),
	})
	go s.Run(ctx)
	for written := s.Report(); err == nil && ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		if cfg, err = readJSON[*campaign.Config](filepath.Join(dir, specFile)); err != nil {
			return err
		}
		s.Update(cfg)
		if report := s.Report(); report != written && report.Loaded {
			status.Write(&st, 1, report)
			written, err = report, writeJSON(filepath.Join(dir, statusFile), st)
		}
	}
	return err
}

// runNATS runs a server with a configuration file. SIGUSR1 uses up its account's storage, and SIGUSR2 gives it back.
func runNATS(ctx context.Context, file string) error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGUSR1, syscall.SIGUSR2)
	options, err := server.ProcessConfigFile(file)
	if err != nil {
		return err
	}
	s, err := natstest.Launch(options)
	if err != nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			natstest.Stop(s)
			return nil
		case received := <-signals:
			limits := server.JetStreamAccountLimits{
				MaxMemory: -1, MaxStore: -1, MaxStreams: -1, MaxConsumers: -1, MaxAckPending: -1,
			}
			if received == syscall.SIGUSR1 {
				limits.MaxStore = 1
			}
			if err := s.GlobalAccount().UpdateJetStreamLimits(map[string]server.JetStreamAccountLimits{
				"": limits,
			}); err != nil {
				s.Errorf("setting the limits: %v", err)
			}
		}
	}
}

func readJSON[T any](path string) (value T, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

// writeJSON replaces a file in one step.
func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	draft := fmt.Sprint(path, ".", os.Getpid())
	if err := os.WriteFile(draft, data, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
