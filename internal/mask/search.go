package mask

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// minGroup keeps the page numbers "1 2 3 4 5 6" from passing for a grouped 123456.
	minGroup = 2
	// maxGap is the most separators between two groups, as in " - ".
	maxGap = 3
	// The start of a secret is hidden where a text was cut, from these lengths on. A bare ellipsis may be the page's own.
	minBeforeCut      = 3
	minBeforeEllipsis = 6
)

// index is the secrets at one moment, ready to be searched for. It never changes.
type index struct {
	exact, loose branch
	// starts has a bit for each pair of bytes, in lower case, with which a spelling may start. Most places fail this test.
	starts [1 << 16 / 64]uint64
	short  map[string]bool
}

func newIndex(secrets []string) *index {
	x := &index{short: map[string]bool{}}
	var exact, loose []string
	for _, secret := range secrets {
		if IsShort(secret) {
			x.short[secret] = true
			continue
		}
		exact = append(exact, exactSpellings(secret)...)
		if spelling := looseSpelling(secret); spelling != "" {
			loose = append(loose, spelling)
		}
	}
	x.exact = newRoot(exact)
	x.loose = newRoot(loose)
	for _, spelling := range slices.Concat(x.exact.spellings, x.loose.spellings) {
		for _, second := range []byte{spelling[1], '%', '&', '\\', '+'} {
			pair := pairOf(spelling[0], second)
			x.starts[pair/64] |= 1 << (pair % 64)
		}
	}
	return x
}

func pairOf(first, second byte) uint { return uint(lowerASCII(first))<<8 | uint(lowerASCII(second)) }

func (x *index) mayStart(text string, at int) bool {
	if at+1 == len(text) || startsEscape(text[at]) {
		return true
	}
	pair := pairOf(text[at], text[at+1])
	return x.starts[pair/64]&(1<<(pair%64)) != 0
}

type span struct{ start, end int }

// find lists the parts of text that spell a secret, in order, with those that overlap joined.
// open is the first place where a secret may start that the text ends inside of, or else the text's length.
func (x *index) find(text string) (spans []span, open int) {
	open = len(text)
	if len(x.exact.spellings) == 0 {
		return nil, open
	}
	m := matcher{index: x, reader: reader{text: text}}
	for at := range len(text) {
		if !x.mayStart(text, at) {
			continue
		}
		m.match(at)
		if m.ranOut {
			open = min(open, at)
		}
		switch last := len(spans) - 1; {
		case m.end == 0 || insideRef(text, at, m.end):
		case last >= 0 && at < spans[last].end:
			spans[last].end = max(spans[last].end, m.end)
		default:
			spans = append(spans, span{at, m.end})
		}
	}
	return spans, open
}

// insideRef reports whether a part of text lies within a ref of an outline, such as [e100200], which the node made up.
func insideRef(text string, start, end int) bool {
	const digits, longest = "0123456789", 12
	before := strings.TrimRight(text[max(0, start-longest):start+1], digits)
	after := strings.TrimLeft(text[start+1:min(len(text), start+longest)], digits)
	return strings.HasSuffix(before, "[e") && strings.HasPrefix(after, "]") && !strings.Contains(text[start:end], "]")
}

// An attempt is one way to read the text from some start as the beginning of a secret.
type attempt struct {
	branch
	at    int
	loose bool
	group int // The characters since the last separator, counted up to minGroup.
	gap   int // The separators since the last character.
}

// matcher follows all attempts from one start together, nearest first, so that none is made twice.
type matcher struct {
	index *index
	reader
	attempts []attempt

	end    int  // Of the longest secret, or 0.
	ranOut bool // The text ended during an attempt.
}

func (m *matcher) match(start int) {
	m.end = 0
	m.ranOut = false
	m.attempts = append(m.attempts[:0], attempt{branch: m.index.exact, at: start})
	if len(m.index.loose.spellings) > 0 {
		m.attempts = append(m.attempts, attempt{branch: m.index.loose, at: start, loose: true})
	}
	for len(m.attempts) > 0 {
		a := m.attempts[0]
		m.attempts = slices.Delete(m.attempts, 0, 1)
		m.noteCut(a)
		for _, r := range m.read(a.at, maxLayers) {
			m.advance(a, r)
		}
	}
}

// noteCut handles an attempt that cannot go on because the rest of the text is missing.
func (m *matcher) noteCut(a attempt) {
	rest := m.text[a.at:]
	m.ranOut = m.ranOut || mayBeCutEscape(rest)
	if a.depth < minBeforeCut || rest == "" || isAlphanumeric(rest[0]) {
		return
	}
	before, _, found := strings.Cut(rest[:min(len(rest), maxEscape)], "…")
	if !found || !mayBeCutEscape(before) || strings.Contains(before, " ") {
		return
	}
	if a.depth >= minBeforeEllipsis || strings.HasPrefix(rest[len(before):], truncated) {
		m.end = max(m.end, a.at+len(before))
	}
}

func (m *matcher) advance(a attempt, r reading) {
	a.at = r.end
	if first, _ := utf8.DecodeRuneInString(r.bytes); a.loose && isSeparator(first) {
		if a.group == minGroup || a.gap > 0 && a.gap < maxGap {
			a.group = 0
			a.gap++
			m.queue(a)
		}
		return
	}
	for _, b := range []byte(r.bytes) {
		if a.loose {
			b = lowerASCII(b)
		}
		a.branch = a.next(b)
	}
	if a.isWhole() {
		m.end = max(m.end, a.at)
	}
	if a.goesOn() {
		a.group = min(a.group+1, minGroup)
		a.gap = 0
		m.queue(a)
	}
}

func (m *matcher) queue(a attempt) {
	place := len(m.attempts)
	for i, other := range slices.Backward(m.attempts) {
		if other.at == a.at && other.equal(a.branch) && other.group == a.group && other.gap == a.gap {
			return
		}
		if other.at > a.at {
			place = i
		}
	}
	m.attempts = slices.Insert(m.attempts, place, a)
}
