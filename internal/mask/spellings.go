package mask

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// minLooseWord is the length from which letters alone are too unlikely to be ordinary words, however they are spaced.
const minLooseWord = 12

// exactSpellings lists the forms of a secret that are not made by escaping it character by character.
func exactSpellings(secret string) []string {
	spellings := []string{secret, strings.ReplaceAll(secret, "\n", "\r\n")} // A form sends line ends so.
	if squeezed := strings.Join(strings.Fields(secret), " "); !IsShort(squeezed) {
		spellings = append(spellings, squeezed) // As a page shows it.
	}
	inHex := hex.EncodeToString([]byte(secret))
	spellings = append(spellings, inHex, strings.ToUpper(inHex))
	// Inside longer data a secret starts at any of three offsets, and shares its first and last digit with its neighbours.
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), secret...))
			first := (offset*8 + 5) / 6
			last := (offset + len(secret)) * 8 / 6
			spellings = append(spellings, encoded[first:last], encoded[first:])
		}
	}
	return spellings
}

// looseSpelling is a secret without its grouping and letter case, which fields change in card and account numbers.
// It is empty if ordinary text could then match.
func looseSpelling(secret string) string {
	var bare []byte
	for _, r := range secret {
		if !unicode.IsSpace(r) && !isSeparator(r) {
			bare = utf8.AppendRune(bare, r)
		}
	}
	for i, b := range bare {
		bare[i] = lowerASCII(b)
	}
	spelling := string(bare)
	onlyLetters := !strings.ContainsFunc(spelling, func(r rune) bool { return !unicode.IsLetter(r) })
	if IsShort(spelling) || onlyLetters && len(spelling) < minLooseWord {
		return ""
	}
	return spelling
}

// isSeparator reports whether a character may stand between the groups of a number.
func isSeparator(r rune) bool {
	return r == ' ' || r == '-' || r >= utf8.RuneSelf && unicode.In(r, unicode.Zs, unicode.Pd)
}

func lowerASCII(b byte) byte {
	if b >= 'A' && b <= 'Z' {
		return b + 'a' - 'A'
	}
	return b
}

// A branch is the spellings, in order, that share their first depth bytes. It is a node of a trie that takes no memory of its own.
type branch struct {
	spellings []string
	depth     int
}

func newRoot(spellings []string) branch {
	slices.Sort(spellings)
	return branch{spellings: slices.Compact(spellings)}
}

// next narrows the branch by one byte. The result has no spellings if none goes on so.
func (b branch) next(c byte) branch {
	all, depth := b.spellings, b.depth
	from := sort.Search(len(all), func(i int) bool { return len(all[i]) > depth && all[i][depth] >= c })
	all = all[from:]
	to := sort.Search(len(all), func(i int) bool { return all[i][depth] > c })
	return branch{all[:to], depth + 1}
}

func (b branch) isWhole() bool { return len(b.spellings) > 0 && len(b.spellings[0]) == b.depth }

func (b branch) goesOn() bool {
	return len(b.spellings) > 0 && len(b.spellings[len(b.spellings)-1]) > b.depth
}

func (b branch) equal(other branch) bool {
	return b.depth == other.depth && &b.spellings[0] == &other.spellings[0]
}
