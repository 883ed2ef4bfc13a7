package audience

import (
	"context"
	"fmt"
	"strconv"

	"daybreak.email/daybreak/internal/source/database"
)

// SharedAddresses counts the addresses that several eligible readers have, whatever
// their case or spaces, and returns two ids that share one. It is one pass, and one row comes back.
func (db *DB) SharedAddresses(ctx context.Context, w When) (addresses int64, example []string, err error) {
	v, err := db.view(ctx, w)
	if err != nil {
		return 0, nil, err
	}
	err = v.aroundBroken(ctx, w, everyRow, func(v *view) (err error) {
		addresses, example, err = v.sharedAddresses(ctx, w)
		return err
	})
	return addresses, example, err
}

func (v *view) sharedAddresses(ctx context.Context, w When) (addresses int64, example []string, err error) {
	address, id := "lower(trim("+v.text("email")+"))", v.text("id")
	if v.conn.Dialect == database.MySQL { // Its usual collations ignore accents too.
		address = "CAST(" + address + " AS BINARY)"
	}
	if v.conn.Dialect != database.Postgres { // PostgreSQL has no min of a UUID or of bytes.
		id = v.ref("id")
	}
	rest := fmt.Sprintf("WHERE %s AND trim(%s) <> '' GROUP BY %s HAVING min(%s) <> max(%[4]s) ORDER BY 2 LIMIT 1",
		eligible(v.filters()), v.text("email"), address, id)
	statement := v.selecting(fmt.Sprintf("count(*) OVER (), min(%s), max(%[1]s)", id), rest)
	err = v.run(ctx, w, statement, nil, censusTimeout, func(_ []database.Column, row []any) (err error) {
		example = []string{database.Key(row[1]), database.Key(row[2])}
		addresses, err = strconv.ParseInt(database.Key(row[0]), 10, 64)
		return err
	})
	return addresses, example, err
}
