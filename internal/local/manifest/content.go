package manifest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	strictjson "sigs.k8s.io/json"

	"daybreak.email/daybreak/internal/model/campaign"
)

// content is what a Secret or a ConfigMap holds.
type content struct {
	meta   metav1.ObjectMeta
	text   map[string]string
	binary map[string][]byte // a ConfigMap's binaryData
	// sources says where each key of a ConfigMap was written.
	sources campaign.Sources
	// writtenIn is the namespace that it was written with, if any.
	writtenIn string
	// hashed means that kustomize would add a hash to its name.
	hashed bool
}

func decodeSecret(object map[string]any) (content, error) {
	var secret corev1.Secret
	text, binary, err := split(object, "stringData", "data", &secret)
	for key, value := range binary {
		if _, overridden := text[key]; !overridden {
			text[key] = string(value)
		}
	}
	return content{meta: secret.ObjectMeta, text: text}, err
}

func decodeConfigMap(object map[string]any) (content, error) {
	var configMap corev1.ConfigMap
	text, binary, err := split(object, "data", "binaryData", &configMap)
	for key := range binary {
		if _, twice := text[key]; twice {
			err = fmt.Errorf("the key %q is in both data and binaryData: keep one of the two", key)
		}
	}
	return content{meta: configMap.ObjectMeta, text: text, binary: binary}, err
}

// split takes an object's values out before the rest is decoded, so that no
// library's error can quote one.
func split(
	object map[string]any, textField, base64Field string, rest any,
) (map[string]string, map[string][]byte, error) {
	text, err := takeStrings(object, textField)
	if err != nil {
		return nil, nil, err
	}
	encoded, err := takeStrings(object, base64Field)
	if err != nil {
		return nil, nil, err
	}
	binary := map[string][]byte{}
	for _, key := range slices.Sorted(maps.Keys(encoded)) {
		if binary[key], err = base64.StdEncoding.DecodeString(encoded[key]); err != nil {
			return nil, nil, fmt.Errorf("%s.%s is not base64: encode it, or move it to %s", base64Field, key, textField)
		}
	}
	return text, binary, decodeStrictly(object, rest)
}

func takeStrings(object map[string]any, field string) (map[string]string, error) {
	values, ok := object[field].(map[string]any)
	if !ok && object[field] != nil {
		return nil, fmt.Errorf("%s must hold keys and values, each on its own line as key: value", field)
	}
	delete(object, field)
	text := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if len(validation.IsConfigMapKey(key)) > 0 {
			// It is not quoted: without a space after the colon, the value is part of the key.
			return nil, fmt.Errorf("a key of %s has more than letters, digits and - _ . in it: write each as key: "+
				"value, with a space after the colon", field)
		}
		if text[key], ok = values[key].(string); !ok && values[key] != nil {
			return nil, fmt.Errorf("%s.%s must be text: put its value in quotes", field, key)
		}
	}
	return text, nil
}

// decodeStrictly fills a typed object, and refuses the fields that it lacks.
func decodeStrictly(object map[string]any, into any) error {
	data, err := json.Marshal(object)
	if err != nil {
		return err
	}
	unknown, err := strictjson.UnmarshalStrict(data, into, strictjson.DisallowUnknownFields)
	if len(unknown) > 0 {
		return listProblems(unknown, func(err error) string {
			return err.Error() + ": check its spelling and indentation"
		})
	}
	return err
}
