package target

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/actors/target/debug"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsvalue"
	"github.com/cdp-node/cdp-node/internal/mask"
)

const (
	maxStack = 10
	// releaseEvery paces the freeing of logged objects, which Chrome would otherwise keep for the node.
	releaseEvery = 1000
)

var levels = map[string]string{
	"info": "info", "warning": "warning", "error": "error", "assert": "error", "debug": "debug", "verbose": "debug",
}

// replayFilter recognises the old messages that Chrome sends again, on attach and on a return through history.
type replayFilter struct {
	newest      time.Time
	replayUntil time.Time
}

func (f *replayFilter) isNew(at time.Time) bool {
	if !at.After(f.replayUntil) {
		return false
	}
	f.newest = at
	f.replayUntil = time.Time{}
	return true
}

func (f *replayFilter) expectReplay() {
	if !f.newest.IsZero() {
		f.replayUntil = f.newest
	}
}

func fromMilliseconds(timestamp float64) time.Time {
	return time.UnixMicro(int64(math.Round(timestamp * 1000)))
}

type consoleCall struct {
	Type      string           `json:"type"`
	Args      []jsvalue.Object `json:"args"`
	Timestamp float64          `json:"timestamp"`
	Stack     jsvalue.Stack    `json:"stackTrace"`
}

func (s *state) consoleCalled(from *session, event *consoleCall) {
	at := fromMilliseconds(event.Timestamp)
	if event.Type == "endGroup" || !from.fromRuntime.isNew(at) {
		return
	}
	line := &events.Console{Level: cmp.Or(levels[event.Type], "log"), Text: jsvalue.FormatArguments(event.Args)}
	if event.Type == "assert" {
		line.Text = "Assertion failed: " + line.Text
	}
	keepStack := line.Level == "error" || line.Level == "warning" || event.Type == "trace"
	locate(line, event.Stack.CallFrames, keepStack)
	s.publishLine(from, events.TypeMessage, at, line, event.Stack.CallFrames)
}

type thrownException struct {
	Timestamp float64           `json:"timestamp"`
	Details   jsvalue.Exception `json:"exceptionDetails"`
}

func (s *state) exceptionThrown(from *session, event *thrownException) {
	at := fromMilliseconds(event.Timestamp)
	if !from.fromRuntime.isNew(at) {
		return
	}
	details := &event.Details
	line := &events.Console{Level: "error", Text: details.Text}
	// Chrome's text is "Uncaught" or "Uncaught (in promise)"; a replayed one has the message too.
	if thrown, _, _ := strings.Cut(details.Describe(), "\n    at "); !strings.HasSuffix(details.Text, thrown) {
		line.Text += " " + thrown
	}
	stack := details.Stack.CallFrames
	if len(stack) == 0 {
		stack = []jsvalue.Place{details.Place}
	}
	locate(line, stack, true)
	s.publishLine(from, events.TypeException, at, line, stack)
}

type logEntry struct {
	Entry struct {
		Source    string  `json:"source"`
		Level     string  `json:"level"`
		Text      string  `json:"text"`
		URL       string  `json:"url"`
		Line      *int    `json:"lineNumber"`
		Timestamp float64 `json:"timestamp"`
	} `json:"entry"`
}

func (s *state) logEntryAdded(from *session, event *logEntry) {
	entry := &event.Entry
	if entry.Source == "worker" {
		return // The worker's own session reports it, in full.
	}
	at := fromMilliseconds(entry.Timestamp)
	if from.Kind == "page" && strings.HasPrefix(entry.Text, throttleWarning) {
		s.throttled(at)
	}
	if !from.fromLog.isNew(at) {
		return
	}
	line := &events.Console{Level: cmp.Or(levels[entry.Level], "log"), Text: entry.Text, URL: CleanURL(entry.URL), Source: entry.Source}
	if entry.Line != nil {
		line.Line = *entry.Line + 1
	}
	s.publishLine(from, events.TypeMessage, at, line, nil)
}

// locate gives a line the place that logged it.
func locate(line *events.Console, stack []jsvalue.Place, keepStack bool) {
	if len(stack) > 0 && stack[0].URL != "" {
		top := frameAt(stack[0])
		line.URL = top.URL
		line.Line, line.Column = top.Line, top.Column
	}
	if keepStack {
		for _, p := range stack[:min(len(stack), maxStack)] {
			line.Stack = append(line.Stack, frameAt(p))
		}
	}
}

func frameAt(p jsvalue.Place) events.Frame {
	return events.Frame{Function: events.Cut(p.Function, 200), URL: CleanURL(p.URL), Line: p.Line + 1, Column: p.Column + 1}
}

// publishLine stores a line with the places in its source files. Only one that keeps a stack asks for a map.
func (s *state) publishLine(from *session, eventType string, at time.Time, line *events.Console, stack []jsvalue.Place) {
	from.messages++
	if from.messages%releaseEvery == 0 {
		from.Send("Runtime.releaseObjectGroup", runtime.NewReleaseObjectGroupArgs("console"))
	}
	line.Text = mask.TextUpTo(line.Text, events.MaxText)
	line.Source = cmp.Or(line.Source, from.Source())
	var patience time.Duration
	if len(line.Stack) > 0 {
		patience = mapWaitLimit
	}
	message := from.Message(line, at, stack)
	event := events.Event{Kind: events.KindConsole, Type: eventType, Time: at, CallID: s.calls.current()}
	s.appendMapped(event, patience, func(m *debug.Mapping) any { return m.Console(message) })
}

func (s *state) contextsCleared(from *session, _ *struct{}) {
	from.fromRuntime.expectReplay()
	from.fromLog.expectReplay()
	s.debugger.NewDocument(from.Session, from.fromRuntime.newest)
}

type destroyedContext struct {
	ID int `json:"executionContextId"`
}

func (s *state) contextDestroyed(from *session, event *destroyedContext) {
	s.debugger.ForgetScripts(from.Session, event.ID)
}
