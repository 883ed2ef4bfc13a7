package zone

import (
	"regexp"
	"strings"
	"time"
)

var (
	ianaShape = regexp.MustCompile(`^[a-z][a-z0-9_+-]*(/[a-z][a-z0-9_+-]*){0,2}$`)
	// hostOnly are names that a zoneinfo directory, or Go itself, answers to
	// although they are nobody's zone.
	hostOnly = regexp.MustCompile(`^(local|localtime|factory|posixrules|(posix|right|systemv)/.*)$`)
	word     = regexp.MustCompile(`[a-z]+`)
)

// irregular holds, by their lower case, the words of IANA names that are not
// simply capitalised. A rule with exceptions, unlike a list of names, also
// reads the zones that IANA has yet to add.
var irregular = func() map[string]string {
	words := map[string]string{}
	for w := range strings.FieldsSeq(`
		au es of
		BajaNorte BajaSur ComodRivadavia DeNoronha DumontDUrville EasterIsland McMurdo
		ACT CDT CET CHAT CST EDT EET EST GB GMT HST IN LHI MDT MET MST NSW NZ PDT PRC PST ROC ROK SU UCT US UTC WET`) {
		words[strings.ToLower(w)] = w
	}
	return words
}()

// load returns the IANA zone with a name given in lower case, or nil.
func load(lower string) *time.Location {
	if !ianaShape.MatchString(lower) || hostOnly.MatchString(lower) {
		return nil
	}
	loc, _ := time.LoadLocation(word.ReplaceAllStringFunc(lower, func(w string) string {
		if spelt, ok := irregular[w]; ok {
			return spelt
		}
		return strings.ToUpper(w[:1]) + w[1:]
	}))
	return loc
}
