package render

import "sync"

// Sizes for estimating what an entry holds.
const (
	stringHeader  = 16
	entryOverhead = 200
)

// cache is a map with a budget in bytes. When full it starts again: what is
// popular comes straight back, and a hit has no bookkeeping to do.
type cache[V any] struct {
	mu           sync.RWMutex
	entries      map[cacheKey]V
	held, budget int
}

type cacheKey struct {
	owner int
	text  string
}

func newCache[V any](budget int) *cache[V] {
	return &cache[V]{entries: map[cacheKey]V{}, budget: budget}
}

func (c *cache[V]) get(owner int, text string) V {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.entries[cacheKey{owner, text}]
}

// add keeps v, which holds size bytes, unless another caller was first. It returns the one kept.
func (c *cache[V]) add(owner int, text string, v V, size int) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := cacheKey{owner, text}
	if first, ok := c.entries[key]; ok {
		return first
	}
	size += len(text) + entryOverhead
	if c.held += size; c.held > c.budget {
		c.entries, c.held = map[cacheKey]V{}, size
	}
	c.entries[key] = v
	return v
}
