package recommender

import (
	"bytes"
	"sync"
)

var replyBuffers bufferPool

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
