package script

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Output keeps the head and the tail of a stream of whole characters.
type Output struct {
	limit      int
	head, tail []byte // Each with up to limit characters, of which Cut takes what it needs.
	chars      int
}

// NewOutput keeps up to limit characters.
func NewOutput(limit int) *Output { return &Output{limit: limit} }

func (o *Output) Write(data []byte) (int, error) {
	if o.chars < o.limit {
		o.head = append(o.head, data...)
	}
	o.chars += utf8.RuneCount(data)
	o.tail = append(o.tail, data...)
	if keep := o.limit / 2 * utf8.UTFMax; len(o.tail) > 2*keep {
		o.tail = o.tail[:copy(o.tail, o.tail[len(o.tail)-keep:])]
	}
	return len(data), nil
}

// Len is how many characters were written.
func (o *Output) Len() int { return o.chars }

// String is Cut at the output's own limit.
func (o *Output) String() string { return o.Cut(o.limit) }

// markerRoom is more than the marker of a cut takes.
const markerRoom = 60

// Cut gives the text, without white space at its end, in at most limit characters. A marker stands for the middle.
func (o *Output) Cut(limit int) string {
	text := string(o.head)
	limit = min(limit, o.limit)
	if o.chars > limit {
		half := max(0, limit-markerRoom) / 2
		start := len(o.tail)
		for range half {
			_, size := utf8.DecodeLastRune(o.tail[:start])
			start -= size
		}
		text = fmt.Sprintf("%.*s\n…[truncated %d chars]…\n%s", half, text, o.chars-2*half, o.tail[start:])
	}
	return strings.TrimRight(text, " \t\r\n")
}

// LastLine is the last line of text that says something, or else fallback.
func LastLine(text, fallback string) string {
	text = strings.TrimSpace(text)
	return cmp.Or(strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:]), fallback)
}
