package target

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/events"
)

const (
	// mapWaitLimit is how long, once for each script, an event with a stack waits for a source map.
	mapWaitLimit = 250 * time.Millisecond
	maxDelayed   = 10_000
	// readPatience is how long a reader of the console waits for one.
	readPatience = time.Second
)

// delayedEvents keeps the tab's events in order behind one that waits for a source map. The loop itself goes on.
type delayedEvents struct {
	queue    []delayedEvent
	released int
	wakeAt   time.Time
}

type delayedEvent struct {
	events.Event
	remap func(*mapping) any // Gives its data. Nil if it only waits its turn.
}

// appendMapped is append for an event whose data may change once a map is loaded.
func (s *state) appendMapped(event events.Event, patience time.Duration, remap func(*mapping) any) {
	m := &mapping{state: s, patience: patience}
	// A veiled event keeps no place to map, and a later remap would bring its text back.
	if event.Data = remap(m); s.veiled() || !m.pending() && len(s.delayed.queue) == 0 {
		s.append(event)
		return
	}
	event.TargetID, event.Lane = s.tab.ID, s.setup.Lane
	s.delay(event, func(m *mapping) any { m.patience = patience; return remap(m) })
}

func (s *state) delay(event events.Event, remap func(*mapping) any) events.Event {
	event = s.tab.env.Log.Preview(event)
	s.delayed.queue = append(s.delayed.queue, delayedEvent{event, remap})
	if len(s.delayed.queue) == 1 || len(s.delayed.queue) > maxDelayed {
		s.release(len(s.delayed.queue) > maxDelayed)
	}
	return event
}

// release stores the delayed events up to the first that still waits, or all of them.
func (s *state) release(all bool) {
	for ; len(s.delayed.queue) > 0; s.delayed.queue, s.delayed.released = s.delayed.queue[1:], s.delayed.released+1 {
		first := s.delayed.queue[0]
		if first.remap != nil {
			m := &mapping{state: s}
			if first.Data = first.remap(m); m.pending() && !all {
				if t := s.tab; m.until != s.delayed.wakeAt {
					s.delayed.wakeAt = m.until
					time.AfterFunc(time.Until(m.until), func() { t.actor.Tell(func(s *state) { s.release(false) }) })
				}
				return
			}
		}
		if stored := s.tab.env.Log.Append(first.Event); first.remap != nil && s.action != nil {
			s.action.observe(stored)
		}
	}
	s.delayed.queue = nil
}

// afterDelayed is Ask, once the events that are delayed now have gone to the log.
func (t *Tab) afterDelayed(run func(*state)) error {
	goal := -1
	return t.actor.Until(context.Background(), func(s *state) bool {
		if goal < 0 {
			goal = s.delayed.released + len(s.delayed.queue)
		}
		if s.delayed.released >= goal {
			run(s)
		}
		return s.delayed.released >= goal
	})
}

// appendConsole stores a line with the places in its source files. Only one with a stack asks for a map.
func (s *state) appendConsole(from *session, event events.Event, stack []place) {
	line, table, patience := event.Data.(*events.Console), from.maps, time.Duration(0)
	if len(line.Stack) > 0 {
		patience = mapWaitLimit
	}
	for _, p := range stack[:min(len(stack), max(1, len(line.Stack)))] {
		table.note(p.ScriptID, p.URL, event.Time)
	}
	s.appendMapped(event, patience, func(m *mapping) any { return m.console(from, table, line, event.Time) })
}

// placeInText is a line of an Error's stack, as console.error(error) shows it.
var placeInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)([a-z-]+://\S+):(\d+):(\d+)\)?$`) })

// console gives a copy of line in its source files, or line itself if no map changes it.
func (m *mapping) console(from *session, table *mapTable, line *events.Console, at time.Time) *events.Console {
	changed := false
	original := func(frame events.Frame) events.Frame {
		if script := table.byURL[frame.URL]; script != nil && frame.Column > 0 && !at.Before(script.since) {
			mapped, source := m.original(from, script, frame)
			frame, changed = mapped, changed || source != nil
		}
		return frame
	}
	out := *line
	top := original(events.Frame{URL: line.URL, Line: line.Line, Column: line.Column, Generated: line.Generated})
	out.URL, out.Line, out.Column, out.Generated, out.Stack = top.URL, top.Line, top.Column, top.Generated, slices.Clone(line.Stack)
	for i, frame := range line.Stack {
		out.Stack[i] = original(frame)
	}
	if line.Generated == "" && strings.Contains(line.Text, "\n    at ") {
		out.Text = placeInText().ReplaceAllStringFunc(line.Text, func(text string) string {
			parts := placeInText().FindStringSubmatch(text)
			frame := events.Frame{URL: parts[1]}
			frame.Line, _ = strconv.Atoi(parts[2])
			frame.Column, _ = strconv.Atoi(parts[3])
			frame = original(frame)
			return fmt.Sprintf("%s:%d:%d%s", frame.URL, frame.Line, frame.Column, text[len(strings.TrimSuffix(text, ")")):])
		})
	}
	if !changed {
		return line
	}
	return new(out)
}

// OriginalLines gives console events' lines in their source files, also where the map was not at hand when they were stored.
func (t *Tab) OriginalLines(ctx context.Context, stored []*events.Event) []*events.Console {
	lines := make([]*events.Console, len(stored))
	for i, event := range stored {
		lines[i] = event.Data.(*events.Console)
	}
	t.awaitMaps(ctx, readPatience, func(m *mapping) {
		for _, from := range m.sessions {
			for i, event := range stored {
				if line := event.Data.(*events.Console); line.Source == from.source() && lines[i].Generated == "" {
					lines[i] = m.console(from, from.maps, line, event.Time)
				}
			}
		}
	})
	return lines
}
