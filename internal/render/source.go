package render

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"daybreak.email/daybreak/internal/campaign"
	"daybreak.email/daybreak/internal/trouble"
)

// maxQuote is how many bytes of a line an error shows.
const maxQuote = 240

var (
	// Every error of this package opens with a template's name and then, if it has them, a line and a column.
	// So do those of Go's parser, which come only as text.
	leadingPlace = regexp.MustCompile(`^([\w.-]+)(?::(\d+))?(?::(\d+))?`)
	// The parser also says where an action that is never closed began.
	startedAt   = regexp.MustCompile(` started at [\w.-]+:(\d+)$`)
	wholeAction = regexp.MustCompile(`\{\{[^{}]*\}\}`)
)

// placeOf shortens the parser's body.html:12:30 to body.html:12. The column
// stays only where a line is too long to search, as in a minified design.
func placeOf(location string) string {
	i := strings.LastIndexByte(location, ':')
	if offset, _ := strconv.Atoi(location[i+1:]); offset >= maxQuote*3/4 {
		return fmt.Sprintf("%s:%d", location[:i], offset+1)
	}
	return location[:i]
}

// inSource returns the error with its place in the file that a person edits, and that line quoted.
// It is applied once, where an error leaves the package. In a cluster there are no sources, and it does nothing.
func inSource(sources campaign.Sources, err error) error {
	if err == nil || len(sources) == 0 {
		return err
	}
	if fault, ok := errors.AsType[*trouble.Fault](err); ok {
		return trouble.Stall(fault.Reason, "%s", relocate(sources, fault.Message))
	}
	if refusal, ok := errors.AsType[*trouble.Refusal](err); ok {
		return trouble.Refuse(refusal.Reason, "%s", relocate(sources, refusal.Message))
	}
	return err
}

func relocate(sources campaign.Sources, message string) string {
	found := leadingPlace.FindStringSubmatch(message)
	if found == nil {
		return message
	}
	name, rest := found[1], message[len(found[0]):]
	source, ok := sources[name]
	switch {
	case !ok:
		return message
	case found[2] == "" && source.Verbatim && source.Line == 1:
		return source.File + rest
	case found[2] == "":
		return start(source) + ": " + message
	}
	if began := startedAt.FindStringSubmatch(rest); began != nil {
		found[2], rest = began[1], strings.TrimSuffix(rest, began[0])
	}
	line, _ := strconv.Atoi(found[2])
	column, _ := strconv.Atoi(found[3])
	lines := strings.Split(strings.TrimSuffix(clean(source.Text), "\n"), "\n")
	line = min(max(line, 1), len(lines)) // The parser puts the end of a file on the line after its last.

	place := start(source)
	if source.Verbatim {
		place = fmt.Sprintf("%s:%d", source.File, source.Line+line-1)
	} else if len(lines) > 1 || source.Line == 0 {
		place += fmt.Sprintf(", %s:%d", name, line)
	}
	if text := quoteLine(name, lines[line-1], column); text != "" {
		place += ": `" + text + "`"
	}
	return place + rest
}

func start(source campaign.Source) string {
	if source.Line == 0 {
		return source.File
	}
	return fmt.Sprintf("%s:%d", source.File, source.Line)
}

// quoteLine returns a line, or the part of it around a column, fit for a log.
func quoteLine(name, line string, column int) string {
	if strings.HasPrefix(name, "recommender.") {
		// People write tokens into a request, so only its actions are shown.
		line, column = strings.Join(wholeAction.FindAllString(line, -1), " … "), 0
	}
	if from := min(column, len(line)) - maxQuote/2; from > 0 {
		line = "…" + line[from:]
	}
	return shorten(trouble.Scrub(oneLine(strings.ToValidUTF8(line, ""))), maxQuote)
}
