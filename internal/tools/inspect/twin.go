package inspect

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"daybreak.email/daybreak/internal/model/mail"
)

var (
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// jsonToken matches a string, with its colon if it is a name, or a number.
	jsonToken = regexp.MustCompile(jsonString.String() + `(?:\s*:)?|-?[0-9][0-9.eE+-]*`)
	isoDate   = regexp.MustCompile(`^[0-9]{4}-[0-9]{2}-[0-9]{2}(?:$|[T ][0-9]{2}:)`)
	action    = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
)

// quotedIn returns the strings that some templates' actions quote.
func quotedIn(sources []string) map[string]bool {
	return stringsIn(action.FindAllString(strings.Join(sources, "\n"), -1))
}

// twinSearch looks for a reader who has none of another's values, and whose mail is most like theirs.
type twinSearch struct {
	compose func(fields map[string]any, data string) (*mail.Message, error)
	// links are those of the reader's own mail.
	links  map[string]bool
	public map[string]bool
	// kept are the columns that choose the date and the body. They identify nobody.
	kept []string
}

// closest returns the twin's mail, which is empty if no twin can be rendered. It changes one value at
// a time, in whichever way loses the fewest links: that is the way that takes the same branches.
func (s twinSearch) closest(row map[string]any, data string) *mail.Message {
	fields := maps.Clone(row)
	up, down := twin{1, s.public}, twin{-1, s.public}
	score := func() int { return s.shared(fields, data) }
	choose(func(v string) { data = v }, score, up.ofJSON(data), down.ofJSON(data), "")
	for _, column := range slices.Sorted(maps.Keys(row)) {
		up, down := up, down
		if column == "id" || column == "email" { // They name the reader, even if a template does too.
			up.public, down.public = nil, nil
		}
		if value := row[column]; !slices.Contains(s.kept, column) {
			choose(func(v any) { fields[column] = v }, score, up.of(value), down.of(value), nil)
		}
	}
	m, err := s.compose(fields, data)
	if err != nil {
		return &mail.Message{}
	}
	return m
}

// shared counts the reader's links in a twin's mail, or is -1 if there is no mail.
func (s twinSearch) shared(fields map[string]any, data string) (count int) {
	m, err := s.compose(fields, data)
	if err != nil {
		return -1
	}
	body := m.HTML.String() + m.Text.String()
	for link := range s.links {
		if strings.Contains(body, link) {
			count++
		}
	}
	return count
}

// choose sets the first of the candidates that scores highest.
func choose[T any](set func(T), score func() int, candidates ...T) {
	scores := make([]int, len(candidates))
	for i, candidate := range candidates {
		set(candidate)
		scores[i] = score()
	}
	set(candidates[slices.Index(scores, slices.Max(scores))])
}

// twin changes values so that they stay of the same kind and about the same size, and so take
// the same branches of a template.
type twin struct {
	// step is 1 or -1.
	step int
	// public holds the strings that the templates' actions quote. They are no secret, and conditions test for them.
	public map[string]bool
}

// of returns a value's twin. One that is false, zero or empty says nothing of the reader, and stays.
func (t twin) of(value any) any {
	switch v := value.(type) {
	case bool:
		return v
	case string:
		return t.ofText(v)
	case json.Number:
		return json.Number(t.ofJSON(string(v)))
	case json.RawMessage:
		return json.RawMessage(t.ofJSON(string(v)))
	case int64:
		return shifted(v, t.step)
	case float64:
		return shifted(v, t.step)
	case time.Time:
		return v.Add(time.Duration(t.step) * (25*time.Hour + 61*time.Second))
	}
	return nil
}

func shifted[N int64 | float64](n N, step int) N {
	if n == 0 {
		return 0
	}
	return n + N(step)
}

func (t twin) ofText(text string) string {
	switch {
	case t.public[text]:
		return text
	case strings.IndexAny(strings.TrimSpace(text), "[{") == 0 && json.Valid([]byte(text)):
		return t.ofJSON(text)
	case isoDate.MatchString(text):
		year, _ := strconv.Atoi(text[:4])
		return strconv.Itoa(year+4*t.step) + text[4:] // 29 February stays a date.
	}
	rotate := func(r, first, count rune) rune { return first + (r-first+count+rune(t.step))%count }
	return strings.Map(func(r rune) rune {
		switch {
		case 'a' <= r && r <= 'z':
			return rotate(r, 'a', 26)
		case 'A' <= r && r <= 'Z':
			return rotate(r, 'A', 26)
		case '0' <= r && r <= '9':
			return rotate(r, '0', 10)
		case r > unicode.MaxASCII:
			return r ^ 1
		}
		return r
	}, text)
}

// ofJSON keeps a document's names and structure.
func (t twin) ofJSON(document string) string {
	return jsonToken.ReplaceAllStringFunc(document, func(token string) string {
		if strings.HasSuffix(token, ":") {
			return token
		}
		value := gjson.Parse(token)
		var changed any = shifted(value.Int(), t.step)
		if value.Type == gjson.String {
			changed = t.ofText(value.Str)
		} else if strings.ContainsAny(token, ".eE") {
			changed = shifted(value.Num, t.step)
		}
		encoded, _ := json.Marshal(changed) // At worst the twin does not render, and vouches for no link.
		return string(encoded)
	})
}
