// Package starter owns the files that `daybreak init` writes: a campaign that
// works as it is, and cannot send until its mode is changed.
package starter

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"

	"daybreak.email/daybreak/internal/demo/sample"
	"daybreak.email/daybreak/internal/render"
)

const sampleReaders = 2000

//go:embed campaign.yaml
var campaign string

//go:embed kustomization.yaml
var kustomization string

const secrets = `# Keep this file out of version control.
apiVersion: v1
kind: Secret
metadata:
  name: daily-database
stringData:
  # Or postgres://USER:PASSWORD@HOST/DATABASE, or mysql://… Read access is enough.
  url: %q
---
apiVersion: v1
kind: Secret
metadata:
  name: daily-sendgrid
stringData:
  apiKey: replace-with-a-key-that-may-send-mail
`

// Write writes the starter to a directory, and returns the paths. It replaces no file.
func Write(ctx context.Context, dir string) (paths []string, err error) {
	absolute, err := filepath.Abs(filepath.Join(dir, "sample.db"))
	if err != nil {
		return nil, err
	}
	database := "sqlite:" + absolute
	files := []struct {
		name, text string
		mode       os.FileMode
	}{
		{"campaign.yaml", campaign, 0o644},
		{"body.html", render.DefaultHTML, 0o644},
		{"kustomization.yaml", kustomization, 0o644},
		{"secrets.yaml", fmt.Sprintf(secrets, database), 0o600},
		{"sample.db", "", 0o644},
	}
	for _, file := range files {
		path := filepath.Join(dir, file.name)
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s is already there: name another directory", path)
		}
		paths = append(paths, path)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	for i, file := range files {
		if err := os.WriteFile(paths[i], []byte(file.text), file.mode); err != nil {
			return nil, err
		}
	}
	if err := (sample.Audience{Size: sampleReaders}).Seed(ctx, database); err != nil {
		return nil, err
	}
	return paths, sample.SeedPosts(ctx, database)
}
