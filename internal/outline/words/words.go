// Package words compares and cuts the text of pages.
package words

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Blank reports whether s is all white space.
func Blank(s string) bool { return strings.TrimSpace(s) == "" }

// HasWord reports whether s has a letter or a digit, as an icon does not.
func HasWord(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// Squeeze trims s and turns each run of white space into one space.
func Squeeze(s string) string {
	s = strings.TrimSpace(s)
	afterSpace := false
	for _, r := range s {
		if unicode.IsSpace(r) && (afterSpace || r != ' ') {
			return strings.Join(strings.Fields(s), " ")
		}
		afterSpace = r == ' '
	}
	return s
}

// Fold makes text comparable whatever its case and spacing.
func Fold(s string) string { return strings.ToLower(Squeeze(s)) }

// Tight is Fold without any spaces, of which a name has more than the eye
// sees: Chrome puts one at each <wbr> and around each inline block.
func Tight(s string) string { return strings.ReplaceAll(Fold(s), " ", "") }

// Prefix returns at most size bytes of s, in whole characters.
func Prefix(s string, size int) string {
	if len(s) <= size {
		return s
	}
	for size > 0 && !utf8.RuneStart(s[size]) {
		size--
	}
	return s[:size]
}

// Clip is Prefix with a mark where it cut.
func Clip(s string, size int) string {
	if len(s) <= size {
		return s
	}
	return Prefix(s, size) + "…"
}

// WithoutIcons drops the private-use characters that icon fonts draw.
func WithoutIcons(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 0xE000 && unicode.Is(unicode.Co, r) {
			return -1
		}
		return r
	}, s)
}

// Ink counts the characters that are not space.
func Ink(s string) (count int) {
	for _, r := range s {
		if !unicode.IsSpace(r) {
			count++
		}
	}
	return count
}

// Set returns the words of a list as a set.
func Set(list string) map[string]bool {
	s := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		s[word] = true
	}
	return s
}
