package debug

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsvalue"
	"github.com/cdp-node/cdp-node/internal/sourcemap"
)

// Mapping is one attempt to translate places into their source files. It uses the maps
// that are at hand, asks for the missing ones, and notes how long those are worth waiting for.
type Mapping struct {
	state    *State
	patience time.Duration
	until    time.Time
}

// Mapping starts an attempt. patience counts from when a map was first wanted; with none, no map is asked for.
func (d *State) Mapping(patience time.Duration) *Mapping {
	return &Mapping{state: d, patience: patience}
}

// Pending reports whether a later attempt may do better.
func (m *Mapping) Pending() bool { return time.Now().Before(m.until) }

// Until is when the missing maps are no longer worth waiting for.
func (m *Mapping) Until() time.Time { return m.until }

// original gives a frame in its source file, with that file. Without a map, it gives the frame as it is.
func (m *Mapping) original(from *Session, script *mappedScript, frame events.Frame) (events.Frame, *sourcemap.Source) {
	if script == nil || frame.Generated != "" {
		return frame, nil
	}
	if script.phase != settled && m.patience > 0 {
		m.state.wantMap(from, script)
		if until := script.wantedAt.Add(m.patience); until.After(m.until) {
			m.until = until
		}
	}
	if script.sourceMap == nil {
		return frame, nil
	}
	at := sourcemap.Position{Line: frame.Line - 1 - script.StartLine, Column: frame.Column - 1}
	if at.Line == 0 {
		at.Column -= script.StartColumn
	}
	source, at := script.sourceMap.Original(at)
	if source == nil {
		return frame, nil
	}
	frame.Generated = fmt.Sprintf("%s:%d:%d", frame.URL, frame.Line, frame.Column)
	frame.URL = m.state.config.ShowURL(source.URL)
	frame.Line, frame.Column = at.Line+1, at.Column+1
	return frame, source
}

// Pause gives a copy of a stop with its frames in their source files.
func (m *Mapping) Pause(stop *Pause) *Pause {
	out := *stop
	out.CallFrames = slices.Clone(stop.CallFrames)
	for i := range out.CallFrames {
		frame := &out.CallFrames[i]
		script := stop.session.maps.byID[frame.ScriptID]
		generated := events.Frame{URL: frame.ScriptURL, Line: frame.Line, Column: frame.Column, Generated: frame.Generated}
		at, source := m.original(stop.session, script, generated)
		frame.ScriptURL = at.URL
		frame.Line, frame.Column = at.Line, at.Column
		frame.Generated = at.Generated
		if i == 0 && source != nil {
			out.source = source
			out.fetcher = m.state.fetcherFor(stop.session, script)
		}
	}
	return &out
}

// Message is a console line, with the scripts that its places refer to.
type Message struct {
	line    *events.Console
	at      time.Time
	session *Session
	scripts *mapTable
}

// Message ties a line that was logged at a time to the session's present scripts. stack, if known, tells which those were.
func (s *Session) Message(line *events.Console, at time.Time, stack []jsvalue.Place) Message {
	for _, p := range stack[:min(len(stack), max(1, len(line.Stack)))] {
		s.maps.note(p.ScriptID, p.URL, at)
	}
	return Message{line: line, at: at, session: s, scripts: s.maps}
}

// placeInText ends a line of an Error's stack, as console.error(error) shows it.
var placeInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)([a-z-]+://\S+):(\d+):(\d+)(\)?)$`) })

// Console gives a copy of a message's line with its places in their source files, or the line itself if no map changes it.
func (m *Mapping) Console(message Message) *events.Console {
	changed := false
	original := func(frame events.Frame) events.Frame {
		script := message.scripts.byURL[frame.URL]
		if script == nil || frame.Column <= 0 || message.at.Before(script.since) {
			return frame
		}
		mapped, source := m.original(message.session, script, frame)
		changed = changed || source != nil
		return mapped
	}
	line := message.line
	out := *line
	top := original(events.Frame{URL: line.URL, Line: line.Line, Column: line.Column, Generated: line.Generated})
	out.URL = top.URL
	out.Line, out.Column = top.Line, top.Column
	out.Generated = top.Generated
	out.Stack = slices.Clone(line.Stack)
	for i, frame := range line.Stack {
		out.Stack[i] = original(frame)
	}
	if line.Generated == "" && strings.Contains(line.Text, "\n    at ") {
		out.Text = replacePlaces(line.Text, original)
	}
	if !changed {
		return line
	}
	return new(out)
}

// replacePlaces rewrites each place of a stack that is spelled out in text.
func replacePlaces(text string, replace func(events.Frame) events.Frame) string {
	return placeInText().ReplaceAllStringFunc(text, func(place string) string {
		parts := placeInText().FindStringSubmatch(place)
		frame := events.Frame{URL: parts[1]}
		frame.Line, _ = strconv.Atoi(parts[2])
		frame.Column, _ = strconv.Atoi(parts[3])
		frame = replace(frame)
		return fmt.Sprintf("%s:%d:%d%s", frame.URL, frame.Line, frame.Column, parts[4])
	})
}
