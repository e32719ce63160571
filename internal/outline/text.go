package outline

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

func blank(s string) bool { return strings.TrimSpace(s) == "" }

// hasWord reports whether s has a letter or a digit, as an icon does not.
func hasWord(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// squeeze trims s and turns each run of white space into one space.
func squeeze(s string) string {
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

// fold makes text comparable whatever its case and spacing.
func fold(s string) string { return strings.ToLower(squeeze(s)) }

// tight is fold without any spaces, of which a name has more than the eye
// sees: Chrome puts one at each <wbr> and around each inline block.
func tight(s string) string { return strings.ReplaceAll(fold(s), " ", "") }

// prefix returns at most size bytes of s, in whole characters.
func prefix(s string, size int) string {
	if len(s) <= size {
		return s
	}
	for size > 0 && !utf8.RuneStart(s[size]) {
		size--
	}
	return s[:size]
}

// clip is prefix with a mark where it cut.
func clip(s string, size int) string {
	if len(s) <= size {
		return s
	}
	return prefix(s, size) + "…"
}

// withoutIcons drops the private-use characters that icon fonts draw.
func withoutIcons(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 0xE000 && unicode.Is(unicode.Co, r) {
			return -1
		}
		return r
	}, s)
}

// sourceText returns the start of the text nodes under n, hidden or not,
// leaving out those of fields.
func sourceText(n *Node) string {
	var text []byte
	budget := maxNameNodes
	var walk func(*Node)
	walk = func(n *Node) {
		for c := n.first; c != nil && budget > 0 && len(text) < maxName; c = c.next {
			budget--
			if c.is(isText) {
				text = append(text, prefix(c.text, maxName)...)
			} else if c.Tag != "select" && c.Tag != "textarea" {
				walk(c)
			}
		}
	}
	walk(n)
	return string(text)
}

// ink counts the characters that are not space.
func ink(s string) (count int) {
	for _, r := range s {
		if !unicode.IsSpace(r) {
			count++
		}
	}
	return count
}
