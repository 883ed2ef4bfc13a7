package render

import (
	"hash/maphash"
	"sync"
)

// Sizes for estimating what an entry holds.
const (
	stringHeader  = 16
	entryOverhead = 200
)

var seed = maphash.MakeSeed()

// cache is a map with a budget in bytes. When full it starts again: what is
// popular comes straight back, and a hit has no bookkeeping to do.
type cache[V any] struct {
	mu sync.RWMutex
	// entries is by hash, which keeps the map small enough to stay in the processor's cache.
	entries      map[uint64]*cacheEntry[V]
	held, budget int
}

type cacheEntry[V any] struct {
	owner int
	text  string
	value V
}

func newCache[V any](budget int) *cache[V] {
	return &cache[V]{entries: map[uint64]*cacheEntry[V]{}, budget: budget}
}

func hashOf(owner int, text string) uint64 { return maphash.String(seed, text) + uint64(owner) }

func (c *cache[V]) at(hash uint64) *cacheEntry[V] {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.entries[hash]
}

// get returns an owner's value for some text, or nil.
func (c *cache[V]) get(owner int, text string) *V {
	if e := c.at(hashOf(owner, text)); e != nil && e.owner == owner && e.text == text {
		return &e.value
	}
	return nil
}

// getBytes is get without making a string.
func (c *cache[V]) getBytes(owner int, text []byte) *V {
	if e := c.at(maphash.Bytes(seed, text) + uint64(owner)); e != nil && e.owner == owner && e.text == string(text) {
		return &e.value
	}
	return nil
}

// add keeps v, which holds size bytes, unless another caller was first. It returns the one kept.
func (c *cache[V]) add(owner int, text string, v V, size int) *V {
	c.mu.Lock()
	defer c.mu.Unlock()
	hash := hashOf(owner, text)
	if first := c.entries[hash]; first != nil && first.owner == owner && first.text == text {
		return &first.value
	}
	size += len(text) + entryOverhead
	if c.held += size; c.held > c.budget {
		c.entries, c.held = map[uint64]*cacheEntry[V]{}, size
	}
	e := &cacheEntry[V]{owner, text, v}
	c.entries[hash] = e
	return &e.value
}
