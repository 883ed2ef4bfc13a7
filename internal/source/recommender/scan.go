package recommender

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/model/outcome"
)

// lenient accepts what every other JSON reader does. A summary cut short in
// the middle of a surrogate pair must not fail a whole batch.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// scanner validates a reply and cuts it into substrings, in one pass. After
// the first syntax error every method does nothing, and finish reports it.
// json.Unmarshal into raw values takes about 60% longer than its 5 µs a reader.
type scanner struct {
	text string
	dec  jsontext.Decoder
	err  error
}

// Without scanners, a reader who has a call of their own costs 3 µs more.
var scanners = sync.Pool{New: func() any { return new(scanner) }}

// scan starts on a body, of which it keeps no part after finish. An empty body reads as null.
func scan(body []byte) *scanner {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	if len(body) == 0 {
		body = []byte("null")
	} else if !utf8.Valid(body) {
		body = bytes.ToValidUTF8(body, []byte("\ufffd"))
	}
	s := scanners.Get().(*scanner)
	s.text = string(body)
	s.dec.Reset(bytes.NewBuffer(body), lenient) // The decoder reads a bytes.Buffer in place.
	return s
}

// finish releases the scanner. Its error never quotes the reply, which may hold a reader's data.
func (s *scanner) finish() error {
	at := s.dec.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](s.err); ok {
		at = syntax.ByteOffset
	}
	valid, cut := s.err == nil && int(at) == len(s.text), errors.Is(s.err, io.ErrUnexpectedEOF)
	s.text, s.err = "", nil
	s.dec.Reset(strings.NewReader(""))
	scanners.Put(s)
	switch {
	case valid:
		return nil
	case cut:
		return errs.NewRefusal(outcome.ReasonReplyMalformed,
			"the recommender's reply is not JSON: it ends early, at byte %d", at)
	default:
		return errs.NewRefusal(outcome.ReasonReplyMalformed,
			"the recommender's reply is not JSON, from byte %d: check that the URL is the service's API", at)
	}
}

// peek returns the kind of the next value.
func (s *scanner) peek() jsontext.Kind {
	if s.err != nil {
		return 0
	}
	return s.dec.PeekKind()
}

// value consumes the next value and returns its text.
func (s *scanner) value() string {
	if s.err != nil {
		return ""
	}
	var value jsontext.Value
	value, s.err = s.dec.ReadValue()
	end := s.offset()
	return s.text[end-len(value) : end]
}

func (s *scanner) offset() int { return int(s.dec.InputOffset()) }

// since returns the text of the value that was consumed after an offset.
func (s *scanner) since(offset int) string {
	return strings.TrimLeft(s.text[offset:s.offset()], ":, \t\r\n")
}

// each consumes the object or list that peek has shown, and returns its length.
// It calls member with each name ("" in a list), which must consume the value.
func (s *scanner) each(member func(name string)) (length int) {
	open, _ := s.dec.ReadToken() // It has been peeked.
	isObject := open.Kind() == '{'
	for kind := s.peek(); kind != '}' && kind != ']' && kind != 0; kind = s.peek() {
		name := ""
		if isObject {
			name = unquote(s.value())
		}
		member(name)
		length++
	}
	if s.err == nil {
		_, s.err = s.dec.ReadToken()
	}
	return length
}

// list consumes a value, and appends to items at most limit members of the
// list at path within it. A null, {} or [] on the way means "nothing here";
// anything else that does not lead to a list gives ok false.
func (s *scanner) list(path []string, limit int, items []string) (_ []string, ok bool) {
	kind := s.peek()
	if kind != '{' && kind != '[' {
		return items, s.value() == "null"
	}
	full, index, found := len(items)+limit, 0, false
	length := s.each(func(name string) {
		if kind == '[' && len(path) > 0 {
			name = strconv.Itoa(index)
			index++
		}
		switch {
		case len(path) == 0 && kind == '[':
			if item := s.value(); item != "null" && len(items) < full {
				items = append(items, item)
			}
			ok = true
		case len(path) > 0 && name == path[0] && !found:
			items, ok = s.list(path[1:], limit, items)
			found = true
		default:
			s.value()
		}
	})
	return items, ok || length == 0
}

// unquote returns the text of a JSON string, and any other value as written.
func unquote(value string) string {
	switch {
	case len(value) < 2 || value[0] != '"':
		return value
	case strings.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	default:
		return gjson.Parse(value).Str
	}
}
