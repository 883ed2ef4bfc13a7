package render

import (
	"fmt"
	"regexp"
	"strings"
)

func (r *run) texts(values []any) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = r.text(v)
	}
	return texts
}

// sprint is fmt.Sprint, which puts a space between two values if neither is text.
func sprint(r *run, args []any) any {
	var out strings.Builder
	afterText := true
	for _, v := range args {
		_, isText := v.(string)
		isText = isText || v == nil
		if !isText && !afterText {
			out.WriteByte(' ')
		}
		out.WriteString(r.text(v))
		afterText = isText
	}
	return out.String()
}

func escaping(escape func(string) string) function {
	return function{max: many, call: func(r *run, args []any) any { return escape(sprint(r, args).(string)) }}
}

// fmt answers these verbs without asking the operand, so their padding could not be bounded.
var paddedTypeVerb = regexp.MustCompile(`%[-+# .*\[\]0-9]+[Tpw]`)

func sprintf(r *run, args []any) any {
	var size int
	operands := make([]any, len(args)-1)
	for i, v := range args[1:] {
		operands[i] = operand{v, r.text(v), &size}
	}
	format := r.text(args[0])
	if strings.ContainsAny(format, "Tpw") && paddedTypeVerb.MatchString(strings.ReplaceAll(format, "%%", "")) {
		r.fail("printf does not take %%T, %%p or %%w")
	}
	text := fmt.Sprintf(format, operands...)
	r.allow(size)
	return text
}

// operand suits a value to its verb, since JSON does not say whether 4 is meant for %d or %.1f.
type operand struct {
	value any
	text  string
	size  *int // of the whole result so far
}

// Format writes nothing once the result is too large; fmt would swallow an abort.
func (o operand) Format(state fmt.State, verb rune) {
	width, _ := state.Width()
	precision, _ := state.Precision()
	if *o.size += len(o.text) + width + precision; *o.size > maxText {
		return
	}
	var v any = o.text
	n, isNumber := asNumber(o.value)
	_, isText := o.value.(string)
	switch {
	case o.text == "" && verb != 'q':
		verb = 's'
	case isNumber && strings.ContainsRune("eEfFgG", verb):
		v = n.float
	case isNumber && (verb == 'd' || !isText && strings.ContainsRune("bcoxX", verb)):
		v = n.int
	case verb == 't':
		verb = 's'
	}
	format := fmt.FormatString(state, verb)
	if _, cuts := state.Precision(); cuts && strings.ContainsRune("sqv", verb) { // fmt would cut inside a character.
		v, _ = cutCharacters(o.text, precision)
		format = format[:strings.IndexByte(format, '.')] + string(verb)
	}
	fmt.Fprintf(state, format, v)
}

func replace(r *run, args []any) any {
	old, with, text := r.text(args[0]), r.text(args[1]), r.text(args[2])
	r.allow(strings.Count(text, old) * len(with))
	return strings.ReplaceAll(text, old, with)
}

func join(r *run, args []any) any {
	list, ok := args[1].([]any)
	if !ok {
		return r.text(args[1])
	}
	separator := r.text(args[0])
	r.allow(len(list) * len(separator))
	return strings.Join(r.texts(list), separator)
}
