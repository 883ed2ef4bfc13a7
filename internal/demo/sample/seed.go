package sample

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	_ "modernc.org/sqlite" // The driver for sqlite: URLs.
)

// Column types as PostgreSQL names them; the other databases get their own.
const (
	integerType = "bigint"
	uuidType    = "uuid"
	instantType = "timestamptz"
)

type column struct{ name, sqlType string }

type table struct {
	name, key string
	columns   []column
	rows      iter.Seq[[]any]
}

func (t table) definition() string {
	columns := make([]string, len(t.columns))
	for i, c := range t.columns {
		columns[i] = c.name + " " + c.sqlType
	}
	return strings.Join(columns, ", ")
}

func seed(ctx context.Context, databaseURL string, t table) (err error) {
	switch scheme, rest, _ := strings.Cut(databaseURL, ":"); scheme {
	case "postgres", "postgresql":
		err = seedPostgres(ctx, databaseURL, t)
	case "mysql":
		err = seedMySQL(ctx, databaseURL, t)
	case "sqlite":
		err = seedSQLite(ctx, strings.TrimPrefix(rest, "//"), t)
	default:
		err = errors.New("the URL must start with postgres://, mysql:// or sqlite: followed by a path")
	}
	if err != nil {
		return fmt.Errorf("seeding the sample table %s: %w", t.name, err)
	}
	return nil
}

// seedPostgres builds the index after the rows are in, which is several times faster.
func seedPostgres(ctx context.Context, databaseURL string, t table) error {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
	}
	next, stop := iter.Pull(t.rows)
	defer stop()
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "CREATE TABLE "+t.name+" ("+t.definition()+")"); err != nil {
			return err
		}
		rows := pgx.CopyFromFunc(func() ([]any, error) {
			row, _ := next() // A nil row ends the copy.
			for i, value := range row {
				// The driver takes a string only after it has tried, and failed, in other ways.
				if t.columns[i].sqlType == uuidType {
					var id pgtype.UUID
					if err := id.Scan(value); err != nil {
						return nil, err
					}
					row[i] = id
				}
			}
			return row, nil
		})
		if _, err := tx.CopyFrom(ctx, pgx.Identifier{t.name}, names, rows); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, "ALTER TABLE "+t.name+" ADD PRIMARY KEY ("+t.key+")")
		return err
	})
	if err != nil {
		return err
	}
	// Otherwise autovacuum does this in the middle of a benchmark.
	_, err = conn.Exec(ctx, "VACUUM ANALYZE "+t.name)
	return err
}

func seedMySQL(ctx context.Context, databaseURL string, t table) error {
	u, err := url.Parse(databaseURL)
	if err != nil {
		return errors.New("the URL is malformed") // The parser's error quotes the password.
	}
	cfg := mysql.NewConfig()
	cfg.Net, cfg.Addr, cfg.DBName = "tcp", u.Host, strings.TrimPrefix(u.Path, "/")
	cfg.User = u.User.Username()
	cfg.Passwd, _ = u.User.Password()
	types := strings.NewReplacer(uuidType, "char(36)", instantType, "datetime")
	return insert(ctx, "mysql", cfg.FormatDSN(), t, types, 1000, "ANALYZE TABLE ")
}

func seedSQLite(ctx context.Context, path string, t table) error {
	// Only a key of type integer is the row's own address.
	types := strings.NewReplacer(integerType, "integer", uuidType, "text", instantType, "datetime")
	// The driver's time to bind a statement grows with the square of its parameters.
	return insert(ctx, "sqlite", path, t, types, 16, "ANALYZE ")
}

func insert(
	ctx context.Context, driver, source string, t table, types *strings.Replacer, rowsAtOnce int, analyze string,
) error {
	db, err := sql.Open(driver, source)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx,
		"CREATE TABLE "+t.name+" ("+types.Replace(t.definition())+", PRIMARY KEY ("+t.key+"))"); err != nil {
		return err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // Does nothing after Commit.

	width := len(t.columns)
	marks := ",(?" + strings.Repeat(",?", width-1) + ")"
	statement := func(rows int) string { return "INSERT INTO " + t.name + " VALUES " + strings.Repeat(marks, rows)[1:] }
	full, err := tx.PrepareContext(ctx, statement(rowsAtOnce))
	if err != nil {
		return err
	}
	var values []any
	for row := range t.rows {
		for _, value := range row {
			if instant, ok := value.(time.Time); ok {
				value = instant.Format(time.DateTime)
			}
			values = append(values, value)
		}
		if len(values) == rowsAtOnce*width {
			if _, err := full.ExecContext(ctx, values...); err != nil {
				return err
			}
			values = values[:0]
		}
	}
	if len(values) > 0 {
		if _, err := tx.ExecContext(ctx, statement(len(values)/width), values...); err != nil {
			return err
		}
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, analyze+t.name)
	return err
}
