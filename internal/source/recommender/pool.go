package recommender

import (
	"bytes"
	"sync"
)

// Replies and packed chunks do not share buffers, or each of two hundred calls for one reader would come to hold a chunk's worth.
var replyBuffers, packBuffers bufferPool

type bufferPool struct{ pool sync.Pool }

func (p *bufferPool) get() *bytes.Buffer {
	if buffer, ok := p.pool.Get().(*bytes.Buffer); ok {
		return buffer
	}
	return new(bytes.Buffer)
}

func (p *bufferPool) put(buffer *bytes.Buffer) {
	if buffer.Cap() <= 2*maxReply {
		buffer.Reset()
		p.pool.Put(buffer)
	}
}

// The maps of a batch's items are reused, since each would be a third of the batch's own size.
var (
	sharedMaps mapPool[string]
	seenMaps   mapPool[int]
)

type mapPool[V any] struct{ pool sync.Pool }

func (p *mapPool[V]) get() map[string]V {
	if m, ok := p.pool.Get().(map[string]V); ok {
		return m
	}
	return map[string]V{}
}

func (p *mapPool[V]) put(m map[string]V) {
	const usual = 8192 // Clearing a map takes as long as it ever was.
	if len(m) <= usual {
		clear(m)
		p.pool.Put(m)
	}
}
