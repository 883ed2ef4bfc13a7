// Package samples_test runs the campaigns in config/samples and the SQL in
// docs/migrating.md, from those files, on real servers. Only addresses and
// credentials are replaced.
package samples_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/local"
	"daybreak.email/daybreak/internal/local/manifest"
	"daybreak.email/daybreak/test/rig/testenv"
)

// sample is one directory of config/samples.
type sample struct {
	*manifest.Bundle
	// secrets holds the values that replace the files' placeholders, by Secret.
	secrets map[string]map[string]string
}

// load reads a sample, and creates its schema in a database.
func load(t *testing.T, name string, db *testenv.Database) *sample {
	t.Helper()
	dir := filepath.Join("..", "..", "config", "samples", name)
	bundle, err := manifest.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	execute(t, db, readFile(t, filepath.Join(dir, "schema.sql")))
	return &sample{Bundle: bundle, secrets: map[string]map[string]string{name + "-db": {"url": db.URL}}}
}

// sendNow runs the campaign to its end, and returns the one date that it has.
func (s *sample) sendNow(t *testing.T) v1alpha1.Day {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	status, err := local.Run(ctx, local.Options{
		Config: s.Config, Data: t.TempDir(), SendNow: true, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		Secrets: func(name string) (map[string]string, error) {
			data, err := s.Secrets(name)
			if err == nil {
				data = maps.Clone(data)
				maps.Copy(data, s.secrets[name])
			}
			return data, err
		},
	})
	if err != nil || len(status.Days) != 1 {
		t.Fatalf("the run ended with %v and the status %+v", err, status)
	}
	return status.Days[0]
}

// noonZone returns a zone that is far from midnight, so that no test meets a change of date, and its date.
func noonZone() (zone, date string) {
	now := time.Now().UTC()
	offset := 12 - now.Hour()
	return fmt.Sprintf("Etc/GMT%+d", -offset), now.Add(time.Duration(offset) * time.Hour).Format(time.DateOnly)
}

func execute(t *testing.T, db *testenv.Database, statements string) {
	t.Helper()
	if _, err := db.DB.Exec(statements); err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
