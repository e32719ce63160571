package events

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Severity says how much attention an event deserves.
type Severity int

// The severities.
const (
	Routine Severity = iota
	Warning
	Failure
)

// Summary says what happened in one line, in which each piece of text keeps
// about limit bytes. Text with control characters is quoted, so the line is safe on a terminal.
func (e *Event) Summary(limit int) (string, Severity) {
	s := summary{limit: limit}
	switch data := e.Data.(type) {
	case *Console:
		s.add(data.Level, data.Text)
		s.place(Frame{URL: data.URL, Line: data.Line})
		s.severity = map[string]Severity{"error": Failure, "warning": Warning}[data.Level]
	case *Request:
		s.request(e.Type, data)
	case *WebSocket:
		s.add(e.Type, strconv.Itoa(data.Size)+"B", data.Payload)
	case *Page:
		s.page(e.Type, data)
	case *Target:
		s.add(e.Type, data.Type, data.URL)
		s.dropped(data.Dropped)
	case *Call:
		s.call(e.Type, data)
	case *Lane:
		s.add(e.Type, data.Reason)
	case *Node:
		s.add(e.Type, data.Phase, data.Version, data.Error)
		s.dropped(data.Dropped)
		s.failsIf(data.Error != "")
	default:
		s.add(e.Type)
	}
	return strings.Join(s.parts, " "), s.severity
}

type summary struct {
	limit    int
	parts    []string
	severity Severity
}

func (s *summary) add(parts ...string) {
	for _, part := range slices.DeleteFunc(parts, func(part string) bool { return part == "" }) {
		if part = Cut(part, s.limit); strings.ContainsFunc(part, func(r rune) bool {
			return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
		}) {
			part = strconv.Quote(part)
		}
		s.parts = append(s.parts, part)
	}
}

func (s *summary) failsIf(failed bool) {
	if failed {
		s.severity = Failure
	}
}

func (s *summary) place(at Frame) {
	if at.URL != "" && at.Line > 0 {
		s.add(fmt.Sprintf("(%s:%d)", at.URL, at.Line))
	}
}

func (s *summary) dropped(count int) {
	if count > 0 {
		s.add(fmt.Sprintf("%d events were not recorded", count))
		s.severity = Failure
	}
}

func (s *summary) request(eventType string, r *Request) {
	if s.add(eventType, r.Method, r.URL); r.Status != 0 {
		s.add(strconv.Itoa(r.Status))
	}
	if s.add(r.ErrorText); !r.Pending {
		s.add(fmt.Sprintf("%.0fms", r.DurationMs))
	}
	s.failsIf(r.Failed())
}

func (s *summary) page(eventType string, p *Page) {
	switch s.add(eventType); {
	case p.Dialog != nil:
		s.add(p.Dialog.Type, p.Dialog.Message)
		s.severity = Warning
	case p.Download != nil:
		s.add(p.Download.State, p.Download.Name)
	case p.Pause != nil:
		s.add(p.Pause.Reason)
		s.place(p.Pause.Frame)
		s.severity = Warning
	default:
		s.add(p.URL)
	}
	s.failsIf(eventType == TypeCrash)
}

func (s *summary) call(eventType string, c *Call) {
	if s.add(c.Tool); eventType == TypeStarted {
		s.add(eventType)
		return
	}
	s.add(string(c.Args), c.Outcome, fmt.Sprintf("%.0fms", c.DurationMs))
	s.failsIf(c.Outcome != "ok")
}
