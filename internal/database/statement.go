package database

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"daybreak.email/daybreak/internal/trouble"
)

const byteOrderMark = "\uFEFF"

// Statement is one SQL statement, cut at its :named parameters.
type Statement struct {
	dialect Dialect
	// text[i] comes before names[i], and one more piece follows the last.
	text, names []string
	// outline is the statement in upper case, with its strings emptied.
	outline string
}

// Each dialect's tokens, as far as they can hide a colon or a semicolon.
// Dollar quotes and nested comments are not regular: see tokenEnd.
const (
	word      = `[A-Za-z_\x{80}-\x{10FFFF}][\w$\x{80}-\x{10FFFF}]*`
	plain     = `'[^']*'|"[^"]*"`
	backquote = "`[^`]*`"
	escaped   = `'(?:[^'\\]|\\.|'')*'`
	common    = `::+|:[A-Za-z_]\w*|` + word + `|\d+|\s+|.`
)

var (
	tokens = map[Dialect]*regexp.Regexp{
		Postgres: regexp.MustCompile(`(?s)^(?:--[^\r\n]*|/\*|[Ee]` + escaped + `|` + plain + `|\$(?:[A-Za-z_]\w*)?\$|\$\d+|` + common + `)`),
		MySQL:    regexp.MustCompile(`(?s)^(?:(?:#|--[ \t\r])[^\n]*|--(?:\n|$)|/\*|` + escaped + `|"(?:[^"\\]|\\.)*"|` + backquote + `|` + common + `)`),
		SQLite:   regexp.MustCompile(`(?s)^(?:--[^\n]*|/\*|` + plain + `|` + backquote + `|\[[^\]]*\]|[$@]\w+|` + common + `)`),
	}
	reads = regexp.MustCompile(`^[\s(]*(SELECT|WITH|VALUES|TABLE)\b`)
	into  = regexp.MustCompile(`[^.\w:]INTO\b`)
)

// Parse reads one statement as a person typed it. Comments and a trailing
// semicolon are dropped. Its errors are Faults that name the field.
func Parse(dialect Dialect, field, sql string) (*Statement, error) {
	s, err := scan(dialect, strings.ReplaceAll(strings.TrimPrefix(sql, byteOrderMark), "\r\n", "\n"))
	if err != nil {
		return nil, trouble.Stall(QueryInvalid, "%s %v", field, err)
	}
	return s, nil
}

// ParseQuery is Parse for a statement that may only read. The database refuses
// writes too, but not SET, ATTACH or INTO OUTFILE, which change no table.
func ParseQuery(dialect Dialect, field, sql string) (*Statement, error) {
	s, err := Parse(dialect, field, sql)
	if err == nil && (!reads.MatchString(s.outline) || into.MatchString(s.outline)) {
		return nil, trouble.Stall(QueryInvalid, "%s may only read: write one SELECT, with or without WITH, and with no INTO", field)
	}
	return s, err
}

// Mentions reports whether sql has one of the parameters, in the first dialect
// that can read it. It is for use before the database is known.
func Mentions(sql string, names ...string) bool {
	for _, dialect := range []Dialect{Postgres, MySQL, SQLite} {
		if s, err := Parse(dialect, "", sql); err == nil {
			return s.Uses(names...)
		}
	}
	return false
}

// Uses reports whether the statement has one of the parameters.
func (s *Statement) Uses(names ...string) bool {
	return slices.ContainsFunc(s.names, func(name string) bool { return slices.Contains(names, name) })
}

// Outline returns the statement in upper case, without comments or the contents of strings.
func (s *Statement) Outline() string { return s.outline }

// Inside returns the statement with the caller's own SQL around it. That SQL
// may have parameters, and must be well formed.
func (s *Statement) Inside(before, after string) *Statement {
	whole := &Statement{dialect: s.dialect, text: []string{""}}
	for _, part := range []*Statement{mustScan(s.dialect, before), s, mustScan(s.dialect, after)} {
		whole.text[len(whole.text)-1] += part.text[0]
		whole.text = append(whole.text, part.text[1:]...)
		whole.names = append(whole.names, part.names...)
	}
	return whole
}

func mustScan(dialect Dialect, sql string) *Statement {
	s, err := scan(dialect, sql)
	if err != nil {
		panic(fmt.Sprintf("%q %v", sql, err))
	}
	return s
}

func scan(dialect Dialect, sql string) (*Statement, error) {
	s := &Statement{dialect: dialect}
	var text, outline strings.Builder
	ended, brackets := false, 0
	for at, end := 0, 0; at < len(sql); at = end {
		fail := func(problem string) (*Statement, error) {
			return nil, fmt.Errorf("%s (line %d)", problem, 1+strings.Count(sql[:at], "\n"))
		}
		length, err := tokenEnd(dialect, sql[at:])
		if err != nil {
			return fail(err.Error())
		}
		end = at + length
		token := sql[at:end]
		switch {
		case isComment(dialect, token):
			token = " " + strings.Repeat("\n", strings.Count(token, "\n")) // Servers count lines in their errors.
		case strings.TrimSpace(token) == "":
		case token == ";":
			ended = true
			continue
		case ended:
			return fail("holds more than one statement: keep one")
		case isPositional(dialect, token):
			return fail("has the parameter " + token + ": use named ones, written with a colon")
		case token == "[":
			brackets++
		case token == "]":
			brackets--
		case len(token) > 1 && token[0] == ':' && token[1] != ':' && !(brackets > 0 && endsValue(sql[at-1])): // Not a[i:j].
			s.text, s.names = append(s.text, text.String()), append(s.names, strings.ToLower(token[1:]))
			text.Reset()
			outline.WriteString(token)
			continue
		}
		text.WriteString(token)
		if last := token[len(token)-1]; last == '\'' || token[0] == '$' {
			token = "''"
		}
		outline.WriteString(token)
	}
	s.text, s.outline = append(s.text, text.String()), strings.ToUpper(outline.String())
	return s, nil
}

// tokenEnd returns the length of the token that sql starts with.
func tokenEnd(dialect Dialect, sql string) (int, error) {
	token := tokens[dialect].FindString(sql)
	switch {
	case token == "/*":
		for at, depth := 2, 1; at+1 < len(sql); at++ {
			if pair := sql[at : at+2]; pair == "/*" && dialect == Postgres {
				at, depth = at+1, depth+1
			} else if pair == "*/" {
				if at, depth = at+1, depth-1; depth == 0 {
					return at + 1, nil
				}
			}
		}
		return 0, errors.New("has a comment that never ends: close it with */")
	case dialect == Postgres && len(token) > 1 && token[0] == '$' && strings.HasSuffix(token, "$"):
		if length := strings.Index(sql[len(token):], token); length >= 0 {
			return length + 2*len(token), nil
		}
		fallthrough
	case token == `'` || token == `"` || token == "`" && dialect != Postgres:
		return 0, errors.New("has a quote that never ends: close it with " + token)
	}
	return len(token), nil
}

// isComment is false for optimizer hints, which must reach the server.
func isComment(dialect Dialect, token string) bool {
	return strings.HasPrefix(token, "--") || dialect == MySQL && token[0] == '#' ||
		strings.HasPrefix(token, "/*") && token[2] != '+'
}

// isPositional knows that ? is an operator in PostgreSQL, and @ starts a variable in MySQL.
func isPositional(dialect Dialect, token string) bool {
	if token == "?" {
		return dialect != Postgres
	}
	return len(token) > 1 && (token[0] == '$' || token[0] == '@') && !strings.HasSuffix(token, "$")
}

func endsValue(c byte) bool { return c != '[' && c != ',' && c != '(' && c > ' ' }
