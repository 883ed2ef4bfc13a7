package render

import (
	"bytes"
	"slices"
	"strings"
	"sync/atomic"

	"daybreak.email/daybreak/internal/mail"
)

// searched is how far into a fragment a value is looked for, so that a huge item costs no more than its size.
const searched = 4 << 10

// fragment is the output of a range body for one item. It is shared between
// readers, so it may depend on nothing but the item's JSON; see compiler.loop.
type fragment struct {
	// text holds the item, the trace and the values, and cuts says where: the
	// trace's start and end, then those of each value and its plain form. A
	// string for each would make the cache most of the garbage collector's work.
	text     string
	cuts     []uint32
	branches []*mail.Body
	size     int
	flow     flow
	// What it cost, so that the limits fall the same way with or without the cache.
	steps, bytes int
}

// fragments renders each popular item once.
type fragments struct {
	cache *cache[fragment]
	// seen has a fingerprint of recent items. Only one that comes twice is kept,
	// so that items which no two readers share cost no copy and no memory.
	seen [1 << 15]atomic.Uint32
}

func (fs *fragments) write(r *run, l *loop, item *object) flow {
	r.spend(0, len(item.raw)/8) // for hashing it
	if f := fs.cache.get(l.id, item.raw); f != nil {
		f.replay(r)
		return f.flow
	}
	hash := hashOf(l.id, item.raw)
	if fingerprint := uint32(hash >> 32); fs.seen[hash%uint64(len(fs.seen))].Swap(fingerprint) != fingerprint {
		l.bind(r, nil, item)
		return l.body(r, item)
	}

	// A branch's values are slices of the item, which must not pin the reply that it came in.
	item = &object{raw: strings.Clone(item.raw)}
	before, steps, handled := r.output, r.steps, r.bytes
	l.bind(r, nil, item)
	f := fragment{flow: l.body(r, item)}
	f.size, f.steps, f.bytes = r.size-before.size, r.steps-steps, r.bytes-handled
	f.branches = slices.Clone(r.branches[len(before.branches):])
	f.pack(item.raw, r.trace[len(before.trace):], r.values[len(before.values):], r.plain[len(before.plain):])

	held := len(f.text) + 4*len(f.cuts)
	for _, branch := range f.branches {
		held += f.bytes + entryOverhead + stringHeader*len(branch.Values)
	}
	fs.cache.add(l.id, f.text[:len(item.raw)], f, held)
	return f.flow
}

// pack stores an item and its output. Most values are found in the item's own JSON.
func (f *fragment) pack(item string, trace []byte, values, plain []string) {
	text := append([]byte(item), trace...)
	f.cuts = append(make([]uint32, 0, 2+4*len(values)), uint32(len(item)), uint32(len(text)))
	for i := range values {
		for _, value := range [...]string{values[i], plain[i]} {
			at := bytes.Index(text[:min(len(text), searched)], []byte(value))
			if at < 0 {
				at, text = len(text), append(text, value...)
			}
			f.cuts = append(f.cuts, uint32(at), uint32(at+len(value)))
		}
	}
	f.text = string(text)
}

func (f *fragment) replay(r *run) {
	r.spend(f.steps, f.bytes)
	r.grow(f.size)
	r.trace = append(r.trace, f.text[f.cuts[0]:f.cuts[1]]...)
	for c := f.cuts[2:]; len(c) >= 4; c = c[4:] {
		r.values, r.plain = append(r.values, f.text[c[0]:c[1]]), append(r.plain, f.text[c[2]:c[3]])
	}
	r.branches = append(r.branches, f.branches...)
}
