package mime

import (
	"strings"
)

// maxLine leaves room for a soft break's "=" within quoted-printable's 76 characters.
const maxLine = 75

// printable is quoted-printable text in the making. Unlike package
// quotedprintable, it can take in text that was encoded earlier, and it escapes
// a dot that starts a line. Encoding each whole body with that package costs
// 65 µs more a mail, on top of the 80 µs that one takes over SMTP.
type printable struct {
	text   []byte
	column int
}

// literal marks the bytes that stand for themselves in the middle of a line.
var literal = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != '='
	}
	return table
}()

// write encodes s, with its line breaks as CRLF.
func (p *printable) write(s string) {
	for {
		line, rest, more := strings.Cut(s, "\n")
		if !more {
			p.writeLine(line)
			return
		}
		p.writeLine(strings.TrimSuffix(line, "\r"))
		if p.column > 0 && p.text[len(p.text)-1] == ' ' { // Decoders drop a space that ends a line.
			p.text, p.column = p.text[:len(p.text)-1], p.column-1
			p.escape(' ')
		}
		p.text, p.column, s = append(p.text, "\r\n"...), 0, rest
	}
}

func (p *printable) writeLine(s string) {
	for s != "" {
		if p.column == maxLine {
			p.endLine()
		}
		fits := s[:min(len(s), maxLine-p.column)]
		n := 0
		for n < len(fits) && literal[fits[n]] {
			n++
		}
		if n == 0 || p.column == 0 && s[0] == '.' {
			p.escape(s[0])
			s = s[1:]
			continue
		}
		p.text, p.column, s = append(p.text, s[:n]...), p.column+n, s[n:]
	}
}

func (p *printable) escape(c byte) {
	const hex = "0123456789ABCDEF"
	if p.column+3 > maxLine {
		p.endLine()
	}
	p.text, p.column = append(p.text, '=', hex[c>>4], hex[c&15]), p.column+3
}

// endLine ends the current line with a soft break, which adds nothing to the decoded text.
func (p *printable) endLine() {
	if p.column > 0 {
		p.text, p.column = append(p.text, "=\r\n"...), 0
	}
}

// writeEncoded takes in text that was encoded from the start of a line.
func (p *printable) writeEncoded(other printable) {
	if len(other.text) > 0 {
		p.endLine()
		p.text, p.column = append(p.text, other.text...), other.column
	}
}

func newPrintable(text string) (p printable) {
	p.write(text)
	return p
}
