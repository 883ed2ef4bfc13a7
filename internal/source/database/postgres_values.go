package database

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// firstUserOID starts the types of extensions and users, such as citext and enums.
const firstUserOID = 16384

var postgresTypes = map[uint32]Column{
	pgtype.BoolOID:        {Type: "boolean", Kind: Bool},
	pgtype.Int2OID:        {Type: "int2", Kind: Integer},
	pgtype.Int4OID:        {Type: "int4", Kind: Integer},
	pgtype.Int8OID:        {Type: "int8", Kind: Integer},
	pgtype.Float4OID:      {Type: "real", Kind: Float},
	pgtype.Float8OID:      {Type: "double precision", Kind: Float},
	pgtype.NumericOID:     {Type: "numeric", Kind: Decimal},
	pgtype.TextOID:        {Type: "text", Kind: Text},
	pgtype.VarcharOID:     {Type: "varchar", Kind: Text},
	pgtype.BPCharOID:      {Type: "char", Kind: Text},
	pgtype.NameOID:        {Type: "name", Kind: Text},
	pgtype.UUIDOID:        {Type: "uuid", Kind: UUID},
	pgtype.ByteaOID:       {Type: "bytea", Kind: Binary},
	pgtype.DateOID:        {Type: "date", Kind: Time},
	pgtype.TimestampOID:   {Type: "timestamp", Kind: Time},
	pgtype.TimestamptzOID: {Type: "timestamptz", Kind: Time},
	pgtype.JSONOID:        {Type: "json", Kind: JSON},
	pgtype.JSONBOID:       {Type: "jsonb", Kind: JSON},
	pgtype.BitOID:         {Type: "bit"},
	pgtype.TimeOID:        {Type: "time"},
	pgtype.IntervalOID:    {Type: "interval"},
}

func postgresColumns(fields []pgconn.FieldDescription) []Column {
	columns := make([]Column, len(fields))
	for i, field := range fields {
		column, known := postgresTypes[field.DataTypeOID]
		if !known {
			column.Type = fmt.Sprint("oid ", field.DataTypeOID)
		}
		if field.DataTypeOID >= firstUserOID {
			column.Kind = Text
		}
		column.Name = field.Name
		columns[i] = column
	}
	return columns
}

// decodePostgres reads the text format. What Go's types cannot hold, such as
// the time "infinity", stays text.
func decodePostgres(kind Kind, text []byte) any {
	if text == nil {
		return nil
	}
	switch kind {
	case Bool:
		return text[0] == 't'
	case Integer:
		if n, err := strconv.ParseInt(string(text), 10, 64); err == nil {
			return n
		}
	case Float:
		if f, err := strconv.ParseFloat(string(text), 64); err == nil {
			return f
		}
	case Binary:
		if b, err := hex.AppendDecode([]byte{}, text[min(2, len(text)):]); err == nil {
			return b
		}
	case Time:
		return decodeTime(string(text))
	}
	return string(text)
}

// encodePostgres gives dates and times their types, since the server cannot
// infer those in arithmetic. It leaves the rest for the server to infer, so
// that one string binds to an integer, a UUID or text.
func encodePostgres(args []any) (values [][]byte, types []uint32) {
	values, types = make([][]byte, len(args)), make([]uint32, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case nil:
			continue
		case Date:
			types[i] = pgtype.DateOID
		case time.Time:
			types[i] = pgtype.TimestamptzOID
		}
		values[i] = appendPostgres([]byte{}, arg)
	}
	return values, types
}

func appendPostgres(out []byte, value any) []byte {
	switch v := value.(type) {
	case string:
		return append(out, v...)
	case int64:
		return strconv.AppendInt(out, v, 10)
	case []byte:
		return hex.AppendEncode(append(out, `\x`...), v)
	case time.Time:
		return v.UTC().AppendFormat(out, time.RFC3339Nano)
	case List:
		out = append(out, '{')
		var item []byte
		for i := range v {
			if i > 0 {
				out = append(out, ',')
			}
			out = append(out, '"')
			item = appendPostgres(item[:0], v[i])
			for _, c := range item {
				if c == '"' || c == '\\' {
					out = append(out, '\\')
				}
				out = append(out, c)
			}
			out = append(out, '"')
		}
		return append(out, '}')
	}
	return fmt.Append(out, value)
}
