package target

import (
	"cmp"
	"strings"
	"time"

	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/actors/target/debug"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/consoleline"
	"github.com/cdp-node/cdp-node/internal/mask"
)

// releaseEvery paces the freeing of logged objects, which Chrome would otherwise keep for the node.
const releaseEvery = 1000

func (s *state) consoleCalled(from *session, event *consoleline.Call) {
	at := event.Timestamp.Time()
	if event.Type != "endGroup" && from.fromRuntime.IsNew(at) {
		s.publishLine(from, at, event.Line(CleanURL))
	}
}

func (s *state) exceptionThrown(from *session, event *consoleline.Thrown) {
	if at := event.Timestamp.Time(); from.fromRuntime.IsNew(at) {
		s.publishLine(from, at, event.Line(CleanURL))
	}
}

func (s *state) logEntryAdded(from *session, event *struct{ Entry consoleline.Entry }) {
	entry := &event.Entry
	if entry.Source == "worker" {
		return // The worker's own session reports it, in full.
	}
	at := entry.Timestamp.Time()
	if from.Kind == "page" && strings.HasPrefix(entry.Text, throttleWarning) {
		s.throttled(at)
	}
	if from.fromLog.IsNew(at) {
		s.publishLine(from, at, entry.Line(CleanURL))
	}
}

// publishLine stores a line with the places in its source files. Only one that keeps a stack asks for a map.
func (s *state) publishLine(from *session, at time.Time, line *consoleline.Line) {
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
	message := from.Message(&line.Console, at, line.Places)
	event := events.Event{Kind: events.KindConsole, Type: line.Type, Time: at, CallID: s.calls.current()}
	s.appendMapped(event, patience, func(m *debug.Mapping) any { return m.Console(message) })
}

func (s *state) contextsCleared(from *session, _ *struct{}) {
	from.fromRuntime.ExpectReplay()
	from.fromLog.ExpectReplay()
	s.debugger.NewDocument(from.Session, from.fromRuntime.Newest)
}

type destroyedContext struct {
	ID int `json:"executionContextId"`
}

func (s *state) contextDestroyed(from *session, event *destroyedContext) {
	s.debugger.ForgetScripts(from.Session, event.ID)
}
