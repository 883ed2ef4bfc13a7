package render

import (
	"strings"

	"github.com/tidwall/gjson"
)

func fallBack(r *run, args []any) any {
	if r.truth(args[1]) {
		return args[1]
	}
	return args[0]
}

// index finds nothing past the end of a list, as for a missing field.
func index(r *run, args []any) any {
	v := args[0]
	for _, key := range args[1:] {
		r.weigh(key)
		if list, ok := v.([]any); !ok {
			v = r.field(v, r.text(key))
		} else if i := r.number(key).int; i >= 0 && i < len(list) {
			v = list[i]
		} else {
			return nil
		}
	}
	return v
}

// slice takes what there is, since readers have different numbers of items.
func slice(r *run, args []any) any {
	r.weigh(args[1:])
	bounds := func(length int) (from, to int) {
		at := [2]int{0, length}
		for i, arg := range args[1:] {
			at[i] = min(max(r.number(arg).int, 0), length)
		}
		return at[0], max(at[0], at[1])
	}
	if s, ok := args[0].(string); ok {
		r.weigh(s)
		from, to := bounds(len(s))
		_, s = cutCharacters(s, from)
		s, _ = cutCharacters(s, to-from)
		return s
	}
	if args[0] == nil {
		return nil
	}
	list := r.list(args[0])
	from, to := bounds(len(list))
	return list[from:to:to]
}

func dict(r *run, args []any) any {
	if len(args)%2 != 0 {
		r.fail("dict takes names and values in pairs")
	}
	r.spend(0, entryOverhead)
	fields := make(map[string]any, len(args)/2)
	for i := 0; i < len(args); i += 2 {
		r.weigh(args[i])
		fields[r.text(args[i])] = args[i+1]
	}
	return fields
}

func fromJSON(r *run, args []any) any {
	given := r.text(args[0])
	text := strings.TrimSpace(given)
	if text != "" && !gjson.Valid(text) {
		if r.isJSONColumn(given) {
			return given
		}
		r.fail("fromJSON was given text that is not JSON")
	}
	return r.decode(text)
}

func (r *run) list(v any) []any {
	list, ok := v.([]any)
	if !ok && v != nil {
		r.fail("a list is needed here, and the value is %s", describe(v))
	}
	return list
}
