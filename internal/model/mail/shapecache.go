package mail

import "sync"

// maxCachedBytes bounds the static text in one ShapeCache. When it is full it starts again.
const maxCachedBytes = 4 << 20

// ShapeCache holds a provider's encoding of the static text of the shapes in use. Its zero value is empty.
type ShapeCache[T any] struct {
	mu      sync.Mutex
	statics map[*Shape][]T
	bytes   int
}

// Encoded returns what encode makes of each piece of a shape's static text.
func (c *ShapeCache[T]) Encoded(shape *Shape, encode func(static string) T) []T {
	c.mu.Lock()
	defer c.mu.Unlock()
	if statics, ok := c.statics[shape]; ok {
		return statics
	}
	if c.statics == nil || c.bytes > maxCachedBytes {
		c.statics, c.bytes = map[*Shape][]T{}, 0
	}
	statics := make([]T, len(shape.Static))
	for i, static := range shape.Static {
		const overhead = 64
		statics[i] = encode(static)
		c.bytes += len(static) + overhead
	}
	c.statics[shape] = statics
	return statics
}
