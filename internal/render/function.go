package render

import (
	"maps"
	"math"
	"strings"
	"text/template"
	"text/template/parse"
)

// function is something that a template can call. Every one must be pure, since
// results are shared between readers, and must spend before it allocates much
// more than the size of its arguments.
type function struct {
	min, max int // arguments
	call     func(r *run, args []any) any
	// shallow ones only pick among their arguments, so lists need not be weighed.
	shallow bool
}

const many = math.MaxInt

var functions = withSprout(merge(contentFunctions, linkFunctions, map[string]function{
	"and": {min: 1, max: many}, // These two stop early; see compiler.call.
	"or":  {min: 1, max: many},
	"not": {1, 1, func(r *run, a []any) any { return !r.truth(a[0]) }, true},

	"eq": {min: 2, max: many, call: equal},
	"ne": {min: 2, max: 2, call: func(r *run, a []any) any { return !equal(r, a).(bool) }},
	"lt": ordering(func(order int) bool { return order < 0 }),
	"le": ordering(func(order int) bool { return order <= 0 }),
	"gt": ordering(func(order int) bool { return order > 0 }),
	"ge": ordering(func(order int) bool { return order >= 0 }),

	"add":  arithmetic(func(a, b int) int { return a + b }, func(a, b float64) float64 { return a + b }),
	"sub":  arithmetic(func(a, b int) int { return a - b }, func(a, b float64) float64 { return a - b }),
	"mul":  arithmetic(func(a, b int) int { return a * b }, func(a, b float64) float64 { return a * b }),
	"div":  arithmetic(func(a, b int) int { return a / b }, func(a, b float64) float64 { return a / b }),
	"divf": arithmetic(nil, func(a, b float64) float64 { return a / b }),
	"mod":  arithmetic(func(a, b int) int { return a % b }, math.Mod),
	"min":  arithmetic(func(a, b int) int { return min(a, b) }, math.Min),
	"max":  arithmetic(func(a, b int) int { return max(a, b) }, math.Max),
	"add1": {min: 1, max: 1, call: func(r *run, a []any) any { return r.number(a[0]).int + 1 }},

	"len":     {1, 1, func(r *run, a []any) any { return r.length(a[0]) }, true},
	"index":   {1, many, index, true},
	"slice":   {1, 3, slice, true},
	"dict":    {0, many, dict, true},
	"default": {2, 2, fallBack, true},
	"has":     {min: 2, max: 2, call: func(r *run, a []any) any { return equal(r, append(a[:1:1], r.list(a[1])...)) }},

	"print":    {max: many, call: sprint},
	"println":  {max: many, call: func(r *run, a []any) any { return strings.Join(r.texts(a), " ") + "\n" }},
	"printf":   {min: 1, max: many, call: sprintf},
	"html":     escaping(template.HTMLEscapeString),
	"js":       escaping(template.JSEscapeString),
	"urlquery": escaping(func(s string) string { return template.URLQueryEscaper(s) }),
	// html/template rewrites "html a b" as this, piped to html.
	"_eval_args_": {max: many, call: sprint},

	"trunc":    {min: 2, max: 2, call: trunc},
	"ellipsis": {min: 2, max: 2, call: ellipsis},
	"replace":  {min: 3, max: 3, call: replace},
	"join":     {min: 2, max: 2, call: join},
	"toString": {min: 1, max: 1, call: sprint},
	"toInt":    {min: 1, max: 1, call: func(r *run, a []any) any { return r.number(a[0]).int }},
	"date":     {min: 2, max: 2, call: date},
	"number":   {min: 1, max: 2, call: formatNumber},
	"plural":   {min: 3, max: many, call: plural},
	"language": {call: func(r *run, _ []any) any { return r.program.locale.Tag() }},
	"json":     {min: 1, max: 1, call: func(r *run, a []any) any { return r.json(a[0]) }},
	"fromJSON": {min: 1, max: 1, call: fromJSON},
}))

func merge(tables ...map[string]function) map[string]function {
	all := map[string]function{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

func (c *compiler) call(at parse.Node, name string, args []expression) expression {
	f, ok := functions[name]
	switch {
	case !ok:
		c.fail(at, "function %q not defined: docs/templates.md lists the functions%s",
			name, bareWordHint(name, len(args)))
	case len(args) < f.min || len(args) > f.max:
		c.fail(at, "%s cannot take %d arguments: docs/templates.md shows its use%s",
			name, len(args), bareWordHint(name, len(args)))
	case f.call == nil:
		return shortCircuit(args, name != "and")
	}
	return func(r *run, dot any) any {
		values := evaluate(r, dot, args)
		r.at = at
		r.spend(1+len(values), 0)
		if f.shallow {
			return f.call(r, values)
		}
		r.weigh(values)
		result := f.call(r, values)
		r.weigh(result)
		if s, ok := result.(string); ok {
			r.allow(len(s))
		}
		return result
	}
}

// allow ends the execution if a value of this size is too large.
func (r *run) allow(size int) {
	if size > maxText {
		r.exceed("a value grows past %d bytes", maxText)
	}
}

func shortCircuit(args []expression, stopAt bool) expression {
	return func(r *run, dot any) (v any) {
		r.spend(len(args), 0)
		for _, arg := range args {
			if v = arg(r, dot); r.truth(v) == stopAt {
				break
			}
		}
		return v
	}
}
