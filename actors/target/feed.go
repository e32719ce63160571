package target

import (
	"sync/atomic"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// A handler takes one kind of CDP event on the loop.
type handler struct {
	run func(*state, *session, jsonx.Raw)
	// droppable events are counted as a gap once the mailbox is over its budget.
	droppable bool
}

// on decodes an event into the few fields that its handler uses. One that does
// not fit is passed over: another Chrome may have changed it.
func on[E any](run func(*state, *session, *E)) handler {
	return handler{run: func(s *state, from *session, params jsonx.Raw) {
		event := new(E)
		if len(params) == 0 || jsonx.Unmarshal(params, event) == nil {
			run(s, from, event)
		}
	}}
}

func droppable(h handler) handler { return handler{run: h.run, droppable: true} }

var handlers = map[string]handler{
	"Target.attachedToTarget":   on((*state).childAttached),
	"Target.detachedFromTarget": on((*state).childDetached),
	"Fetch.requestPaused":       on((*state).requestPaused),
	"Fetch.authRequired":        on((*state).authRequired),

	"Runtime.consoleAPICalled":          droppable(on((*state).consoleCalled)),
	"Runtime.exceptionThrown":           droppable(on((*state).exceptionThrown)),
	"Log.entryAdded":                    droppable(on((*state).logEntryAdded)),
	"Runtime.executionContextCreated":   on((*state).contextCreated),
	"Runtime.executionContextsCleared":  on((*state).contextsCleared),
	"Runtime.executionContextDestroyed": on((*state).contextDestroyed),

	// Only the start of a request may be dropped, so that one that was recorded always ends.
	"Network.requestWillBeSent":                  droppable(on((*state).requestWillBeSent)),
	"Network.requestServedFromCache":             on((*state).servedFromCache),
	"Network.responseReceived":                   on((*state).responseReceived),
	"Network.responseReceivedExtraInfo":          {run: (*state).wireResponse},
	"Network.loadingFinished":                    on((*state).loadingEnded),
	"Network.loadingFailed":                      on((*state).loadingEnded),
	"Network.webSocketCreated":                   droppable(on((*state).socketCreated)),
	"Network.webSocketHandshakeResponseReceived": on((*state).responseReceived),
	"Network.webSocketFrameError":                on((*state).socketFailed),
	"Network.webSocketClosed":                    on((*state).loadingEnded),
	"Network.webSocketFrameSent":                 droppable(on(socketFrame(events.TypeSent))),
	"Network.webSocketFrameReceived":             droppable(on(socketFrame(events.TypeReceived))),

	"Page.frameAttached":                 on((*state).frameAttached),
	"Page.frameDetached":                 on((*state).frameDetached),
	"Page.frameRequestedNavigation":      on((*state).navigationRequested),
	"Page.frameStartedNavigating":        on((*state).navigationStarted),
	"Page.frameNavigated":                on((*state).frameNavigated),
	"Page.navigatedWithinDocument":       on((*state).navigatedWithinDocument),
	"Page.domContentEventFired":          on((*state).domContentLoaded),
	"Page.loadEventFired":                on((*state).loadFired),
	"Page.frameStoppedLoading":           on((*state).stoppedLoading),
	"Page.windowOpen":                    on((*state).windowOpened),
	"Page.javascriptDialogOpening":       on((*state).dialogOpening),
	"Page.javascriptDialogClosed":        on((*state).dialogClosed),
	"Page.fileChooserOpened":             on((*state).chooserOpened),
	"Input.dragIntercepted":              on((*state).dragIntercepted),
	"Inspector.targetCrashed":            on((*state).crashed),
	"Inspector.targetReloadedAfterCrash": on((*state).revived),

	"Debugger.scriptParsed":       on((*state).scriptParsed),
	"Debugger.breakpointResolved": on((*state).breakpointResolved),
	"Debugger.paused":             on((*state).paused),
	"Debugger.resumed":            on((*state).resumed),
}

// feedCost is what the process's tabs together have used of feedBudget.
var feedCost atomic.Int64

// receive runs on the connection's reader.
func (t *Tab) receive(event cdpconn.Event) {
	h, wanted := handlers[event.Method]
	if !wanted {
		return
	}
	t.noteTabRequest(event)
	cost := 0
	if h.droppable {
		cost = len(event.Params)
	}
	accepted := t.actor.Offer(cost, func(s *state) {
		s.recordGap()
		if from := s.sessions[event.Session]; from != nil {
			h.run(s, from, event.Params)
		}
	})
	if !accepted {
		t.dropped.Add(1)
	}
}

func (s *state) recordGap() {
	if s.tab.dropped.Load() > 0 {
		s.publish(events.KindTarget, events.TypeGap, &events.Target{Dropped: int(s.tab.dropped.Swap(0))})
	}
}
