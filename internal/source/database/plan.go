package database

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"daybreak.email/daybreak/internal/model/sqltext"
)

// Scans returns a large table that the plan for q reads from end to end, or "".
// Large is a fair part of rows. The query is not run.
func (c *Conn) Scans(ctx context.Context, q Query, rows int64) (string, error) {
	switch c.Dialect {
	case Postgres:
		return c.postgresScans(ctx, q, rows)
	case MySQL:
		return c.mysqlScans(ctx, q, rows/4)
	}
	return c.sqliteScans(ctx, q, rows/4)
}

type planNode struct {
	Table       string     `json:"Relation Name"`
	Role        string     `json:"Parent Relationship"`
	Cost        float64    `json:"Total Cost"`
	IndexCond   string     `json:"Index Cond"`
	RecheckCond string     `json:"Recheck Cond"`
	Filter      string     `json:"Filter"`
	Plans       []planNode `json:"Plans"`
}

// postgresScans goes by cost, since a node's rows are those left after its
// filter. Reading a row costs 0.01 by default, shared among parallel workers.
func (c *Conn) postgresScans(ctx context.Context, q Query, rows int64) (string, error) {
	var plans []struct{ Plan planNode }
	q.Statement = q.Statement.Inside("EXPLAIN (FORMAT JSON) ", "")
	_, err := c.Query(ctx, q, func(_ []Column, row []any) error { return json.Unmarshal([]byte(Key(row[0])), &plans) })
	if err != nil || len(plans) == 0 {
		return "", err
	}
	return plans[0].Plan.scans(float64(rows)*0.004, false), nil
}

// scans follows costly nodes only: under a cheap one, such as a LIMIT, a scan stops early.
func (n planNode) scans(costly float64, perRow bool) string {
	if n.Cost < costly {
		return ""
	}
	perRow = perRow || n.Role == "SubPlan" || n.Role == "Inner"
	indexed := n.IndexCond != "" || n.RecheckCond != ""
	// An index on something else, with the test on id left as a filter, is a scan too.
	if n.Table != "" && (!indexed || n.Filter != "" && !perRow) {
		return n.Table
	}
	for _, child := range n.Plans {
		if table := child.scans(costly, perRow); table != "" {
			return table
		}
	}
	return ""
}

func (c *Conn) mysqlScans(ctx context.Context, q Query, large int64) (table string, err error) {
	q.Statement = q.Statement.Inside("EXPLAIN FORMAT=TRADITIONAL ", "")
	_, err = c.Query(ctx, q, func(columns []Column, row []any) error {
		step := map[string]any{}
		for i, column := range columns {
			step[column.Name] = row[i]
		}
		examined, _ := step["rows"].(int64)
		// A <derived2> is only as large as the tables behind it, which have their own steps.
		if name := Key(step["table"]); table == "" && examined >= large && !strings.HasPrefix(name, "<") {
			table = name
		}
		return nil
	})
	return table, err
}

// sqliteScans reads the bytecode, since EXPLAIN QUERY PLAN gives aliases and no
// sizes. A scan is a Rewind of a cursor that OpenRead put on a table or an
// index. SQLite is compiled in, so tests would show a change to this format.
func (c *Conn) sqliteScans(ctx context.Context, q Query, large int64) (string, error) {
	rootPages := map[any]any{}
	var rewound List
	q.Statement = q.Statement.Inside("EXPLAIN ", "")
	_, err := c.Query(ctx, q, func(_ []Column, row []any) error {
		switch opcode, cursor := row[1], row[2]; {
		case opcode == "OpenRead":
			rootPages[cursor] = row[3]
		case opcode == "Rewind" && rootPages[cursor] != nil:
			rewound = append(rewound, rootPages[cursor])
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	column := func(sql string) (values []string, err error) {
		q.Statement, q.Params = sqltext.MustParse(SQLite, sql), Params{"pages": rewound}
		_, err = c.Query(ctx, q, func(_ []Column, row []any) error {
			values = append(values, Key(row[0]))
			return nil
		})
		return values, err
	}
	tables, err := column("SELECT DISTINCT tbl_name FROM sqlite_schema WHERE rootpage IN (:pages) ORDER BY 1")
	i := slices.IndexFunc(tables, func(table string) bool {
		var far []string
		far, err = column(fmt.Sprintf(`SELECT 1 FROM "%s" LIMIT 1 OFFSET %d`, strings.ReplaceAll(table, `"`, `""`),
			large))
		return far != nil
	})
	if i < 0 {
		return "", err
	}
	return tables[i], nil
}
