package campaign

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/internal/model/errs"
)

// Secrets returns the current data of the Secret with a name. It is cheap, so
// callers ask each time they need a value, and see rotations.
type Secrets func(name string) (map[string]string, error)

// Value returns one key, without the white space that editors and echo leave around it.
func (s Secrets) Value(ref v1alpha1.SecretKeyRef) (string, error) {
	data, err := s(ref.Name)
	if err != nil {
		return "", err
	}
	value := strings.TrimSpace(data[ref.Key])
	if value == "" {
		return "", errs.NewStalling("SecretMissing", "Secret %q has no value under the key %q: add it", ref.Name,
			ref.Key)
	}
	return value, nil
}

// All returns every key of an optional Secret, trimmed like Value's. A nil ref gives none.
func (s Secrets) All(ref *v1alpha1.LocalRef) (map[string]string, error) {
	if ref == nil {
		return map[string]string{}, nil
	}
	data, err := s(ref.Name)
	values := make(map[string]string, len(data))
	for key, value := range data {
		values[key] = strings.TrimSpace(value)
	}
	return values, err
}

// MissingSecret is the error for a Secret that does not exist.
func MissingSecret(name string) error {
	return errs.NewStalling("SecretMissing", "Secret %q was not found: create it beside the campaign", name)
}

// StaticSecrets serves Secrets from memory.
func StaticSecrets(all map[string]map[string]string) Secrets {
	return func(name string) (map[string]string, error) {
		data, ok := all[name]
		if !ok {
			return nil, MissingSecret(name)
		}
		return data, nil
	}
}

// MountedSecrets serves Secrets from the files dir/NAME/KEY, which it reads at most once a second.
func MountedSecrets(dir string) Secrets {
	type cached struct {
		data map[string]string
		at   time.Time
	}
	var mu sync.Mutex
	cache := map[string]cached{}
	return func(name string) (map[string]string, error) {
		mu.Lock()
		defer mu.Unlock()
		if c, ok := cache[name]; ok && time.Since(c.at) < time.Second {
			return c.data, nil
		}
		data, err := readMount(filepath.Join(dir, name))
		if err != nil {
			return nil, MissingSecret(name)
		}
		cache[name] = cached{data, time.Now()}
		return data, nil
	}
}

func readMount(dir string) (map[string]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	data := map[string]string{}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "..") { // The kubelet's own bookkeeping.
			continue
		}
		value, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		data[entry.Name()] = string(value)
	}
	return data, nil
}
