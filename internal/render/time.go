package render

import (
	"reflect"
	"slices"
	"time"
)

// timeMethods are those that a template may call. None depends on the machine or its clock.
var timeMethods = []string{
	"Format", "String", "Year", "Month", "Day", "Weekday", "YearDay", "Hour", "Minute",
	"Unix", "UTC", "AddDate", "Before", "After", "IsZero",
}

// method calls a method of a time. On nil it gives nil, so that a NULL timestamp prints as nothing.
func (r *run) method(v any, name string, args []any) any {
	if v == nil {
		return nil
	}
	var m reflect.Value
	if slices.Contains(timeMethods, name) {
		r.weigh(v)
		if _, isText := v.(string); isText {
			v = r.time(v) // SQLite and JSON hold times as text.
		}
		m = reflect.ValueOf(v).MethodByName(name)
	}
	if !m.IsValid() {
		r.fail("cannot read .%s of %s", name, describe(v))
	}
	f := adapt(m)
	if len(args) != f.min {
		r.fail(".%s takes %d arguments", name, f.min)
	}
	r.weigh(args)
	result := f.call(r, args)
	if _, isDay := v.(day); isDay && name == "AddDate" {
		return day{result.(time.Time)}
	}
	return result
}

// asTime returns the zero time for a value that is not one.
func asTime(v any) time.Time {
	if d, ok := v.(day); ok {
		return d.Time
	}
	t, _ := v.(time.Time)
	return t
}

var timeLayouts = []string{time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02T15:04:05", time.DateTime, time.DateOnly}

// time reads a time, a timestamp in text, or Unix seconds. One with no zone is in UTC.
func (r *run) time(v any) time.Time {
	switch v := v.(type) {
	case nil, day, time.Time:
		return asTime(v)
	case int, float64, decimal:
		return time.Unix(int64(r.number(v).int), 0).UTC()
	case string:
		for _, layout := range timeLayouts {
			if t, err := time.ParseInLocation(layout, v, time.UTC); err == nil {
				return t
			}
		}
	}
	r.fail("a time such as 2027-01-12T08:00:00Z is needed here, and the value is %s", describe(v))
	return time.Time{}
}

func date(r *run, args []any) any {
	if args[1] == nil || args[1] == "" {
		return ""
	}
	return r.time(args[1]).Format(r.text(args[0]))
}
