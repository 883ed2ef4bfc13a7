package sqltext

import "testing"

func TestOnlyALimitAroundTheListCounts(t *testing.T) {
	for sql, want := range map[string]int{
		"SELECT * FROM r WHERE id IN (:ids) ORDER BY score LIMIT 10":                     10,
		"SELECT * FROM (SELECT * FROM r WHERE id IN (:ids) limit 5, 7) x LIMIT 900":      7,
		"WITH x AS (SELECT * FROM r WHERE id IN (:ids)) TABLE x FETCH FIRST 3 ROWS ONLY": 3,
		"SELECT * FROM u, LATERAL (SELECT * FROM r LIMIT 10) x WHERE u.id IN (:ids)":     0,
		"SELECT 'LIMIT 1' FROM r WHERE id IN (:ids) AND p IN (SELECT 1 LIMIT 2)":         0,
	} {
		if got, found := Guess(sql).LimitOver("ids"); got != want || found != (want > 0) {
			t.Errorf("%q gives %d, %t", sql, got, found)
		}
	}
}
