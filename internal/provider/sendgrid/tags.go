package sendgrid

import "strings"

// SendGrid has no way to escape its own tags. Where readers' text spells one,
// a word joiner, which is invisible, goes inside it.
const wordJoiner = "\u2060"

const (
	// groupTagStart opens every tag that SendGrid replaces in the mail of an unsubscribe group.
	groupTagStart = "<%asm_"
	// groupLink is what .UnsubscribeURL renders as for an unsubscribe group.
	groupLink = "<%asm_group_unsubscribe_raw_url%>"
)

// value returns a reader's value as it goes to SendGrid.
func (e *encoder) value(text string) string {
	if !e.grouped || text == groupLink {
		return text
	}
	return breakGroupTags(text)
}

// subject returns a subject as it goes to SendGrid, which reads it as Handlebars under a dynamic template.
func (e *encoder) subject(text string) string {
	if e.grouped {
		text = breakGroupTags(text)
	}
	if e.dynamic && strings.Contains(text, "{{") {
		text = strings.ReplaceAll(text, "{", "{"+wordJoiner)
	}
	return text
}

func breakGroupTags(text string) string {
	return strings.ReplaceAll(text, groupTagStart, "<"+wordJoiner+"%asm_")
}
