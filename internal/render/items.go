package render

import (
	"slices"

	"github.com/tidwall/gjson"

	"daybreak.email/daybreak/internal/trouble"
)

const reasonBlankItems = "blankItems"

// fieldUse says what came of reading the items' fields. A missing one is empty,
// so items of another shape than the templates expect would make a blank digest.
type fieldUse uint8

const (
	fieldAsked fieldUse = 1 << iota
	fieldFound
)

var (
	errBlankItems = trouble.Refuse(reasonBlankItems,
		"the reader's items have none of the fields that the templates read: make the names match, in case too; daybreak check lists them")
	errUntitledItems = trouble.Refuse(reasonBlankItems,
		"none of the reader's items has the title and url that the built-in design needs: name the fields so, in lower case, or set message.template")
)

// noteField is called for each field that a template asks of an object.
func (r *run) noteField(o *object, name string, found bool) {
	if !o.isItem {
		return
	}
	if r.fieldUse |= fieldAsked; found {
		r.fieldUse |= fieldFound
	}
	if r.in.Observe != nil {
		r.in.Observe(name, found)
	}
}

// checkItems refuses a rendered digest that shows nothing of its items.
func (s *Set) checkItems(r *run, inBodies fieldUse) error {
	linked := func(item string) bool {
		return gjson.Get(item, "title").String() != "" && gjson.Get(item, "url").String() != ""
	}
	switch {
	case s.builtIn && !slices.ContainsFunc(r.in.Items, linked):
		return errUntitledItems
	case inBodies == fieldAsked && r.fieldUse == fieldAsked:
		return errBlankItems
	}
	return nil
}

// appendShown appends the indexes of the items that the bodies show.
func (r *run) appendShown(shown []int) []int {
	for i := range r.in.Items {
		shown = append(shown, i)
	}
	return shown
}
