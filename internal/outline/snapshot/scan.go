package snapshot

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// scanner reads the JSON of a snapshot. That is mostly tens of thousands of
// tiny arrays, for each of which a general decoder would allocate. After an
// error it stands at the end of the data, so that every loop stops.
type scanner struct {
	data []byte
	pos  int
	err  error
}

func (s *scanner) fail(want string) {
	if s.err == nil {
		s.err = fmt.Errorf("expected %s at byte %d", want, s.pos)
	}
	s.pos = len(s.data)
}

// peek returns the next byte that is not a space, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.pos < len(s.data); s.pos++ {
		if c := s.data[s.pos]; c > ' ' {
			return c
		}
	}
	return 0
}

func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.pos++
	return true
}

func (s *scanner) expect(c byte) {
	if !s.take(c) {
		s.fail(string(c))
	}
}

// open enters an array or object and reports whether it has a first member.
func (s *scanner) open(opener, closer byte) bool {
	s.expect(opener)
	return s.err == nil && !s.take(closer)
}

// more reports whether another member follows.
func (s *scanner) more(closer byte) bool {
	if s.take(',') {
		return true
	}
	s.expect(closer)
	return false
}

// object calls member for each key, which must consume the value.
func (s *scanner) object(member func(key string)) {
	for ok := s.open('{', '}'); ok; ok = s.more('}') {
		key := s.string()
		s.expect(':')
		member(key)
	}
}

// quoted returns the next string with its quotes, and whether it has escapes.
func (s *scanner) quoted() (raw []byte, escaped bool) {
	s.expect('"')
	for i := s.pos; i < len(s.data); i++ {
		switch s.data[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			raw = s.data[s.pos-1 : i+1]
			s.pos = i + 1
			return raw, escaped
		}
	}
	s.fail("the end of a string")
	return []byte(`""`), false
}

func (s *scanner) string() string {
	raw, escaped := s.quoted()
	if !escaped {
		return string(raw[1 : len(raw)-1])
	}
	var text string
	if jsonx.Unmarshal(raw, &text) != nil {
		s.fail("a valid string")
	}
	return text
}

func (s *scanner) number() float64 {
	negative := s.take('-')
	data := s.data
	start := s.pos
	whole := 0
	i := start
	for ; i < len(data) && data[i]-'0' <= 9; i++ {
		whole = whole*10 + int(data[i]-'0')
	}
	value := float64(whole)
	digits := i - start
	if i < len(data) && data[i] == '.' {
		scale := 1.0
		for i++; i < len(data) && data[i]-'0' <= 9; i++ {
			if scale < 1e9 {
				value = value*10 + float64(data[i]-'0')
				scale *= 10
			}
		}
		value /= scale
	}
	s.pos = i
	if digits == 0 || digits > 15 || i < len(data) && data[i]|0x20 == 'e' {
		value = s.unusualNumber(start)
	}
	if negative {
		return -value
	}
	return value
}

func (s *scanner) unusualNumber(start int) float64 {
	s.pos = len(s.data) - len(bytes.TrimLeft(s.data[start:], "0123456789.eE+-"))
	value, err := strconv.ParseFloat(string(s.data[start:s.pos]), 64)
	if err != nil {
		s.fail("a number")
	}
	return value
}

// skip passes over a value, checking only that its brackets and quotes close.
func (s *scanner) skip() {
	for depth := 0; s.pos < len(s.data); {
		switch s.data[s.pos] {
		case '"':
			s.quoted()
			continue
		case '[', '{':
			depth++
		case ']', '}':
			depth--
			if depth < 0 {
				return
			}
		case ',':
			if depth == 0 {
				return
			}
		}
		s.pos++
	}
}

func appendNumbers[T int32 | float32](s *scanner, to []T) []T {
	for ok := s.open('[', ']'); ok; ok = s.more(']') {
		// Most are small whole numbers before a comma: take those in a tight loop.
		data := s.data
		value := int32(0)
		for i, start := s.pos, s.pos; i < len(data) && i-start < 9; i++ {
			if digit := data[i] - '0'; digit <= 9 {
				value = value*10 + int32(digit)
			} else if data[i] == ',' && i > start {
				to = append(to, T(value))
				value = 0
				start = i + 1
				s.pos = start
			} else {
				break
			}
		}
		to = append(to, T(s.number()))
	}
	return to
}

// ints reads an array of about size integers.
func (s *scanner) ints(size int) []int32 { return appendNumbers(s, make([]int32, 0, size)) }

// Table is an array of arrays in two allocations.
type Table[T int32 | float32] struct {
	cells []T
	ends  []int32
}

// read expects about rows arrays of the given width.
func (t *Table[T]) read(s *scanner, rows, width int) {
	t.cells = make([]T, 0, rows*width)
	t.ends = make([]int32, 0, rows)
	for ok := s.open('[', ']'); ok; ok = s.more(']') {
		t.cells = appendNumbers(s, t.cells)
		t.ends = append(t.ends, int32(len(t.cells)))
	}
}

// Row returns one of the inner arrays.
func (t *Table[T]) Row(i int) []T {
	if i == 0 {
		return t.cells[:t.ends[0]]
	}
	return t.cells[t.ends[i-1]:t.ends[i]]
}
