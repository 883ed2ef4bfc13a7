// Package byteset tests text against a set of bytes, at one look-up for each.
package byteset

// Alphanumeric is the digits and letters of ASCII.
const Alphanumeric = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

// Set is true at each of its members.
type Set [256]bool

// Of returns the set of a string's bytes.
func Of(members string) *Set {
	var set Set
	for i := range len(members) {
		set[members[i]] = true
	}
	return &set
}

// Except returns the set of all bytes but a string's.
func Except(others string) *Set {
	set := Of(others)
	for i := range set {
		set[i] = !set[i]
	}
	return set
}

// All reports whether each byte of s is a member.
func (set *Set) All(s string) bool {
	for i := range len(s) {
		if !set[s[i]] {
			return false
		}
	}
	return true
}
