package main

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"daybreak.email/daybreak/internal/call"
)

// usage is what a PostgreSQL server's clients have cost it.
type usage struct {
	cpu  time.Duration
	rows int64
}

// usageOf waits for the campaign's connections to end, since only then are
// their statistics flushed and their CPU counted to the server's first process.
func usageOf(ctx context.Context, db *sql.DB) (u usage, err error) {
	const query = `SELECT pg_backend_pid(),
		(SELECT count(*) FROM pg_stat_activity WHERE application_name = 'daybreak'),
		(SELECT seq_tup_read FROM pg_stat_user_tables WHERE relname = 'users') +
		(SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relname = 'users')::bigint`
	var backend int
	for open := 1; open > 0 && err == nil; {
		if err = call.Sleep(ctx, 200*time.Millisecond); err == nil {
			err = db.QueryRowContext(ctx, query).Scan(&backend, &open, &u.rows)
		}
	}
	u.cpu = readStat(readStat(backend).parent).ended
	return u, err
}

func (u usage) since(before usage) string {
	return fmt.Sprintf("%.1f s of CPU, %s rows and index entries read", (u.cpu - before.cpu).Seconds(),
		count(u.rows-before.rows))
}
