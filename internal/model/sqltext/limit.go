package sqltext

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	limitTokens = regexp.MustCompile(
		`[()]|:\w+|\b(?:LIMIT\s+(?:\d+\s*,\s*)?|FETCH\s+(?:FIRST|NEXT)\s+)(\d+)`)
	limits     = regexp.MustCompile(`\b(LIMIT|FETCH)\b`)
	conditions = regexp.MustCompile(`\b(WHERE|HAVING|JOIN)\b`)
)

// LimitOver returns the lowest row limit that applies to all the values of a
// list parameter together: one in the query that uses it, or in a query around that.
func (s *Statement) LimitOver(name string) (rows int, found bool) {
	uses := []bool{false} // For each open parenthesis.
	for _, token := range limitTokens.FindAllStringSubmatch(s.outline, -1) {
		top := len(uses) - 1
		switch {
		case token[0] == "(":
			uses = append(uses, false)
		case token[0] == ")" && top > 0:
			uses[top-1] = uses[top-1] || uses[top]
			uses = uses[:top]
		case strings.EqualFold(token[0], ":"+name):
			uses[top] = true
		case uses[top]:
			if n, err := strconv.Atoi(token[1]); err == nil && (!found || n < rows) {
				rows, found = n, true
			}
		}
	}
	return rows, found
}

// Filters reports whether the statement could return nothing from tables that have rows.
func (s *Statement) Filters() bool { return conditions.MatchString(s.outline) }

// Limits reports whether the statement has a row limit anywhere.
func (s *Statement) Limits() bool { return limits.MatchString(s.outline) }
