package render

import (
	"encoding/json"

	"github.com/tidwall/gjson"
)

// column converts a value of the reader's row to a template's types. Decimals
// and JSON are decoded as an item's fields are, so they have the same types.
func (r *run) column(v any) any {
	switch v := v.(type) {
	case json.Number:
		return r.decode(string(v))
	case json.RawMessage:
		r.spend(0, len(v))
		return r.decode(string(v))
	}
	return fromGo(v)
}

// isJSONColumn reports whether text is a JSON column's string, which has been decoded already.
func (r *run) isJSONColumn(text string) bool {
	for _, v := range r.in.User {
		if raw, ok := v.(json.RawMessage); ok {
			if r.spend(1, len(raw)); gjson.ParseBytes(raw).Str == text {
				return true
			}
		}
	}
	return false
}
