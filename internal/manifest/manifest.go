// Package manifest owns the loading of a campaign from files, with no cluster.
// Defaults and validation come from the generated CRD, run by the API server's
// own code, so that a manifest means the same here as it does to kubectl.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/campaign"
)

// maxFile leaves room for a few ConfigMaps of the 1 MiB that Kubernetes allows.
const maxFile = 4 << 20

// Bundle is a campaign and what it refers to.
type Bundle struct {
	// Campaign has its defaults filled in.
	Campaign *v1alpha1.DigestCampaign
	Config   *campaign.Config
	// Secrets reports a missing Secret only when asked for it, since not every command needs them all.
	Secrets campaign.Secrets
}

// Load reads one DigestCampaign, its Secrets and its ConfigMaps, and ignores
// other kinds. A path is a YAML or JSON file, a directory of such files, or
// "-" for standard input. A missing ConfigMap is a Fault.
func Load(paths ...string) (*Bundle, error) {
	if len(paths) == 0 {
		return nil, errors.New("no manifest was given: name a file with -f")
	}
	all := newObjects()
	for _, path := range paths {
		files, err := expand(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			name, data, err := read(file)
			if err != nil {
				return nil, err
			}
			if err := all.addFile(name, data); err != nil {
				return nil, err
			}
		}
	}
	return all.bundle(strings.Join(paths, ", "))
}

// Parse is Load for the content of one file. The name is for errors.
func Parse(name string, data []byte) (*Bundle, error) {
	all := newObjects()
	if err := all.addFile(name, data); err != nil {
		return nil, err
	}
	return all.bundle(name)
}

// expand returns a directory's manifests without descending, as kubectl does.
// Hidden files are editors' locks and backups.
func expand(path string) ([]string, error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	var files []string
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		if !entry.IsDir() && name[0] != '.' && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files, err
}

// read stops one byte past the limit, which addFile enforces.
func read(path string) (name string, data []byte, err error) {
	name, file := "standard input", os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return "", nil, fmt.Errorf("reading the manifest: %w", err)
		}
		defer file.Close()
		name = path
	}
	data, err = io.ReadAll(io.LimitReader(file, maxFile+1))
	return name, data, err
}
