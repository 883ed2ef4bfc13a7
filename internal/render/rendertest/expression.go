package rendertest

import (
	"fmt"
	"strings"
)

// fields are the paths from one kind of value to another.
var fields = map[[2]kind][]string{
	{kindRoot, kindText}:  {"User.name", "User.email", "UnsubscribeURL", "Data.note"},
	{kindRoot, kindOther}: {"User.nick", "User.id", "Data.absent", "Date.Weekday.String"},
	{kindItem, kindText}:  {"title", "url", "author.name"},
	{kindItem, kindInt}:   {"minutes", "id"},
	{kindItem, kindOther}: {"summary", "score", "absent.deeper"},
}

func field(of, path string) string { return strings.TrimSuffix(of, ".") + "." + path }

// expression returns one word, or something in parentheses, of the wanted kind.
func (g *generator) expression(s scope, want kind) string {
	var choices []string
	for _, b := range s.names {
		if b.kind == want {
			choices = append(choices, b.name)
		}
		for _, path := range fields[[2]kind{b.kind, want}] {
			choices = append(choices, field(b.name, path))
		}
		switch {
		case b.kind == kindRoot && want == kindItem:
			choices = append(choices, "(index "+field(b.name, "Items")+" 0)")
		case b.kind == kindRoot && want == kindInt:
			choices = append(choices, "(len "+field(b.name, "Items")+")")
		}
	}
	return pick(g.t, choices...)
}

func (g *generator) printable(s scope) string {
	text, number := g.expression(s, kindText), g.expression(s, kindInt)
	item := g.expression(s, kindItem)
	return pick(g.t,
		`date "15:04 January" `+field(item, "starts"), `date "15:04" `+field(item, "starts")+" | upper",
		`date (date "15" `+field(item, "starts")+`) "2027-01-05T12:00:00Z"`,
		"stripHTML "+field(item, "html"), "base64url "+text,
		`hmacSHA256 "links" `+number+" | hex", `withQuery "q" `+text+` "https://example.com/?a=1#top"`,
		text, g.expression(s, kindOther), number, text, text+" | upper", "add 1 "+number, "len "+text,
		fmt.Sprintf(`printf "%%s/%%03d" %s %s`, text, number), fmt.Sprintf("print %s %s %s", text, number, number),
		fmt.Sprintf(`or %s "none"`, text), text+" | urlquery", `"<i>"`, g.condition(s),
	)
}

func (g *generator) condition(s scope) string {
	text, number := g.expression(s, kindText), g.expression(s, kindInt)
	return pick(g.t,
		g.expression(s, kindOther), text, "gt "+number+" 2", `eq (date "2" `+field(g.expression(s, kindItem),
			"starts")+`) "1"`,
		"not "+text, fmt.Sprintf(`eq %s "a" "Ann" ""`, text),
		fmt.Sprintf("and %s (le %s 3)", text, number), fmt.Sprintf("lt %s %s", text, g.expression(s, kindText)),
	)
}
