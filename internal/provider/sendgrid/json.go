package sendgrid

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

const (
	hexDigits = "0123456789abcdef"
	// each spreads a byte over a word. Subtracting n from every byte at once sets the high bit of those below n.
	each = 0x0101010101010101
)

// needsNoEscape reports whether JSON that was put together without escaping is
// right as it is: it has only the quotes that its structure needs.
func needsNoEscape(b []byte, quotes int) bool {
	var controls uint64
	rest := b
	for ; len(rest) >= 16; rest = rest[16:] {
		v, w := binary.LittleEndian.Uint64(rest), binary.LittleEndian.Uint64(rest[8:])
		controls |= (v-each*' ')&^v | (w-each*' ')&^w
	}
	return controls&(each*0x80) == 0 && !slices.ContainsFunc(rest, func(c byte) bool { return c < ' ' }) &&
		bytes.Count(b, []byte{'"'}) == quotes && bytes.IndexByte(b, '\\') < 0 && utf8.Valid(b)
}

// appendMember appends "name":"value" and a comma.
func appendMember(b []byte, name, value string) []byte {
	b = append(appendString(b, name), ':')
	return append(appendString(b, value), ',')
}

// closeList ends an array or object whose elements each have a comma after them.
func closeList(b []byte, bracket byte) []byte {
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, bracket)
}

func appendString(b []byte, s string) []byte {
	return append(appendText(append(b, '"'), s), '"')
}

// appendText appends s as the inside of a JSON string, with U+FFFD for what is
// not UTF-8. It skips plain text eight bytes at a time.
func appendText(b []byte, s string) []byte {
	copied := 0
	for i := 0; i < len(s); {
		for i+8 <= len(s) && isPlain(s[i:i+8]) {
			i += 8
		}
		if len(s) >= 8 && i+8 > len(s) && isPlain(s[len(s)-8:]) {
			break
		}
		for end := min(i+8, len(s)); i < end; {
			c := s[i]
			switch {
			case c >= utf8.RuneSelf:
				r, size := utf8.DecodeRuneInString(s[i:])
				if r != utf8.RuneError || size > 1 {
					i += size
					continue
				}
				b = append(append(b, s[copied:i]...), "\uFFFD"...)
			case c == '"' || c == '\\':
				b = append(append(b, s[copied:i]...), '\\', c)
			case c >= ' ':
				i++
				continue
			case c == '\n':
				b = append(append(b, s[copied:i]...), '\\', 'n')
			default:
				b = append(append(b, s[copied:i]...), '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
			}
			i++
			copied = i
		}
	}
	return append(b, s[copied:]...)
}

// isPlain reports whether eight bytes are all ASCII that JSON does not escape.
func isPlain(s string) bool {
	w := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
	return (w|(w-each*' ')|((w^each*'"')-each)|((w^each*'\\')-each))&(each*0x80) == 0
}
