package manifest

import (
	"fmt"
	"math"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// maxExpanded bounds a file once its aliases are expanded, in bytes, counting nodeCost for each value.
	maxExpanded = 4 * maxFile
	nodeCost    = 32
	// maxDepth is beyond any Kubernetes object, and ends an alias that contains itself.
	maxDepth = 100
)

// treeReader turns YAML nodes into JSON's values. The library's own decoder
// quotes values in its errors, bounds the number of aliases but not their
// size, and looks for duplicate keys in quadratic time.
type treeReader struct{ budget int }

func (t *treeReader) value(node *yaml.Node, path []string) (any, error) {
	if t.budget -= nodeCost + len(node.Value); t.budget < 0 {
		return nil, fmt.Errorf("line %d: the file expands to more than %d MiB: use fewer values and aliases", node.Line,
			maxExpanded>>20)
	}
	if len(path) > maxDepth {
		return nil, fmt.Errorf("line %d: values are nested more than %d deep", node.Line, maxDepth)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return t.value(node.Alias, path)
	case yaml.MappingNode:
		return t.mapping(node, path)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			if list[i], err = t.value(item, append(path, fmt.Sprint(i))); err != nil {
				return nil, err
			}
		}
		return list, nil
	default:
		return scalar(node, path)
	}
}

func (t *treeReader) mapping(node *yaml.Node, path []string) (map[string]any, error) {
	object := map[string]any{}
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("line %d: %s is not text to YAML: put a value that starts with {{ in quotes",
				key.Line, strings.Join(path, "."))
		}
		field := append(path, key.Value)
		if _, twice := object[key.Value]; twice {
			return nil, fmt.Errorf("line %d: duplicate field %q: keep one of the two", key.Line,
				strings.Join(field, "."))
		}
		t.budget -= len(key.Value)
		var err error
		if object[key.Value], err = t.value(node.Content[i+1], field); err != nil {
			return nil, err
		}
	}
	if merged, ok := object["<<"]; ok {
		delete(object, "<<")
		if !merge(object, merged) {
			return nil, fmt.Errorf("line %d: << must be followed by an alias of a mapping, or a list of them",
				node.Line)
		}
	}
	return object, nil
}

// merge applies YAML's << key: the object's own fields win, then the earlier source's.
func merge(object map[string]any, from any) bool {
	sources, ok := from.([]any)
	if !ok {
		sources = []any{from}
	}
	for _, source := range sources {
		fields, ok := source.(map[string]any)
		if !ok {
			return false
		}
		for name, value := range fields {
			if _, own := object[name]; !own {
				object[name] = value
			}
		}
	}
	return true
}

// scalar reads a value as kubectl does: yes and off are booleans, and a date is text.
func scalar(node *yaml.Node, path []string) (any, error) {
	switch node.ShortTag() {
	case "!!null":
		return nil, nil
	case "!!str", "!!timestamp", "!!merge":
		var flag bool
		if node.Style == 0 && len(node.Value) <= len("yes") && node.Decode(&flag) == nil {
			return flag, nil
		}
		return node.Value, nil
	case "!!bool":
		if flag := false; node.Decode(&flag) == nil {
			return flag, nil
		}
	case "!!int", "!!float":
		var number float64
		if node.Decode(&number) != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			break
		}
		if whole := int64(0); number == math.Trunc(number) && node.Decode(&whole) == nil {
			return whole, nil
		}
		return number, nil
	}
	// kubectl would drop the first word of a password that starts with !, as a tag.
	return nil, fmt.Errorf("line %d: YAML cannot read the value of %s: put it in quotes", node.Line,
		strings.Join(path, "."))
}
