package database

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"daybreak.email/daybreak/internal/model/timestamp"
)

// Kind is a family of column types.
type Kind int

// The kinds. Decimal, UUID, JSON and Other values arrive as strings.
const (
	Other Kind = iota
	Bool
	Integer
	Float
	Decimal
	Text
	UUID
	Binary
	Time
	JSON
	// Dynamic columns may hold anything: SQLite's, and MySQL's bare NULL.
	Dynamic
)

// Column describes one column of a result.
type Column struct {
	Name string
	// Type is the database's own name for it, in lower case.
	Type string
	Kind Kind
}

// Plain returns a value of the column with bytes turned into text.
func (c Column) Plain(value any) any {
	b, ok := value.([]byte)
	if !ok {
		return value
	}
	// Some MySQL schemas keep their text in VARBINARY and BLOB columns.
	if c.Kind == Binary && c.Type != "binary" && c.Type != "bytea" && utf8.Valid(b) {
		return string(b)
	}
	return Key(b)
}

// Content returns a value of the column as templates get it, in a reader's row and in an item alike.
// It is Plain, except that a decimal is a json.Number, JSON is a json.RawMessage, and a date is text such as
// 2027-01-12, which no time zone can move.
func (c Column) Content(value any) any {
	value = c.Plain(value)
	switch v := value.(type) {
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil
		}
	case time.Time:
		// SQLite lets a DATE column hold a time of day.
		if c.Type == "date" && v.Equal(v.Truncate(24*time.Hour)) {
			return v.Format(time.DateOnly)
		}
	case string:
		// The names are for SQLite, where a declared type promises nothing.
		isJSON, isNumber := c.Type == "json" || c.Type == "jsonb", c.Kind == Decimal || c.Kind == Integer
		switch {
		case !isJSON && !isNumber || !json.Valid([]byte(v)): // NUMERIC may be NaN.
		case isJSON:
			return json.RawMessage(v)
		default:
			if n, err := strconv.ParseInt(v, 10, 64); err == nil {
				return n
			}
			return json.Number(v)
		}
	}
	return value
}

// decodeTime reads a server's text for a time, into UTC. What a time.Time cannot hold, such as "infinity" or
// MySQL's 2027-06-00, stays text.
func decodeTime(text string) any {
	if t, precision, ok := timestamp.Parse(text); ok && precision <= timestamp.Day {
		return t.UTC()
	}
	return text
}

// Key returns the canonical text of an id. Sixteen bytes read as a UUID, and other bytes as hex.
func Key(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case bool:
		return strconv.FormatBool(v)
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case []byte:
		h := hex.EncodeToString(v)
		if len(v) == 16 {
			return h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]
		}
		return h
	}
	return ""
}

// Match returns one spelling for the keys that the column takes as equal: the decimal 7.0 is 7.
func (c Column) Match(key string) string {
	if c.Kind != Decimal || !strings.Contains(key, ".") {
		return key
	}
	return strings.TrimSuffix(strings.TrimRight(key, "0"), ".")
}

// Value undoes Key: it returns the parameter that compares with the column
// through its index. It is false for text that the column cannot hold, which
// PostgreSQL would fail on and MySQL would read as zero.
func (c Column) Value(key string) (any, bool) {
	switch c.Kind {
	case Integer:
		bits := 64
		switch c.Type {
		case "int2":
			bits = 16
		case "int4":
			bits = 32
		case "unsigned bigint":
			n, err := strconv.ParseUint(key, 10, 64)
			return n, err == nil
		}
		n, err := strconv.ParseInt(key, 10, bits)
		return n, err == nil
	case UUID, Binary:
		b, err := hex.DecodeString(strings.ReplaceAll(key, "-", ""))
		if c.Kind == UUID {
			return Key(b), err == nil && len(b) == 16
		}
		return b, err == nil
	default:
		return key, utf8.ValidString(key) && !strings.Contains(key, "\x00")
	}
}

// Values is Value for many keys. It leaves out those that the column cannot hold.
func (c Column) Values(keys []string) List {
	list := make(List, 0, len(keys))
	for _, key := range keys {
		if value, ok := c.Value(key); ok {
			list = append(list, value)
		}
	}
	return list
}
