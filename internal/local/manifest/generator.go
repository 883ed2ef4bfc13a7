package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"daybreak.email/daybreak/internal/model/campaign"
)

// generator is an entry of a kustomization's configMapGenerator or secretGenerator.
type generator struct {
	Name, Namespace, Behavior, Type string
	Files, Literals, Envs           []string
	Env                             string
	Options                         generatorOptions
}

type generatorOptions struct {
	DisableNameSuffixHash, Immutable bool
	Labels, Annotations              map[string]string
}

// pair is one key that a generator makes.
type pair struct {
	key, value string
	source     campaign.Source
}

func (l *loader) generateAll(own *objects, k *kustomization) error {
	for i, g := range slices.Concat(k.ConfigMapGenerator, k.SecretGenerator) {
		kind := kindSecret
		if i < len(k.ConfigMapGenerator) {
			kind = kindConfigMap
		}
		c, err := l.generate(k, g, kind)
		if err == nil {
			err = own.putGenerated(k.file, kind, g.Behavior, c)
		}
		if err != nil {
			return fmt.Errorf("%s: %s %q: %w", k.file, kind, g.Name, err)
		}
	}
	return nil
}

func (l *loader) generate(k *kustomization, g generator, kind string) (content, error) {
	c := content{
		meta: metav1.ObjectMeta{Name: g.Name, Namespace: g.Namespace}, writtenIn: g.Namespace,
		text: map[string]string{}, binary: map[string][]byte{}, sources: campaign.Sources{},
		hashed: !g.Options.DisableNameSuffixHash && !k.GeneratorOptions.DisableNameSuffixHash,
	}
	if err := admitMetadata(&c.meta); err != nil {
		return c, err
	}
	pairs, err := l.pairs(k, g)
	if err != nil {
		return c, err
	}
	for _, p := range pairs {
		if len(validation.IsConfigMapKey(p.key)) > 0 {
			// It is not quoted, since it may be a password that has lost its key.
			return c, fmt.Errorf("the key for %s may have only letters, digits and - _ . in it", p.source.File)
		}
		if _, twice := c.sources[p.key]; twice {
			return c, fmt.Errorf("the key %q is given twice: keep one of the two", p.key)
		}
		if c.sources[p.key] = p.source; kind == kindSecret || utf8.ValidString(p.value) {
			c.text[p.key] = p.value
		} else {
			c.binary[p.key] = []byte(p.value)
		}
	}
	return c, nil
}

func (l *loader) pairs(k *kustomization, g generator) (pairs []pair, err error) {
	size := 0
	read := func(name string) (file, text string, err error) {
		if file, err = k.resolve(name); err != nil {
			return "", "", err
		}
		l.used[realPath(file)] = true
		data, err := readFile(file)
		if size += len(data); size > corev1.MaxSecretSize {
			err = fmt.Errorf("with %s it is larger than the 1 MiB that Kubernetes allows: shorten its files", file)
		}
		return file, string(data), err
	}
	for _, name := range g.envFiles() {
		file, text, err := read(name)
		if err != nil {
			return nil, err
		}
		if !utf8.ValidString(text) {
			return nil, fmt.Errorf("%s is not UTF-8, so kubectl would refuse it: save it in that encoding", file)
		}
		pairs = append(pairs, envPairs(file, text)...)
	}
	for i, literal := range g.Literals {
		key, value, ok := strings.Cut(literal, "=")
		if !ok {
			return nil, fmt.Errorf("literals[%d] must be KEY=VALUE", i)
		}
		if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
			value = value[1:last]
		}
		pairs = append(pairs, pair{key, value, campaign.Source{File: k.file}})
	}
	for i, entry := range g.Files {
		key, name := splitFileEntry(entry)
		if key == "" || name == "" || strings.Contains(name, "=") {
			return nil, fmt.Errorf("files[%d] must be PATH or KEY=PATH", i)
		}
		file, text, err := read(name)
		if err != nil {
			return nil, err
		}
		pairs = append(pairs, pair{key, text, campaign.WholeFile(file)})
	}
	return pairs, nil
}

func (g generator) envFiles() []string {
	if g.Env == "" {
		return g.Envs
	}
	return append(slices.Clone(g.Envs), g.Env)
}

func splitFileEntry(entry string) (key, file string) {
	if key, file, ok := strings.Cut(entry, "="); ok {
		return key, file
	}
	return path.Base(entry), entry
}

// envPairs reads KEY=VALUE lines as kustomize does, and no dotenv library: quotes and trailing spaces are kept.
func envPairs(file, text string) (pairs []pair) {
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		line = strings.TrimLeftFunc(strings.TrimSuffix(line, "\r"), unicode.IsSpace)
		if key, value, _ := strings.Cut(line, "="); key != "" && key[0] != '#' {
			pairs = append(pairs, pair{key, value, campaign.Source{File: file, Line: i + 1}})
		}
	}
	return pairs
}

// putGenerated adds a generated object, or lays it over the one of a base.
func (o *objects) putGenerated(location, kind, behavior string, c content) error {
	if behavior == "" || behavior == "create" {
		return o.put(location, kind, c)
	}
	if behavior != "merge" && behavior != "replace" {
		return errors.New("behavior must be create, merge or replace")
	}
	var matches []objectKey
	for key, base := range o.values {
		namespaces := []string{key.namespace, cmp.Or(base.writtenIn, metav1.NamespaceDefault)}
		if key.kind == kind && key.name == c.meta.Name && slices.Contains(namespaces, c.meta.Namespace) {
			matches = append(matches, key)
		}
	}
	if len(matches) != 1 {
		return fmt.Errorf("behavior: %s needs one such object in resources, and there are %d", behavior, len(matches))
	}
	base := o.values[matches[0]]
	c.meta, c.writtenIn, c.hashed = base.meta, base.writtenIn, c.hashed && base.hashed
	if behavior == "merge" {
		c.inherit(base)
	}
	o.values[matches[0]], o.locations[matches[0]] = c, location
	return nil
}

// inherit takes from a base the keys that c lacks.
func (c content) inherit(base content) {
	for key, value := range base.text {
		if _, own := c.sources[key]; !own {
			c.text[key], c.sources[key] = value, base.sources[key]
		}
	}
	for key, value := range base.binary {
		if _, own := c.sources[key]; !own {
			c.binary[key], c.sources[key] = value, base.sources[key]
		}
	}
}
