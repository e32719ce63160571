package events

import (
	"fmt"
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
	e.Kind.traits().summarize(&s, e.Type, e.Data)
	return strings.Join(s.parts, " "), s.severity
}

type summary struct {
	limit    int
	parts    []string
	severity Severity
}

func (s *summary) add(parts ...string) {
	for _, part := range parts {
		if part == "" {
			continue
		}
		part = Cut(part, s.limit)
		if strings.ContainsFunc(part, steersTerminal) {
			part = strconv.Quote(part)
		}
		s.parts = append(s.parts, part)
	}
}

func steersTerminal(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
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

func summarizeConsole(s *summary, _ string, c *Console) {
	s.add(c.Level, c.Text)
	s.place(Frame{URL: c.URL, Line: c.Line})
	switch c.Level {
	case "error":
		s.severity = Failure
	case "warning":
		s.severity = Warning
	}
}

func summarizeRequest(s *summary, eventType string, r *Request) {
	s.add(eventType, r.Method, r.URL)
	if r.Status != 0 {
		s.add(strconv.Itoa(r.Status))
	}
	s.add(r.ErrorText)
	if !r.Pending {
		s.add(fmt.Sprintf("%.0fms", r.DurationMs))
	}
	s.failsIf(r.Failed())
}

func summarizeFrame(s *summary, eventType string, w *WebSocket) {
	s.add(eventType, strconv.Itoa(w.Size)+"B", w.Payload)
}

func summarizePage(s *summary, eventType string, p *Page) {
	s.add(eventType)
	switch {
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

func summarizeTarget(s *summary, eventType string, t *Target) {
	s.add(eventType, t.Type, t.URL)
	s.dropped(t.Dropped)
}

func summarizeCall(s *summary, eventType string, c *Call) {
	s.add(c.Tool)
	if eventType == TypeStarted {
		s.add(eventType)
		return
	}
	s.add(string(c.Args), c.Outcome, fmt.Sprintf("%.0fms", c.DurationMs))
	s.failsIf(c.Outcome != "ok")
}

func summarizeNode(s *summary, eventType string, n *Node) {
	s.add(eventType, n.Phase, n.Version, n.Error)
	s.dropped(n.Dropped)
	s.failsIf(n.Error != "")
}
