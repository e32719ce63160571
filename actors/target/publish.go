package target

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/actors/target/debug"
	"github.com/cdp-node/cdp-node/events"
)

const (
	// mapWaitLimit is how long, once for each script, an event with a stack waits for a source map.
	mapWaitLimit = 250 * time.Millisecond
	maxDelayed   = 10_000
)

// callStack is the calls under way in a tab, oldest first. They may end in any order.
type callStack []string

// current is the call that new events are marked with: the newest.
func (c callStack) current() string {
	if len(c) == 0 {
		return ""
	}
	return c[len(c)-1]
}

// without drops the newest entry of a call.
func (c callStack) without(callID string) callStack {
	for i, id := range slices.Backward(c) {
		if id == callID {
			return slices.Delete(c, i, i+1)
		}
	}
	return c
}

// Attribute marks the tab's events with a call until done is called. Of calls that overlap, the newest counts.
func (t *Tab) Attribute(callID string) (done func()) {
	t.actor.Tell(func(s *state) { s.calls = append(s.calls, callID) })
	return sync.OnceFunc(func() {
		t.actor.Tell(func(s *state) { s.calls = s.calls.without(callID) })
	})
}

// publish appends an event of the call under way, and returns it as it is stored.
func (s *state) publish(kind events.Kind, eventType string, data any) events.Event {
	return s.append(events.Event{Kind: kind, Type: eventType, Data: data, CallID: s.calls.current()})
}

func (s *state) append(event events.Event) events.Event {
	event.TargetID = s.tab.ID
	event.Lane = s.setup.Lane
	if s.withholds(event.Data) {
		event.Data = events.Withhold(event.Kind, event.Data)
	}
	if len(s.delayed.queue) > 0 {
		event = s.delay(delayedEvent{Event: event})
	} else {
		event = s.tab.Env.Log.Append(event)
	}
	if s.action != nil {
		s.action.observe(event)
	}
	return event
}

// withholds reports whether an event may tell of what a person entered. A request that ever may is withheld to its end.
func (s *state) withholds(data any) bool {
	private := s.tab.Status().Private()
	r, isRequest := data.(*events.Request)
	if !isRequest {
		return private
	}
	private = private || s.withheldRequests[r.RequestID]
	if private && r.Pending {
		s.withheldRequests[r.RequestID] = true
	} else {
		delete(s.withheldRequests, r.RequestID)
	}
	return private
}

// delayedEvents keeps the tab's events in order behind one that waits for a source map. The loop itself goes on.
type delayedEvents struct {
	queue  []delayedEvent
	stored int // How many have left the queue so far.
	wakeAt time.Time
}

type delayedEvent struct {
	events.Event
	remap    func(*debug.Mapping) any // Gives its data. Nil if it only waits its turn.
	patience time.Duration
}

// appendMapped is append for an event whose data may change once a source map is loaded.
func (s *state) appendMapped(event events.Event, patience time.Duration, remap func(*debug.Mapping) any) {
	mapping := s.debugger.Mapping(patience)
	event.Data = remap(mapping)
	// A withheld event keeps no place to map, and a later remap would bring its text back.
	if s.tab.Status().Private() || !mapping.Pending() && len(s.delayed.queue) == 0 {
		s.append(event)
		return
	}
	event.TargetID = s.tab.ID
	event.Lane = s.setup.Lane
	s.delay(delayedEvent{Event: event, remap: remap, patience: patience})
}

// delay queues an event, and returns it as it will be stored.
func (s *state) delay(event delayedEvent) events.Event {
	event.Event = s.tab.Env.Log.Preview(event.Event)
	s.delayed.queue = append(s.delayed.queue, event)
	switch waiting := len(s.delayed.queue); {
	case waiting == 1:
		s.storeReady()
	case waiting > maxDelayed:
		s.storeDelayed(true)
	}
	return event.Event
}

func (s *state) storeReady() { s.storeDelayed(false) }

// storeDelayed stores the delayed events up to the first that still waits for a map, or all of them.
func (s *state) storeDelayed(all bool) {
	for len(s.delayed.queue) > 0 {
		first := s.delayed.queue[0]
		if first.remap != nil {
			mapping := s.debugger.Mapping(first.patience)
			first.Data = first.remap(mapping)
			if mapping.Pending() && !all {
				s.retryDelayedAt(mapping.Until())
				return
			}
		}
		stored := s.tab.Env.Log.Append(first.Event)
		if first.remap != nil && s.action != nil { // append has shown the others to the action.
			s.action.observe(stored)
		}
		s.delayed.queue = s.delayed.queue[1:]
		s.delayed.stored++
	}
	s.delayed.queue = nil
}

func (s *state) retryDelayedAt(when time.Time) {
	if when.Equal(s.delayed.wakeAt) {
		return
	}
	s.delayed.wakeAt = when
	actor := s.tab.actor
	time.AfterFunc(time.Until(when), func() { actor.Tell((*state).storeReady) })
}

// askAfterDelayed runs a question once the events that are delayed now have gone to the log. mapWaitLimit bounds that.
func (t *Tab) askAfterDelayed(question func(*state)) error {
	goal := -1
	return t.actor.Until(context.Background(), func(s *state) bool {
		if goal < 0 {
			goal = s.delayed.stored + len(s.delayed.queue)
		}
		if s.delayed.stored < goal {
			return false
		}
		question(s)
		return true
	})
}
