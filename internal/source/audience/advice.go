package audience

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"daybreak.email/daybreak/internal/model/headcount"
	"daybreak.email/daybreak/internal/source/database"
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
	"An index on the columns behind time_zone and id, in that order, lets it read only those: CREATE INDEX " +
	"users_zone_id ON users (time_zone, id)."

// causes are what keeps a database from folding a test on id into a query, likeliest first.
var causes = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(
		"(\\)|::\\s*\\w+|\\|\\|\\s*\\S+|\\+\\s*\\d+)\\s*(AS\\s+)?[\"`]?ID[\"`]?\\s*(,|FROM\\b)" +
			"|\\bID\\s*::\\s*\\w+\\s*(,|FROM\\b)"),
		"id is cast or computed: select the primary key as it is"},
	{regexp.MustCompile(`\)\s*OVER\b`), "a window function must see every row: use a correlated subquery"},
	{
		regexp.MustCompile(`\bGROUP\s+BY\b|\bSELECT\s+DISTINCT\b`),
		"a grouped subquery is computed for every reader before the join: use a correlated subquery",
	},
	{
		regexp.MustCompile(`\b(LIMIT|OFFSET|FETCH)\s+([02-9]|1\d|FIRST|NEXT)`),
		"LIMIT is applied before the test on id: remove it, and take a slice with WHERE",
	},
}

func (v *view) advise(ctx context.Context, w When, rows int64, counts []headcount.Count) []string {
	if rows < smallAudience {
		return nil
	}
	advice := v.adviseQuery(ctx, w, rows)
	if advice == nil && rows >= largeAudience {
		return v.adviseIndex(ctx, w, rows, counts)
	}
	return advice
}

// adviseQuery reads the plans of a narrow shard and a small chunk.
func (v *view) adviseQuery(ctx context.Context, w When, rows int64) []string {
	// Two ids, since planners carry a single one to places that a list does not
	// reach. These are valid as integers, UUIDs, bytes and text.
	id, ids := v.ref("id"),
		v.id.Values([]string{"00000000000000000000000000000010", "00000000000000000000000000000011"})
	stage, table := "chunk", v.scanned(ctx, w, rows, id+" IN (:_ids)", database.Params{"_ids": ids})
	byShard := v.scanned(ctx, w, rows, id+" >= :_from AND "+id+" < :_to",
		database.Params{"_from": ids[0], "_to": ids[1]})
	switch {
	case table != "" && byShard != "":
		stage = "shard and each chunk"
	case byShard != "":
		stage, table = "shard", byShard
	case table == "":
		return nil
	}
	return []string{
		fmt.Sprintf("Each %s scans the table %q, instead of reading its own ids. Likely cause in %s: %s.", stage, table,
			queryField, v.likelyCause()),
	}
}

func (v *view) adviseIndex(ctx context.Context, w When, rows int64, counts []headcount.Count) []string {
	zones := slices.CompactFunc(slices.Clone(counts), func(a, b headcount.Count) bool { return a.Zone == b.Zone })
	if len(zones) < manyZones || v.scanned(ctx, w, rows, v.indexedZone()+" IN (:_zones)",
		database.Params{"_zones": database.List{"No/Where"}}) == "" {
		return nil
	}
	return []string{OptionalIndex}
}

// scanned returns the large table that a test on the query makes the database
// scan, or "". Advice is no reason to fail a census: a user may be allowed a
// view, but not its EXPLAIN.
func (v *view) scanned(ctx context.Context, w When, rows int64, where string, own database.Params) string {
	table, _ := v.conn.Scans(ctx, v.statement(w, v.selecting("*", "WHERE "+where), own, LookupTimeout), rows)
	return table
}

func (v *view) likelyCause() string {
	for _, cause := range causes {
		if cause.pattern.MatchString(v.query.Outline()) {
			return cause.advice
		}
	}
	return "id, or a column that joins to it, has no index: create one"
}
