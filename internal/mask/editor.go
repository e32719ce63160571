package mask

import "strings"

// editor replaces parts of a text, from left to right. It copies nothing until a part really changes.
type editor struct {
	text string
	done int // The text before this is in out.
	out  strings.Builder
}

func (e *editor) replace(start, end int, with string) {
	if e.text[start:end] == with {
		return
	}
	e.out.WriteString(e.text[e.done:start])
	e.out.WriteString(with)
	e.done = end
}

func (e *editor) result() string {
	if e.done == 0 {
		return e.text
	}
	e.out.WriteString(e.text[e.done:])
	return e.out.String()
}
