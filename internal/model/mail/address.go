package mail

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"daybreak.email/daybreak/internal/model/errs"
	"daybreak.email/daybreak/internal/model/outcome"
)

// The limits of RFC 5321, in bytes.
const (
	maxAddress = 254
	maxLocal   = 64
	maxLabel   = 63
)

// maxStored bounds the work on a value that cannot be an address. A domain may
// be longer in UTF-8 than in the form that is sent.
const maxStored = 4 * maxAddress

// lookup is idna.Lookup without its rule against "--", which some real domains break.
var lookup = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.CheckHyphens(false))

// ParseAddress returns the sendable form of a stored address: trimmed, with its
// domain in lower-case ASCII. It takes one bare mailbox at a domain name, so
// the result holds no white space, control character or angle bracket, and can
// stand in a header or an SMTP command as it is. The error is a Refusal that
// does not quote the address.
func ParseAddress(stored string) (string, error) {
	address := strings.TrimFunc(stored, isPadding)
	local, domain, found := strings.Cut(address, "@")
	switch {
	case address == "":
		return "", invalid("is empty")
	case len(address) > maxStored || len(local) > maxLocal && found:
		return "", invalid("is too long")
	case !found || strings.Contains(domain, "@"):
		return "", invalid("does not have exactly one @")
	case !isDotAtom(local):
		return "", invalid("is malformed before the @")
	}
	if !isDomain(domain) {
		ascii, err := lookup.ToASCII(domain)
		if err != nil || !utf8.ValidString(domain) || !isDomain(ascii) {
			return "", invalid("has no domain name after the @")
		}
		address = local + "@" + ascii
	}
	if len(address) > maxAddress {
		return "", invalid("is too long")
	}
	return address, nil
}

func invalid(cause string) error {
	return errs.NewRefusal(outcome.ReasonInvalidAddress,
		"the email address %s: store one address, with no name or brackets around it", cause)
}

// isPadding reports what copying and importing leave around an address.
func isPadding(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' }

// isDotAtom reports whether local needs no quotes (RFC 5322, with RFC 6532's other scripts).
func isDotAtom(local string) bool {
	previous := '.'
	for _, r := range local {
		switch {
		case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9':
		case r == '.':
			if previous == '.' {
				return false
			}
		case r >= utf8.RuneSelf:
			if !unicode.In(r, unicode.L, unicode.M, unicode.N) {
				return false
			}
		case !strings.ContainsRune("!#$%&'*+-/=?^_`{|}~", r):
			return false
		}
		previous = r
	}
	return previous != '.'
}

// isDomain reports whether domain is a lower-case host name, and not an IP
// address. Only a country's domain takes mail without a dot; any other is a slip
// such as "gmail", whose bounce would cost the sender's reputation.
func isDomain(domain string) bool {
	labels, numeric := 0, false
	for label := range strings.SplitSeq(domain, ".") {
		if label == "" || len(label) > maxLabel || label[0] == '-' || label[len(label)-1] == '-' {
			return false
		}
		labels, numeric = labels+1, true
		for _, c := range []byte(label) {
			if 'a' <= c && c <= 'z' || c == '-' {
				numeric = false
			} else if c < '0' || c > '9' {
				return false
			}
		}
	}
	return !numeric && (labels > 1 || len(domain) == 2)
}
