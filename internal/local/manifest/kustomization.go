package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// maxKustomizations bounds the work on bases that include each other many times over.
const maxKustomizations = 100

var (
	kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}
	// harmlessFields cannot reach a campaign's spec, a Secret or a ConfigMap.
	harmlessFields = []string{"metadata", "images", "imageTags", "replicas", "sortOptions", "buildMetadata"}
	// refusedFields can, and are not applied here.
	refusedFields = []string{
		"namePrefix", "nameSuffix", "patches", "patchesStrategicMerge", "patchesJson6902", "replacements", "vars",
		"components", "crds", "openapi", "configurations", "generators", "transformers", "validators",
		"helmCharts", "helmGlobals", "helmChartInflationGenerator",
	}
)

// kustomization is the part of kustomize's file that is applied here. The library would add megabytes to the binary.
type kustomization struct {
	APIVersion, Kind                    string
	Namespace                           string
	Resources, Bases                    []string
	ConfigMapGenerator, SecretGenerator []generator
	GeneratorOptions                    generatorOptions
	CommonLabels, CommonAnnotations     map[string]string
	Labels                              []struct {
		Pairs                              map[string]string
		IncludeSelectors, IncludeTemplates bool
		Fields                             []any
	}

	dir, file string
	refused   []string
}

func isKustomization(path string) bool {
	return containsFold(kustomizationNames, filepath.Base(path))
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}

func kustomizationsIn(dir string) []string {
	files, _ := expand(dir, []string{".yaml", ".yml", ""})
	return slices.DeleteFunc(files, func(file string) bool { return !isKustomization(file) })
}

// kustomizationDir returns the directory of a path that is or holds a kustomization, or else "".
func kustomizationDir(path string) string {
	switch {
	case len(kustomizationsIn(path)) == 0:
		return ""
	case isDir(path):
		return filepath.Clean(path)
	}
	return filepath.Dir(path)
}

func pipeAdvice(dir string) string {
	return fmt.Sprintf("pipe `kubectl kustomize %s` into `-f -`", dir)
}

func readKustomization(dir string) (*kustomization, error) {
	files := kustomizationsIn(dir)
	switch {
	case len(files) == 0:
		return nil, fmt.Errorf("%s has no kustomization.yaml: add one, or list the directory's files one by one", dir)
	case len(files) > 1:
		return nil, fmt.Errorf("%s are both kustomizations: keep one", strings.Join(files, " and "))
	case !slices.Contains(kustomizationNames, filepath.Base(files[0])):
		return nil, fmt.Errorf("kubectl would not find %s: rename it kustomization.yaml", files[0])
	}
	k := &kustomization{dir: dir, file: files[0]}
	data, err := readFile(k.file)
	if err != nil {
		return nil, err
	}
	if data, err = manifestText(k.file, data); err != nil {
		return nil, err
	}
	count := 0
	for document, err := range documents(data) {
		if count++; count > 1 {
			err = errors.New("kustomize reads only the first document: move the others to a file under resources")
		} else if err == nil {
			err = k.decode(document.value)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", k.file, err)
		}
	}
	return k, nil
}

// decode takes a field's name in any case, as kustomize does.
func (k *kustomization) decode(value any) error {
	fields, ok := value.(map[string]any)
	if !ok {
		return errors.New("it must hold fields, such as resources: [campaign.yaml]")
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		refused := containsFold(refusedFields, name)
		if list, isList := fields[name].([]any); refused && fields[name] != nil && (!isList || len(list) > 0) {
			k.refused = append(k.refused, name)
		}
		if refused || containsFold(harmlessFields, name) {
			delete(fields, name)
		}
	}
	data, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(k)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s has the wrong kind of value: check its indentation, dashes and quotes", wrong.Field)
	} else if err != nil {
		return fmt.Errorf("%s: check its spelling and indentation", strings.TrimPrefix(err.Error(), "json: "))
	}
	const version, kind = "kustomize.config.k8s.io/v1beta1", "Kustomization"
	if cmp.Or(k.APIVersion, version) != version || cmp.Or(k.Kind, kind) != kind {
		return fmt.Errorf("write apiVersion: %s and kind: %s", version, kind)
	}
	for _, label := range k.Labels {
		if len(label.Fields) > 0 {
			k.refused = append(k.refused, "labels.fields")
		}
	}
	return nil
}

