package replies

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// smallItem is the size up to which an item is kept whole. Trimming it would cost more than it saves.
const smallItem = 1 << 10

// Fields names the fields of an item that can be read. Nil stands for all of them.
type Fields []string

// Trim takes from the replies' large items the fields that cannot be read.
func (f Fields) Trim(replies []Reply) {
	if f == nil {
		return
	}
	var trimmed map[string]string // Readers share many items.
	for i := range replies {
		reply := &replies[i]
		for k, item := range reply.Items {
			if len(item) <= smallItem || item[0] != '{' {
				continue
			}
			if trimmed == nil {
				trimmed = map[string]string{}
			}
			short, known := trimmed[item]
			if !known {
				short = f.trim(item)
				trimmed[item] = short
			}
			if len(short) < len(item) {
				reply.Items[k], reply.Kept = short, f
			}
		}
	}
}

// trim returns an object with only the fields that are named, unless it has no others, or none of those:
// an empty object would be false in a template.
func (f Fields) trim(item string) string {
	var kept []string
	dropped := false
	for name, value := range gjson.Parse(item).ForEach {
		if slices.Contains(f, name.Str) {
			kept = append(kept, name.Raw+":"+value.Raw)
		} else {
			dropped = true
		}
	}
	if !dropped || kept == nil {
		return item
	}
	return "{" + strings.Join(kept, ",") + "}"
}

// Lacks reports whether the reply was trimmed of anything that can now be read, as after an edit of a template.
func (r Reply) Lacks(needed Fields) bool {
	dropped := func(name string) bool { return !slices.Contains(r.Kept, name) }
	return r.Kept != nil && (needed == nil || slices.ContainsFunc(needed, dropped))
}
