package target

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/events"
)

const (
	maxStack = 10
	// releaseEvery paces the freeing of logged objects, which Chrome would otherwise keep for us.
	releaseEvery = 1000

	fromRuntime, fromLog = 0, 1
)

type stackTrace struct {
	CallFrames []place `json:"callFrames"`
}

// place is a position as Chrome gives it, counted from 0.
type place struct {
	Function string `json:"functionName"`
	ScriptID string `json:"scriptId"`
	URL      string `json:"url"`
	Line     int    `json:"lineNumber"`
	Column   int    `json:"columnNumber"`
}

func (p place) frame() events.Frame {
	return events.Frame{Function: events.Cut(p.Function, 200), URL: cleanURL(p.URL), Line: p.Line + 1, Column: p.Column + 1}
}

type exceptionDetails struct {
	place
	Text      string        `json:"text"`
	Stack     stackTrace    `json:"stackTrace"`
	Exception *remoteObject `json:"exception"`
}

// describe gives the thrown value, with its stack if it has one.
func (e *exceptionDetails) describe() string {
	if e.Exception == nil {
		return e.Text
	}
	return e.Exception.text()
}

var levels = map[string]string{
	"info": "info", "warning": "warning", "error": "error", "assert": "error", "debug": "debug", "verbose": "debug",
}

func (s *state) consoleCalled(from *session, event *struct {
	Type      string         `json:"type"`
	Args      []remoteObject `json:"args"`
	Timestamp float64        `json:"timestamp"`
	Stack     stackTrace     `json:"stackTrace"`
}) {
	if event.Type == "endGroup" {
		return
	}
	line := &events.Console{Level: cmp.Or(levels[event.Type], "log"), Text: formatArguments(event.Args)}
	if event.Type == "assert" {
		line.Text = "Assertion failed: " + line.Text
	}
	locate(line, event.Stack.CallFrames, line.Level == "error" || line.Level == "warning" || event.Type == "trace")
	s.message(from, fromRuntime, event.Timestamp, events.TypeMessage, line, event.Stack.CallFrames)
}

func (s *state) exceptionThrown(from *session, event *struct {
	Timestamp float64          `json:"timestamp"`
	Details   exceptionDetails `json:"exceptionDetails"`
}) {
	details := &event.Details
	line := &events.Console{Level: "error", Text: details.Text}
	// Chrome's text is "Uncaught" or "Uncaught (in promise)"; a replayed one has the message too.
	if thrown, _, _ := strings.Cut(details.describe(), "\n    at "); !strings.HasSuffix(details.Text, thrown) {
		line.Text += " " + thrown
	}
	stack := details.Stack.CallFrames
	if len(stack) == 0 {
		stack = []place{details.place}
	}
	locate(line, stack, true)
	s.message(from, fromRuntime, event.Timestamp, events.TypeException, line, stack)
}

func (s *state) logEntryAdded(from *session, event *struct {
	Entry struct {
		Source    string  `json:"source"`
		Level     string  `json:"level"`
		Text      string  `json:"text"`
		URL       string  `json:"url"`
		Line      *int    `json:"lineNumber"`
		Timestamp float64 `json:"timestamp"`
	} `json:"entry"`
}) {
	entry := &event.Entry
	if entry.Source == "worker" {
		return // The worker's own session reports it, in full.
	}
	line := &events.Console{Level: cmp.Or(levels[entry.Level], "log"), Text: entry.Text, URL: cleanURL(entry.URL), Source: entry.Source}
	if entry.Line != nil {
		line.Line = *entry.Line + 1
	}
	s.message(from, fromLog, entry.Timestamp, events.TypeMessage, line, nil)
}

func locate(line *events.Console, stack []place, keepStack bool) {
	if len(stack) > 0 && stack[0].URL != "" {
		top := stack[0].frame()
		line.URL, line.Line, line.Column = top.URL, top.Line, top.Column
	}
	if keepStack {
		for _, p := range stack[:min(len(stack), maxStack)] {
			line.Stack = append(line.Stack, p.frame())
		}
	}
}

func (s *state) message(from *session, source int, timestampMs float64, eventType string, line *events.Console, stack []place) {
	at := time.UnixMicro(int64(math.Round(timestampMs * 1000)))
	if !at.After(from.replayUntil[source]) {
		return
	}
	from.newest[source], from.replayUntil[source] = at, time.Time{}
	if from.messages++; from.messages%releaseEvery == 0 {
		from.Send("Runtime.releaseObjectGroup", runtime.NewReleaseObjectGroupArgs("console"))
	}
	line.Text = events.MaskAndCut(line.Text, events.MaxText)
	line.Source = cmp.Or(line.Source, from.source())
	s.appendConsole(from, events.Event{Kind: events.KindConsole, Type: eventType, Time: at, CallID: s.callID, Data: line}, stack)
}

func (s *state) contextsCleared(from *session, _ *struct{}) {
	for source, newest := range from.newest {
		if !newest.IsZero() {
			from.replayUntil[source] = newest
		}
	}
	s.forgetScripts(from, 0)
	s.forgetMaps(from)
}

func (s *state) contextDestroyed(from *session, event *struct {
	ID int `json:"executionContextId"`
}) {
	s.forgetScripts(from, event.ID)
}
