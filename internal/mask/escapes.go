package mask

import (
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// maxLayers is how many escapings may lie on top of each other, as with JSON in a URL in HTML.
	maxLayers = 3
	// maxEscape is more bytes than one character takes under all those layers.
	maxEscape  = 256
	maxEntity  = 32
	whiteSpace = " \t\r\n\f"
)

// controls are the letters that stand for a control character after a backslash.
var controls = map[byte]string{'a': "\a", 'b': "\b", 'f': "\f", 'n': "\n", 'r': "\r", 't': "\t", 'v': "\v"}

// A reading is one thing that the text at some place may stand for, and where that spelling ends.
// All are kept, since a secret may itself contain what looks like an escape.
type reading struct {
	bytes string
	end   int
}

// startsEscape reports whether a byte may stand for something other than itself.
func startsEscape(b byte) bool { return b == '%' || b == '&' || b == '\\' || b == '+' }

func isAlphanumeric(b byte) bool {
	return b >= '0' && b <= '9' || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z'
}

// reader finds what a text may stand for, place by place. It remembers the latest places, which nested escapes ask for again and again.
type reader struct {
	text   string
	recent [maxLayers][8]readings
	slab   []reading // Holds the lists that were handed out, which never change.
}

type readings struct {
	at   int
	list []reading
}

// read lists the readings at a place, under at most so many layers of URL, HTML, JSON, script or CSS escapes.
// The punctuation of an escape may be escaped in turn; its letters and digits may not.
func (r *reader) read(at, layers int) []reading {
	if at >= len(r.text) {
		return nil
	}
	if layers == 0 || !startsEscape(r.text[at]) {
		_, size := utf8.DecodeRuneInString(r.text[at:])
		return r.store(reading{r.text[at : at+size], at + size})
	}
	known := &r.recent[layers-1][at%len(r.recent[0])]
	if known.list != nil && known.at == at {
		return known.list
	}
	openings := r.read(at, layers-1)
	d := decoder{reader: r, layers: layers - 1, found: slices.Clip(openings)}
	for _, opening := range openings {
		d.after(opening)
	}
	*known = readings{at, d.found}
	return d.found
}

func (r *reader) store(one reading) []reading {
	if len(r.slab) == cap(r.slab) {
		r.slab = make([]reading, 0, 32)
	}
	r.slab = append(r.slab, one)
	return r.slab[len(r.slab)-1:]
}

// decoder reads what follows the first character of an escape.
type decoder struct {
	*reader
	layers int // Those that may lie on the escape's punctuation.
	found  []reading
}

