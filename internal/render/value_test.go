package render_test

import (
	"html"
	"testing"
	"time"
)

const item = `{"id":12345678901234567,"minutes":1000000,"short":4,"zero":0.0,"price":1.50,` +
	`"huge":123456789012345678901234567890,
	"nothing":null,"title":"Größe über alles","tags":["a",null,"b"],"author":{"name":"Bo","site":null},"none":{},
	"at":"2027-01-11T22:30:00+01:00","url":"https://example.com/","twice":1,"twice":2}`

// Each action must print the same in HTML, in the text part and in the subject.
func TestValues(t *testing.T) {
	for _, tc := range [][2]string{
		{
			`{{ $.User.null }}{{ .absent }}{{ .nothing }}{{ .nothing.a.b }}{{ .author.site }}{{ index .tags 1 }}{{ ` +
				`index .tags 9 }}{{ $.Data.x.y }}`, "",
		},
		{
			`{{ .absent | upper }}{{ trunc 3 .nothing }}{{ $.User.null | title | trim }}{{ print .absent }}{{ ` +
				`printf "%s%d%v%.1f" .a .b .c .d }}`, "",
		},
		{
			`{{ join "," .absent }}{{ first .absent }}{{ range .absent }}x{{ end }}{{ range chunk 2 .absent }}x{{ ` +
				`end }}{{ slice .absent 1 }}`, "",
		},
		{
			`{{ date "2006" .absent }}{{ $.User.null.Format "2006" }}{{ .absent | urlquery }}{{ js .absent }}{{ ` +
				`toString .nothing }}`, "",
		},
		{
			`{{ .id }} {{ .minutes }} {{ .price }} {{ .huge }} {{ $.User.float }}`,
			"12345678901234567 1000000 1.50 123456789012345678901234567890 21000000",
		},
		{
			`{{ gt .minutes 5 }} {{ gt .short 4.5 }} {{ lt .price 2 }} {{ gt .absent 5 }} {{ gt $.User.numeric 9 }}`,
			"true false true false true",
		},
		{
			`{{ eq .id 12345678901234568 }} {{ eq .short 3 4 }} {{ eq .absent "" }} {{ eq .title 4 }} {{ eq ` +
				`$.User.id "7" }} {{ eq .zero "" }}`, "false true true false true false",
		},
		{
			`{{ eq $.User.flag true }} {{ ne .absent true }} {{ has "b" .tags }} {{ has 4 (list 3 .short) }} {{ has ` +
				`1 .absent }}`, "true true true true false",
		},
		{
			`{{ add .id 1 }} {{ add 1 .price }} {{ mul .short 1.25 }} {{ div 7 2 }} {{ divf 7 2 }} {{ mod 7 2 }} {{ ` +
				`add 0.1 0.2 }}`, "12345678901234568 2.5 5 3 3.5 1 0.3",
		},
		{
			`{{ sub .absent 1 }} {{ min .short 2 }} {{ max .price 1 }} {{ round 2.345 1 }} {{ ceil .price }} {{ ` +
				`floor .price }} {{ add1 .short }} {{ toInt .price }}`, "-1 2 1.5 2.3 2 1 5 1",
		},
		{
			`{{ printf "%.1f %d %v %s %05d %q" .short .price .huge .id 42 "a" }}`,
			`4.0 1 123456789012345678901234567890 12345678901234567 00042 "a"`,
		},
		{`{{ if .zero }}a{{ end }}{{ if .none }}b{{ end }}{{ if .author }}c{{ end }}{{ .twice }}`, "c2"},
		{
			`{{ trunc 4 .title }}|{{ trunc -3 .title }}|{{ ellipsis 7 .title }}|{{ slice .title 2 4 }}|{{ upper ` +
				`.author.name }}`, "Größ|les|Größe…|öß|BO",
		},
		{
			`{{ .absent | default "x" }}{{ .price | default 9 }}{{ coalesce .absent "y" }}{{ ternary "a" "b" ` +
				`.absent }}{{ .short | plural "" "s" }}`, "x1.50ybs",
		},
		{
			`{{ .tags | compact | reverse | join "-" }} {{ len (slice $.Items 0 5) }} {{ range chunk 2 .tags }}{{ ` +
				`len . }}{{ end }} {{ last (splitList "," "a,b") }}`, "b-a 1 21 b",
		},
		{
			`{{ len (append 1 .absent) }}{{ len (rest .tags) }}{{ len (list .absent) }}{{ (dict "a" .author).a.name ` +
				`}}{{ (fromJSON "{\"a\":5}").a }}`, "121Bo5",
		},
		{
			`{{ json .title }} {{ json .absent }} {{ json .price }} {{ .tags }} {{ json (dict "a" .author) }}`,
			`"Größe über alles" null 1.50 ["a",null,"b"] {"a":{"name":"Bo","site":null}}`,
		},
		{
			`{{ $.Date }} {{ $.Date.Format "Jan 2 15:04" }} {{ $.Date.Weekday }} {{ $.Date.AddDate 0 0 -1 }} {{ ` +
				`json $.Date }}`, `2027-01-12 Jan 12 08:00 Tuesday 2027-01-11 "2027-01-12"`,
		},
		{
			`{{ eq $.Date.Weekday "Tuesday" }} {{ eq $.Date.Weekday 2 }} {{ lt $.User.joined $.Date }} {{ ` +
				`$.User.joined.Before $.Date }}`, "true true true true",
		},
		{
			`{{ date "Jan 2 15:04" .at }} {{ .at.Year }} {{ date "2006" 1800000000 }} {{ $.User.joined | date ` +
				`"2006" }}`, "Jan 12 10:30 2027 2027 2020",
		},
		{`{{ $.User.broken }} {{ replace "ö" "oe" .title }}`, "a\ufffdb\ufffd Groeße über alles"},
	} {
		source := "[{{ range .Items }}{{ $id := .id }}" + tc[0] + "{{ end }}]"
		cfg := config(files{"body.html": source, "body.txt": source})
		cfg.Spec.Message.Subject = source
		in := input(item)
		in.User["float"], in.User["numeric"], in.User["flag"], in.User["broken"] = 2.1e7, "10.50", int64(1),
			"a\xffb\x00"
		in.User["joined"] = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
		msg, want := mustRender(t, compile(t, cfg), in), "["+tc[1]+"]"
		wantEqual(t, "HTML of "+tc[0], html.UnescapeString(msg.HTML.String()), want)
		wantEqual(t, "text of "+tc[0], msg.Text.String(), want)
		wantEqual(t, "subject of "+tc[0], msg.Subject, want)
	}
}

func TestMisusedValueFailsTheReaderWithoutShowingIt(t *testing.T) {
	for action, want := range map[string]string{
		`.User.name.first`:        "cannot read .first of text",
		`gt .User.name 5`:         "cannot compare text with a number",
		`add .User.name 1`:        "a number is needed here, and the value is text",
		`div 1 .User.null`:        "a division by zero, or a result too large",
		`first .User.name`:        "a list is needed here, and the value is text",
		`fromJSON .User.name`:     "fromJSON was given text that is not JSON",
		`date "2006" .User.name`:  "a time such as 2027-01-12T08:00:00Z is needed here, and the value is text",
		`plural "a" "b" "c" 1`:    "plural has 3 forms here, and the language en takes at most 2",
		`number 1234.5 2`:         "number takes 0 to 15 decimals, and then the value: number 2 .price",
		`range .User.name}}{{end`: "cannot range over text",
	} {
		_, err := compile(t, config(files{"body.html": "\n{{" + action + "}}"})).Render(input(item))
		wantRefusal(t, err, "templateError")
		wantEqual(t, action, err.Error(), "body.html:2: "+want)
	}
}
