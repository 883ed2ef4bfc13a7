package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	strictjson "sigs.k8s.io/json"
)

// decodeText returns UTF-8 without a byte-order mark. Its error continues a sentence about the file.
func decodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("is not Unicode text: save it as UTF-8")
	}
	return text, nil
}

// manifestText is decodeText for a file of YAML or JSON, within the limit on its size.
func manifestText(name string, data []byte) ([]byte, error) {
	if len(data) > maxFile {
		return nil, fmt.Errorf("%s is larger than %d MiB: split it, "+
			"and leave out the objects that the campaign does not use", name, maxFile>>20)
	}
	text, err := decodeText(data)
	if err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	return text, nil
}

// document is one document of a file, as the values that JSON decodes to.
type document struct {
	value any
	node  *yaml.Node // nil for JSON
}

// documents yields each document that is not empty.
func documents(text []byte) iter.Seq2[document, error] {
	// YAML reads most JSON, but not its surrogate pairs, nor one object after another.
	var values []json.RawMessage
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return jsonDocuments(values)
		} else if err != nil || value[0] != '{' {
			return yamlDocuments(text)
		}
		values = append(values, value)
	}
}

func jsonDocuments(values []json.RawMessage) iter.Seq2[document, error] {
	return func(yield func(document, error) bool) {
		for _, value := range values {
			var decoded any
			duplicates, err := strictjson.UnmarshalStrict(value, &decoded, strictjson.DisallowDuplicateFields)
			if err != nil {
				// All else was checked, and the error quotes it.
				err = errors.New("a number is out of range: put it in quotes")
			} else if len(duplicates) > 0 {
				err = listProblems(duplicates, func(err error) string { return err.Error() + ": keep one of the two" })
			}
			if !yield(document{value: decoded}, err) {
				return
			}
		}
	}
}

func yamlDocuments(text []byte) iter.Seq2[document, error] {
	return func(yield func(document, error) bool) {
		// Files that were joined with cat each bring their own byte-order mark.
		decoder := yaml.NewDecoder(bytes.NewReader(bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n"))))
		tree := treeReader{budget: maxExpanded}
		for {
			var node yaml.Node
			if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield(document{}, syntaxError(err))
				return
			}
			value, err := tree.value(node.Content[0], nil)
			if (value != nil || err != nil) && !yield(document{value, node.Content[0]}, err) {
				return
			}
		}
	}
}

// syntaxError replaces the parser's one message that quotes the file: it takes
// a password that starts with * for an alias.
func syntaxError(err error) error {
	if strings.Contains(err.Error(), "unknown anchor") {
		return errors.New(
			"a value starts with *, which YAML reads as an alias, and no anchor has its name: put the value in quotes")
	}
	return errors.New("not valid YAML: " + strings.TrimPrefix(err.Error(), "yaml: ") +
		": use plain spaces, not tabs or no-break spaces, and put a value with punctuation in quotes")
}
