package audience

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"daybreak.email/daybreak/internal/database"
)

// Below smallAudience rows a scan is cheap, and planners rightly choose it.
// From largeAudience rows in manyZones, an index on the zone repays its upkeep.
const (
	smallAudience = 20_000
	largeAudience = 1_000_000
	manyZones     = 8
)

// OptionalIndex is the one Advice that is no fault of the query.
const OptionalIndex = "Optional: each cohort reads every row of a shard to find its own. " +
	"An index on the columns behind time_zone and id, in that order, lets it read only those: CREATE INDEX users_zone_id ON users (time_zone, id)."

// causes are what keeps a database from folding a test on id into a query, likeliest first.
var causes = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile("(\\)|::\\s*\\w+|\\|\\|\\s*\\S+|\\+\\s*\\d+)\\s*(AS\\s+)?[\"`]?ID[\"`]?\\s*(,|FROM\\b)|\\bID\\s*::\\s*\\w+\\s*(,|FROM\\b)"),
		"id is cast or computed: select the primary key as it is"},
	{regexp.MustCompile(`\)\s*OVER\b`), "a window function must see every row: use a correlated subquery"},
	{regexp.MustCompile(`\bGROUP\s+BY\b|\bDISTINCT\b`), "a grouped subquery is computed for every reader before the join: use a correlated subquery"},
	{regexp.MustCompile(`\b(LIMIT|OFFSET|FETCH)\s+([02-9]|1\d|FIRST|NEXT)`), "LIMIT is applied before the test on id: remove it, and take a slice with WHERE"},
}

// advise reads the plans of a narrow shard and a small chunk. A plan that
// cannot be read gives no advice: a user may be allowed a view but not its EXPLAIN.
func (v *view) advise(ctx context.Context, w When, rows int64, counts []Count) []string {
	if rows < smallAudience {
		return nil
	}
	scanned := func(where string, own database.Params) string {
		table, _ := v.conn.Scans(ctx, v.statement(w, v.selecting("*", "WHERE "+where), own, lookupTimeout), rows)
		return table
	}
	// Two ids, since planners carry a single one to places that a list does not reach.
	id, ids := v.ref("id"), v.id.Values([]string{"10", "11", "00000000-0000-0000-0000-000000000010", "00000000-0000-0000-0000-000000000011"})
	if len(ids) < 2 {
		return nil
	}
	stage, table := "chunk", scanned(id+" IN (:_ids)", database.Params{"_ids": ids[len(ids)-2:]})
	byShard := scanned(id+" >= :_from AND "+id+" < :_to", database.Params{"_from": ids[len(ids)-2], "_to": ids[len(ids)-1]})
	switch {
	case table != "" && byShard != "":
		stage = "shard and each chunk"
	case byShard != "":
		stage, table = "shard", byShard
	}
	if table != "" {
		return []string{fmt.Sprintf("Each %s scans the table %q, instead of reading its own ids. Likely cause in %s: %s.", stage, table, queryField, v.likelyCause())}
	}

	zones := slices.CompactFunc(slices.Clone(counts), func(a, b Count) bool { return a.Zone == b.Zone })
	if rows >= largeAudience && len(zones) >= manyZones && scanned(v.indexedZone()+" IN (:_zones)", database.Params{"_zones": database.List{"No/Where"}}) != "" {
		return []string{OptionalIndex}
	}
	return nil
}

func (v *view) likelyCause() string {
	for _, cause := range causes {
		if cause.pattern.MatchString(v.query.Outline()) {
			return cause.advice
		}
	}
	return "id, or a column that joins to it, has no index: create one"
}