// paths returns all the files and directories that it names.
func (k *kustomization) paths() []string {
	paths := slices.Concat(k.Resources, k.Bases)
	for _, g := range slices.Concat(k.ConfigMapGenerator, k.SecretGenerator) {
		paths = append(paths, g.envFiles()...)
		for _, entry := range g.Files {
			_, path := splitFileEntry(entry)
			paths = append(paths, path)
		}
	}
	for i, path := range paths {
		paths[i] = k.join(path)
	}
	return paths
}

func (k *kustomization) join(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(k.dir, path)
}

// resolve returns the path of a file that it names, which kustomize wants in its directory or below.
func (k *kustomization) resolve(name string) (string, error) {
	path := k.join(name)
	if _, err := os.Stat(path); err != nil {
		if strings.Contains(name, "://") || strings.HasPrefix(name, "git@") || strings.HasPrefix(name, "github.com") {
			// It is not quoted, since it may hold a token.
			return "", errors.New("an entry is a URL, and Daybreak fetches nothing: " + pipeAdvice(k.dir))
		}
		return "", fmt.Errorf("%s is not there: check its name and capitals, and list each file, with no *", path)
	}
	if inside, err := filepath.Rel(realPath(k.dir), realPath(path)); err != nil || !filepath.IsLocal(inside) {
		return "", fmt.Errorf("%s is outside %s, so kubectl would refuse it: move it there", path, k.dir)
	}
	return path, nil
}

// addKustomization takes kustomize's steps in its order: resources, generators, then the namespace and metadata.
// parents is the real paths of the directories that led here.
func (l *loader) addKustomization(all *objects, dir string, parents []string) error {
	if slices.Contains(parents, realPath(dir)) {
		return fmt.Errorf("the kustomization in %s includes itself: remove it from resources", dir)
	}
	if l.followed = append(l.followed, dir); len(l.followed) > maxKustomizations {
		return fmt.Errorf("there are more than %d kustomizations: %s", maxKustomizations, pipeAdvice(l.followed[0]))
	}
	k, err := readKustomization(dir)
	if err != nil {
		return err
	}
	own := newObjects()
	for _, name := range slices.Concat(k.Resources, k.Bases) {
		if err := l.addResource(own, k, name, parents); err != nil {
			return err
		}
	}
	if len(k.refused) > 0 {
		return fmt.Errorf("%s: Daybreak does not apply %s, which could change the campaign: %s",
			k.file, strings.Join(k.refused, " or "), pipeAdvice(l.followed[0]))
	}
	if err := l.generateAll(own, k); err != nil {
		return err
	}
	if err := k.setMetadata(own); err != nil {
		return fmt.Errorf("%s: %w", k.file, err)
	}
	return all.absorb(own, k.Namespace)
}

func (l *loader) addResource(own *objects, k *kustomization, name string, parents []string) error {
	if path := k.join(name); isDir(path) {
		if filepath.IsAbs(name) {
			return fmt.Errorf("%s: kubectl would refuse the absolute path %s: make it relative", k.file, name)
		}
		return l.addKustomization(own, path, append(parents, realPath(k.dir)))
	}
	path, err := k.resolve(name)
	if err != nil {
		return fmt.Errorf("%s: resources: %w", k.file, err)
	}
	return l.addManifest(own, path)
}

// setMetadata labels and annotates the campaign. Nothing reads the labels of the other objects.
func (k *kustomization) setMetadata(own *objects) error {
	if own.campaign == nil {
		return nil
	}
	meta := &own.campaign.ObjectMeta
	labels := map[string]string{}
	for _, label := range k.Labels {
		maps.Copy(labels, label.Pairs)
	}
	maps.Copy(labels, k.CommonLabels)
	for name, value := range labels {
		metav1.SetMetaDataLabel(meta, name, value)
	}
	for name, value := range k.CommonAnnotations {
		metav1.SetMetaDataAnnotation(meta, name, value)
	}
	moved := *meta
	moved.Namespace = cmp.Or(k.Namespace, meta.Namespace)
	return admitMetadata(&moved)
}
