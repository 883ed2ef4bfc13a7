package render

import (
	"slices"
	"strings"
	"sync/atomic"
)

// fragment is the output of a range body for one item. It is shared between
// readers, so it may depend on nothing but the item's JSON; see compiler.loop.
type fragment struct {
	output
	flow flow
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
		r.spend(f.steps, f.bytes)
		r.grow(f.size)
		r.trace = append(r.trace, f.trace...)
		r.values = append(r.values, f.values...)
		r.plain = append(r.plain, f.plain...)
		r.branches = append(r.branches, f.branches...)
		return f.flow
	}
	hash := hashOf(l.id, item.raw)
	if fingerprint := uint32(hash >> 32); fs.seen[hash%uint64(len(fs.seen))].Swap(fingerprint) != fingerprint {
		l.bind(r, nil, item)
		return l.body(r, item)
	}

	// Values are slices of the item, which must not pin the reply that it came in.
	item = &object{raw: strings.Clone(item.raw)}
	before, steps, bytes := r.output, r.steps, r.bytes
	l.bind(r, nil, item)
	f := fragment{flow: l.body(r, item)}
	f.trace = slices.Clone(r.trace[len(before.trace):])
	f.values = slices.Clone(r.values[len(before.values):])
	f.plain = slices.Clone(r.plain[len(before.plain):])
	f.branches = slices.Clone(r.branches[len(before.branches):])
	f.size, f.steps, f.bytes = r.size-before.size, r.steps-steps, r.bytes-bytes

	held := f.bytes + len(f.trace) + 2*stringHeader*len(f.values)
	for i, value := range f.values {
		if value != f.plain[i] {
			held += len(value)
		}
	}
	for _, branch := range f.branches {
		held += entryOverhead + stringHeader*len(branch.Values)
	}
	fs.cache.add(l.id, item.raw, f, held)
	return f.flow
}
