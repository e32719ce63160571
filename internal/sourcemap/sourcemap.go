// Package sourcemap reads version 3 source maps (ECMA-426), and looks places up
// in both directions. Lines and columns count from 0.
package sourcemap

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"net/url"
	"slices"
	"sort"
	"strings"

	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// maxSegments bounds a map's memory at about 80 MB.
const maxSegments = 4 << 20

var errMappings = errors.New("its mappings are malformed")

// Position is a place in a file.
type Position struct{ Line, Column int }

// Source is an original file.
type Source struct {
	URL     string
	Content *string // Nil if the map leaves it out.
}

// Map is a parsed source map. It never changes.
type Map struct {
	sources  []Source
	segments []segment // In the order of the generated file.
}

type segment struct {
	line, column                     int32
	source, sourceLine, sourceColumn int32 // source is -1 where the code has no original.
}

type file struct {
	Version    int       `json:"version"`
	SourceRoot string    `json:"sourceRoot"`
	Sources    []string  `json:"sources"`
	Contents   []*string `json:"sourcesContent"`
	Mappings   string    `json:"mappings"`
	Sections   []struct {
		Offset struct{ Line, Column int32 } `json:"offset"`
		Map    file                         `json:"map"`
	} `json:"sections"`
}

// Parse reads a map whose sources are relative to base.
func Parse(data []byte, base *url.URL) (*Map, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if bytes.HasPrefix(data, []byte(")]}")) { // A guard against being run as a script.
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	var f file
	if jsonx.Unmarshal(data, &f) != nil || f.Version != 3 {
		return nil, errors.New("it is not a version 3 source map")
	}
	m := &Map{}
	if err := m.add(&f, base, 0, 0); err != nil {
		return nil, err
	}
	for _, section := range f.Sections {
		if err := m.add(&section.Map, base, section.Offset.Line, section.Offset.Column); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(m.segments, func(a, b segment) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.column, b.column))
	})
	return m, nil
}

func (m *Map) add(f *file, base *url.URL, line, column int32) error {
	first := int32(len(m.sources))
	for i, name := range f.Sources {
		if f.SourceRoot != "" && !strings.Contains(name, "://") {
			name = strings.TrimSuffix(f.SourceRoot, "/") + "/" + name
		}
		if address, err := base.Parse(name); err == nil && !strings.Contains(name, "://") {
			name = address.String()
		}
		source := Source{URL: name}
		if i < len(f.Contents) {
			source.Content = f.Contents[i]
		}
		m.sources = append(m.sources, source)
	}
	at := segment{line: line, column: column, source: first}
	for group := range strings.SplitSeq(f.Mappings, ";") {
		for text := range strings.FieldsFuncSeq(group, func(r rune) bool { return r == ',' }) {
			steps, count := decode(text)
			at.column += steps[0]
			at.source += steps[1]
			at.sourceLine += steps[2]
			at.sourceColumn += steps[3]
			next := at
			switch {
			case len(m.segments) == maxSegments:
				return errors.New("it has too many mappings")
			case count == 1:
				next.source = -1
			case count < 4 || at.source < first || int(at.source) >= len(m.sources) || at.sourceLine < 0 || at.sourceColumn < 0:
				return errMappings
			}
			m.segments = append(m.segments, next)
		}
		at.line++
		at.column = 0
	}
	return nil
}

// A number is written as base64 digits of five bits each, the lowest first. Its own lowest bit is its sign.
const (
	digits     = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	digitBits  = 5
	digitMask  = 1<<digitBits - 1
	moreDigits = 1 << digitBits
)

// decode reads a segment's base64 numbers. The count is 0 if they are malformed.
func decode(text string) (numbers [5]int32, count int) {
	var value, shift int64
	for i := range len(text) {
		digit := int64(strings.IndexByte(digits, text[i]))
		value |= (digit & digitMask) << shift
		if digit < 0 || shift > 30 || value > math.MaxUint32 || count == len(numbers) {
			return numbers, 0
		}
		shift += digitBits
		if digit&moreDigits != 0 {
			continue
		}
		numbers[count] = int32(value >> 1)
		if value&1 == 1 {
			numbers[count] = -numbers[count]
		}
		count++
		value, shift = 0, 0
	}
	if shift != 0 {
		return numbers, 0
	}
	return numbers, count
}

// Size is about how many bytes the map holds.
func (m *Map) Size() int {
	size := 20 * cap(m.segments)
	for _, source := range m.sources {
		size += len(source.URL)
		if source.Content != nil {
			size += len(*source.Content)
		}
	}
	return size
}

// Original finds where generated code came from. The source is nil if the map does not say.
func (m *Map) Original(at Position) (*Source, Position) {
	i := sort.Search(len(m.segments), func(i int) bool {
		return int(m.segments[i].line) > at.Line || int(m.segments[i].line) == at.Line && int(m.segments[i].column) > at.Column
	}) - 1
	if i < 0 || int(m.segments[i].line) != at.Line || m.segments[i].source < 0 {
		return nil, Position{}
	}
	found := m.segments[i]
	return &m.sources[found.source], Position{int(found.sourceLine), int(found.sourceColumn)}
}

// Generated gives, for each source whose URL contains urlPart, the first code
// that came from a place or from the nearest line after it. named reports whether there is such a source.
func (m *Map) Generated(urlPart string, from Position) (places []Position, named bool) {
	best := make([]*segment, len(m.sources))
	wanted := make([]bool, len(m.sources))
	for i, source := range m.sources {
		plain, _ := url.PathUnescape(source.URL)
		wanted[i] = strings.Contains(source.URL, urlPart) || strings.Contains(plain, urlPart)
	}
	if !slices.Contains(wanted, true) {
		return nil, false
	}
	for i, s := range m.segments {
		before := int(s.sourceLine) < from.Line || int(s.sourceLine) == from.Line && int(s.sourceColumn) < from.Column
		if s.source < 0 || !wanted[s.source] || before {
			continue
		}
		if other := best[s.source]; other == nil || s.sourceLine < other.sourceLine {
			best[s.source] = &m.segments[i]
		}
	}
	for _, s := range best {
		if s != nil {
			places = append(places, Position{int(s.line), int(s.column)})
		}
	}
	return places, true
}
