// Package consoleline turns the events in which Chrome reports console output into lines.
package consoleline

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsvalue"
)

const maxStack = 10

var levels = map[string]string{
	"info": "info", "warning": "warning", "error": "error", "assert": "error", "debug": "debug", "verbose": "debug",
}

// Line is a console line whose text is not masked yet.
type Line struct {
	events.Console
	Type   string          // Of its event.
	Places []jsvalue.Place // Its stack as Chrome gave it, with the ids of the scripts.
}

// ShowURL makes a URL fit to store.
type ShowURL func(string) string

// Timestamp is a time in milliseconds since 1970.
type Timestamp float64

// Time converts it.
func (t Timestamp) Time() time.Time { return time.UnixMicro(int64(math.Round(float64(t) * 1000))) }

// Call is Runtime.consoleAPICalled.
type Call struct {
	Type      string           `json:"type"`
	Args      []jsvalue.Object `json:"args"`
	Timestamp Timestamp        `json:"timestamp"`
	Stack     jsvalue.Stack    `json:"stackTrace"`
}

// Line words the call. Only errors, warnings and traces keep their stack.
func (c *Call) Line(show ShowURL) *Line {
	line := &Line{Type: events.TypeMessage, Places: c.Stack.CallFrames}
	line.Level = cmp.Or(levels[c.Type], "log")
	line.Text = jsvalue.FormatArguments(c.Args)
	if c.Type == "assert" {
		line.Text = "Assertion failed: " + line.Text
	}
	line.locate(show, line.Level == "error" || line.Level == "warning" || c.Type == "trace")
	return line
}

// Thrown is Runtime.exceptionThrown.
type Thrown struct {
	Timestamp Timestamp         `json:"timestamp"`
	Details   jsvalue.Exception `json:"exceptionDetails"`
}

// Line words the exception.
func (t *Thrown) Line(show ShowURL) *Line {
	details := &t.Details
	line := &Line{Type: events.TypeException, Places: details.Stack.CallFrames}
	line.Level = "error"
	line.Text = details.Text
	// Chrome's text is "Uncaught" or "Uncaught (in promise)"; a replayed one has the message too.
	if thrown, _, _ := strings.Cut(details.Describe(), "\n    at "); !strings.HasSuffix(details.Text, thrown) {
		line.Text += " " + thrown
	}
	if len(line.Places) == 0 {
		line.Places = []jsvalue.Place{details.Place}
	}
	line.locate(show, true)
	return line
}

// Entry is a message of Chrome's own, from Log.entryAdded.
type Entry struct {
	Source     string    `json:"source"`
	Level      string    `json:"level"`
	Text       string    `json:"text"`
	URL        string    `json:"url"`
	LineNumber *int      `json:"lineNumber"`
	Timestamp  Timestamp `json:"timestamp"`
}

// Line words the entry.
func (e *Entry) Line(show ShowURL) *Line {
	line := &Line{Type: events.TypeMessage}
	line.Console = events.Console{Level: cmp.Or(levels[e.Level], "log"), Text: e.Text, URL: show(e.URL), Source: e.Source}
	if e.LineNumber != nil {
		line.Line = *e.LineNumber + 1
	}
	return line
}

// locate gives a line the place that logged it.
func (l *Line) locate(show ShowURL, keepStack bool) {
	frameAt := func(p jsvalue.Place) events.Frame {
		return events.Frame{Function: events.Cut(p.Function, 200), URL: show(p.URL), Line: p.Line + 1, Column: p.Column + 1}
	}
	if len(l.Places) > 0 && l.Places[0].URL != "" {
		top := frameAt(l.Places[0])
		l.URL = top.URL
		l.Line, l.Column = top.Line, top.Column
	}
	if keepStack {
		for _, p := range l.Places[:min(len(l.Places), maxStack)] {
			l.Stack = append(l.Stack, frameAt(p))
		}
	}
}

// ReplayFilter recognises the old messages that Chrome sends again, on attach and on a return through history.
type ReplayFilter struct {
	Newest      time.Time // Of the messages that were new.
	ReplayUntil time.Time // Messages up to this time are old, until a newer one has come.
}

// IsNew takes the time of the next message.
func (f *ReplayFilter) IsNew(at time.Time) bool {
	if !at.After(f.ReplayUntil) {
		return false
	}
	f.Newest = at
	f.ReplayUntil = time.Time{}
	return true
}

// ExpectReplay is for a new document, which may be an old one come back.
func (f *ReplayFilter) ExpectReplay() {
	if !f.Newest.IsZero() {
		f.ReplayUntil = f.Newest
	}
}