func (d *decoder) after(opening reading) {
	switch opening.bytes {
	case "+":
		d.add(" ", opening.end)
	case "%":
		d.percent(opening.end)
	case "&":
		d.entity(opening.end)
	case `\`:
		d.backslash(opening.end)
	}
}

func (d *decoder) add(bytes string, end int) {
	if r := (reading{bytes, end}); !slices.Contains(d.found, r) {
		d.found = append(d.found, r)
	}
}

// past lists where each spelling of one punctuation mark at a place ends.
func (d *decoder) past(mark string, at int) (ends []int) {
	if at >= len(d.text) || d.text[at] != mark[0] && !startsEscape(d.text[at]) {
		return nil
	}
	for _, r := range d.read(at, d.layers) {
		if r.bytes == mark {
			ends = append(ends, r.end)
		}
	}
	return ends
}

// number reads from least to most digits. It gives an end of 0 if they are not there.
func (d *decoder) number(at, least, most, base int) (value rune, end int) {
	digits := "0123456789abcdefABCDEF"
	if base < 16 {
		digits = digits[:base]
	}
	end = at
	for end < len(d.text) && end-at < most && strings.IndexByte(digits, d.text[end]) >= 0 {
		end++
	}
	if end-at < least {
		return 0, 0
	}
	parsed, _ := strconv.ParseInt(d.text[at:end], base, 32)
	return rune(parsed), end
}

// byteForm is an escape for one byte: a mark, perhaps a letter, and digits.
type byteForm struct {
	mark, letter string
	digits, base int
}

var (
	percentByte = byteForm{mark: "%", digits: 2, base: 16}
	hexByte     = byteForm{mark: `\`, letter: "x", digits: 2, base: 16}
	octalByte   = byteForm{mark: `\`, digits: 3, base: 8}
)

// character reads, after a mark, a character of Latin-1, or the bytes of UTF-8 that follow those in start.
func (d *decoder) character(at int, form byteForm, start string) {
	if !strings.HasPrefix(d.text[at:], form.letter) {
		return
	}
	value, end := d.number(at+len(form.letter), form.digits, form.digits, form.base)
	if end == 0 || value > 0xff {
		return
	}
	if start == "" {
		d.add(string(value), end)
	}
	bytes := start + string([]byte{byte(value)})
	if utf8.FullRuneInString(bytes) {
		d.add(bytes, end)
		return
	}
	for _, next := range d.past(form.mark, end) {
		d.character(next, form, bytes)
	}
}

// codeUnit reads four hex digits of UTF-16, and the second half of a pair, which starts with opening and u.
func (d *decoder) codeUnit(at int, opening string) {
	first, end := d.number(at, 4, 4, 16)
	if end == 0 {
		return
	}
	if !utf16.IsSurrogate(first) {
		d.add(string(first), end)
		return
	}
	for _, next := range d.past(opening, end) {
		if second, end := d.number(next+1, 4, 4, 16); end > 0 && d.text[next] == 'u' {
			d.add(string(utf16.DecodeRune(first, second)), end)
		}
	}
}

// closedNumber reads the number of a character, and the mark that ends it.
func (d *decoder) closedNumber(at, base int, closing string) {
	value, end := d.number(at, 1, 7, base)
	if end == 0 {
		return
	}
	for _, closed := range d.past(closing, end) {
		d.add(string(value), closed)
	}
}

func (d *decoder) percent(at int) {
	d.character(at, percentByte, "")
	if strings.HasPrefix(d.text[at:], "u") {
		d.codeUnit(at+1, "%")
	}
}

func (d *decoder) entity(at int) {
	for _, start := range d.past("#", at) {
		d.closedNumber(start, 10, ";")
		if start < len(d.text) && (d.text[start] == 'x' || d.text[start] == 'X') {
			d.closedNumber(start+1, 16, ";")
		}
	}
	end := at
	for end < len(d.text) && end-at < maxEntity && isAlphanumeric(d.text[end]) {
		end++
	}
	if end == at {
		return
	}
	for _, closed := range d.past(";", end) {
		// An unknown name comes back whole, or with only its start decoded.
		if meant := html.UnescapeString("&" + d.text[at:end] + ";"); utf8.RuneCountInString(meant) == 1 {
			d.add(meant, closed)
		}
	}
}

func (d *decoder) backslash(at int) {
	if at >= len(d.text) {
		return
	}
	letter := d.text[at]
	if !isAlphanumeric(letter) {
		for _, quoted := range d.read(at, d.layers) {
			if !isAlphanumeric(quoted.bytes[0]) {
				d.add(quoted.bytes, quoted.end)
			}
		}
		return
	}
	switch letter {
	case 'x':
		d.character(at, hexByte, "")
	case 'u':
		d.codeUnit(at+1, `\`)
		for _, start := range d.past("{", at+1) {
			d.closedNumber(start, 16, "}")
		}
	case 'U':
		if value, end := d.number(at+1, 8, 8, 16); end > 0 {
			d.add(string(value), end)
		}
	}
	if control, isControl := controls[letter]; isControl {
		d.add(control, at+1)
	}
	d.character(at, octalByte, "")
	if value, end := d.number(at, 1, 6, 16); end > 0 { // CSS, where a space may end the number.
		d.add(string(value), end)
		d.closedNumber(at, 16, " ")
	}
}

// mayBeCutEscape reports whether rest, which ends where the text was cut, may be the start of one character's spelling.
func mayBeCutEscape(rest string) bool {
	if rest == "" || !utf8.FullRuneInString(rest) {
		return true
	}
	return len(rest) < maxEscape && startsEscape(rest[0]) && !strings.Contains(rest, "\n")
}
