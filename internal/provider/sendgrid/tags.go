package sendgrid

import "strings"

// SendGrid has no way to escape its own tags. Where readers' text spells one,
// a word joiner, which is invisible, goes inside it.
const wordJoiner = "\u2060"

// groupTags is how the tags of an unsubscribe group start.
const groupTags = "<%asm_"

// value returns a reader's value as it goes to SendGrid, which replaces the
// <%asm_…%> tags in the mail of an unsubscribe group. The campaign's own link is static text.
func (e *encoder) value(text string) string {
	if !e.grouped {
		return text
	}
	return strings.ReplaceAll(text, groupTags, groupTags[:1]+wordJoiner+groupTags[1:])
}

// subject is value for a subject, which SendGrid may read as Handlebars under a dynamic template.
func (e *encoder) subject(text string) string {
	if e.dynamic && strings.Contains(text, "{{") {
		text = strings.ReplaceAll(text, "{", "{"+wordJoiner)
	}
	return e.value(text)
}
