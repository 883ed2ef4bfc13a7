package sqltext

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Each dialect's tokens, as far as they can hide a colon or a semicolon.
// Dollar quotes and nested comments are not regular: see tokenLength.
const (
	word      = `[A-Za-z_\x{80}-\x{10FFFF}][\w$\x{80}-\x{10FFFF}]*`
	plain     = `'[^']*'|"[^"]*"`
	backquote = "`[^`]*`"
	escaped   = `'(?:[^'\\]|\\.|'')*'`
	common    = `::+|:[A-Za-z_]\w*|` + word + `|\d+|\s+|.`
)

var tokens = map[Dialect]*regexp.Regexp{
	Postgres: regexp.MustCompile(`(?s)^(?:--[^\r\n]*|/\*|[Ee]` + escaped + `|` + plain +
		`|\$(?:[A-Za-z_]\w*)?\$|\$\d+|` + common + `)`),
	MySQL: regexp.MustCompile(`(?s)^(?:(?:#|--[ \t\r])[^\n]*|--(?:\n|$)|/\*|` + escaped + `|"(?:[^"\\]|\\.)*"|` +
		backquote + `|` + common + `)`),
	SQLite: regexp.MustCompile(`(?s)^(?:--[^\n]*|/\*|` + plain + `|` + backquote + `|\[[^\]]*\]|[$@]\w+|` + common +
		`)`),
}

// MustParse is Parse for the program's own SQL. It panics on a mistake.
func MustParse(dialect Dialect, sql string) *Statement {
	s, err := scan(dialect, sql)
	if err != nil {
		panic(fmt.Sprintf("%q %v", sql, err))
	}
	return s
}

func scan(dialect Dialect, sql string) (*Statement, error) {
	s := &Statement{Dialect: dialect}
	var text, outline strings.Builder
	ended, brackets := false, 0
	for at, end := 0, 0; at < len(sql); at = end {
		fail := func(problem string) (*Statement, error) {
			return nil, fmt.Errorf("%s (line %d)", problem, 1+strings.Count(sql[:at], "\n"))
		}
		length, err := tokenLength(dialect, sql[at:])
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
			// Not the slice a[i:j].
		case len(token) > 1 && token[0] == ':' && token[1] != ':' && (brackets <= 0 || !endsValue(sql[at-1])):
			s.Text, s.Names = append(s.Text, text.String()), append(s.Names, strings.ToLower(token[1:]))
			text.Reset()
			outline.WriteString(token)
			continue
		}
		text.WriteString(token)
		if last := token[len(token)-1]; last == '\'' || token[0] == '$' || dialect == MySQL && token[0] == '"' {
			token = "''"
		}
		outline.WriteString(token)
	}
	s.Text, s.outline = append(s.Text, text.String()), strings.ToUpper(outline.String())
	return s, nil
}

// tokenLength returns the length of the token that sql starts with.
func tokenLength(dialect Dialect, sql string) (int, error) {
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

// isComment is false for optimizer hints and MySQL's executable comments, which must reach the server.
func isComment(dialect Dialect, token string) bool {
	return strings.HasPrefix(token, "--") || dialect == MySQL && token[0] == '#' ||
		strings.HasPrefix(token, "/*") && token[2] != '+' && (dialect != MySQL || token[2] != '!')
}

// isPositional knows that ? is an operator in PostgreSQL, and @ starts a variable in MySQL.
func isPositional(dialect Dialect, token string) bool {
	if token == "?" {
		return dialect != Postgres
	}
	return len(token) > 1 && (token[0] == '$' || token[0] == '@') && !strings.HasSuffix(token, "$")
}

func endsValue(c byte) bool { return c != '[' && c != ',' && c != '(' && c > ' ' }
