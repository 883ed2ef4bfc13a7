package manifest

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxFile leaves room for a few ConfigMaps of the 1 MiB that Kubernetes allows.
const maxFile = 4 << 20

const standardInput = "standard input"

var manifestExtensions = []string{".yaml", ".yml", ".json"}

// Inputs returns the files on which the result of Load or ReadTemplates depends, for a caller that watches for edits.
// It includes those that are missing or wrong, since mending one is an edit too.
func Inputs(paths ...string) []string {
	seen := map[string]bool{}
	var files []string
	for queue := slices.Clone(paths); len(queue) > 0 && len(seen) < maxKustomizations; queue = queue[1:] {
		path := queue[0]
		dir := filepath.Dir(path)
		if isDir(path) {
			dir = filepath.Clean(path)
		} else if files = append(files, path); !isKustomization(path) && !hasExtension(path, templateExtensions) {
			continue
		}
		if seen[dir] {
			continue
		}
		seen[dir] = true
		neighbours, _ := expand(dir, slices.Concat(manifestExtensions, templateExtensions))
		files = slices.Concat(files, neighbours, kustomizationsIn(dir))
		if k, err := readKustomization(dir); err == nil {
			queue = append(queue, k.paths()...)
		}
	}
	return files
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return path != "-" && err == nil && info.IsDir()
}

func hasExtension(path string, extensions []string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// expand returns a directory's files of some kinds without descending, as kubectl does, or else the path itself.
// Hidden files are editors' locks and backups.
func expand(path string, extensions []string) ([]string, error) {
	if !isDir(path) {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	var files []string
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && name[0] != '.' && hasExtension(name, extensions) {
			files = append(files, filepath.Join(path, name))
		}
	}
	return files, err
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readLimited(file)
}

// readLimited stops one byte past the limit, which its callers enforce.
func readLimited(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, maxFile+1)) }
