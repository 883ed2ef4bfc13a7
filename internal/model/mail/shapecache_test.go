package mail

import (
	"strings"
	"testing"
)

func TestShapeCacheEncodesOnceAndStaysBounded(t *testing.T) {
	var cache ShapeCache[int]
	static, encodings := strings.Repeat("x", 1<<20), 0
	for range 20 {
		shape := &Shape{Static: []string{static}}
		for range 2 {
			cache.Encoded(shape, func(string) int { encodings++; return 0 })
		}
	}
	if len(cache.statics) > 5 || encodings != 20 {
		t.Errorf("the cache holds %d shapes of 1 MB, after %d encodings of 20", len(cache.statics), encodings)
	}
}
