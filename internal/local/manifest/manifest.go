// Package manifest owns the loading of a campaign from files, with no cluster.
// Defaults and validation come from the generated CRD, run by the API server's
// own code, so that a manifest means the same here as it does to kubectl.
package manifest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/campaign"
)

// Bundle is a campaign and what it refers to.
type Bundle struct {
	// Campaign has its defaults filled in.
	Campaign *v1alpha1.DigestCampaign
	Config   *campaign.Config
	// Secrets reports a missing Secret only when asked for it, since not every command needs them all.
	Secrets campaign.Secrets
	// Notes tell a person of what lies in the files and was not used.
	Notes []string
}

// Load reads one DigestCampaign, its Secrets and its ConfigMaps, and ignores
// other kinds. A path is a YAML or JSON file, a directory of such files, or
// "-" for standard input. A missing ConfigMap stalls the campaign.
//
// Files that hold the campaign and its templates by themselves are taken as
// kubectl apply -f takes them. Otherwise a directory's kustomization is
// followed, as by kubectl apply -k. The order matters: the namespace is part of
// a ledger's name, so a kustomization must not move a campaign that runs without it.
func Load(paths ...string) (*Bundle, error) {
	if len(paths) == 0 {
		return nil, errors.New("no manifest was given: name a file with -f")
	}
	l := &loader{paths: paths, read: map[string][]byte{}}
	plain, err := l.loadPlain()
	i := slices.IndexFunc(paths, func(path string) bool { return kustomizationDir(path) != "" })
	if i < 0 {
		return plain, err
	}
	kustomized, kustomizeErr := l.loadKustomized()
	if err != nil {
		return kustomized, kustomizeErr
	}
	plain.supplement(kustomizationDir(paths[i]), kustomized, kustomizeErr)
	return plain, nil
}

// Parse is Load for the content of one file. The name is for errors.
func Parse(name string, data []byte) (*Bundle, error) {
	all := newObjects()
	if err := all.addFile(name, data); err != nil {
		return nil, err
	}
	return all.bundle(name)
}

// supplement gives a campaign that was read without its directory's kustomization
// the Secrets that only that has, and notes what else it would have changed.
func (b *Bundle) supplement(dir string, kustomized *Bundle, err error) {
	note := "the manifests in " + dir + " are complete, so they are read as they are, without the kustomization"
	if err != nil {
		b.Notes = append(b.Notes, fmt.Sprintf("%s (%v)", note, err))
		return
	}
	if namespace := kustomized.Config.Namespace; namespace != b.Config.Namespace {
		b.Notes = append(b.Notes, fmt.Sprintf("%s, which sets the namespace %q", note, namespace))
	}
	moved := *kustomized.Config
	moved.Namespace = b.Config.Namespace
	if moved.Hash() != b.Config.Hash() || moved.ReleaseBrake != b.Config.ReleaseBrake {
		b.Notes = append(b.Notes, note+", which changes the campaign or its templates: "+
			"remove the manifest that it replaces, or "+pipeAdvice(dir))
	}
	own := b.Secrets
	b.Secrets = func(name string) (map[string]string, error) {
		if data, err := own(name); err == nil {
			return data, nil
		}
		return kustomized.Secrets(name)
	}
}

// loader is the state of one Load.
type loader struct {
	paths []string
	// read holds each manifest, since a pipe can be read only once.
	read map[string][]byte
	// used is the real paths of the files that the kustomized campaign is made from.
	used map[string]bool
	// followed is the directories of the kustomizations so far.
	followed []string
}

func (l *loader) loadPlain() (*Bundle, error) {
	all := newObjects()
	for _, path := range l.paths {
		if err := l.addPath(all, path); err != nil {
			return nil, err
		}
	}
	return all.bundle(strings.Join(l.paths, ", "))
}

func (l *loader) loadKustomized() (*Bundle, error) {
	all := newObjects()
	l.used = map[string]bool{}
	var others []string
	for _, path := range l.paths {
		if dir := kustomizationDir(path); dir == "" {
			others = append(others, path)
		} else if err := l.addKustomization(all, dir, nil); err != nil {
			return nil, err
		}
	}
	// A file may be named by -f as well as by a kustomization.
	for _, path := range slices.DeleteFunc(others, func(path string) bool { return l.used[realPath(path)] }) {
		if err := l.addPath(all, path); err != nil {
			return nil, err
		}
	}
	bundle, err := all.bundle(strings.Join(l.paths, ", "))
	notes := l.unlistedManifests()
	if err != nil {
		if len(notes) > 0 {
			err = fmt.Errorf("%w (%s)", err, strings.Join(notes, "; "))
		}
		return nil, err
	}
	bundle.Notes = notes
	return bundle, l.checkTemplatesListed(bundle)
}

func (l *loader) addPath(all *objects, path string) error {
	files, err := expand(path, manifestExtensions)
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := l.addManifest(all, file); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) addManifest(all *objects, path string) (err error) {
	name, read := path, readFile
	if path == "-" {
		name, read = standardInput, func(string) ([]byte, error) { return readLimited(os.Stdin) }
	}
	data, ok := l.read[path]
	if !ok {
		if data, err = read(path); err != nil {
			return fmt.Errorf("reading the manifest: %w", err)
		}
		l.read[path] = data
	}
	if l.used != nil {
		l.used[realPath(path)] = true
	}
	return all.addFile(name, data)
}

// realPath returns one spelling for all those of a file.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
