package ledger

import (
	"strconv"
	"strings"

	"daybreak.email/daybreak/internal/model/schedule"
)

// Ref names the digest of the reader at a position, without naming the reader:
// DATE.SHARD.N.POSITION.CHECK. The check is of the reader's id, since a ledger
// that was lost gives the same place to someone else.
func (c *Chunk) Ref(at int) string {
	b := append(make([]byte, 0, 40), c.Date...)
	for _, n := range [...]int{c.Shard, c.N, at} {
		b = strconv.AppendInt(append(b, '.'), int64(n), 10)
	}
	return string(strconv.AppendUint(append(b, '.'), uint64(checksum(c.IDs[at])), 36))
}

// ParseRef returns the chunk and position that a ref from outside points at.
func ParseRef(ref string) (key Key, at int, ok bool) {
	parts := strings.Split(ref, ".")
	if len(parts) != 5 {
		return Key{}, 0, false
	}
	date, err := schedule.ParseDate(parts[0])
	ok = err == nil
	var numbers [3]int
	for i := range numbers {
		n, err := strconv.ParseUint(parts[i+1], 10, 31)
		numbers[i], ok = int(n), ok && err == nil
	}
	return Key{Date: date, Shard: numbers[0], N: numbers[1]}, numbers[2], ok
}

// Holds reports whether a ref, which points at a position of this chunk, is of the reader there.
func (c *Chunk) Holds(ref string, at int) bool { return at < len(c.IDs) && c.Ref(at) == ref }
