package target

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mafredri/cdp/protocol/network"
	cdptarget "github.com/mafredri/cdp/protocol/target"

	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/emulation"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// state belongs to the tab's loop.
type state struct {
	tab      *Tab
	setup    Setup
	callID   string
	past     past
	sessions map[string]*session
	action   *action // The one under way, which collects its effects.

	page     pageState
	network  networkState
	debugger debuggerState
	refs     map[int]nodeRef
	delayed  delayedEvents
	mapSlots chan struct{}

	veiledRequests map[string]bool

	unconfirmed  []*cdpconn.Pending // The setup's latest commands.
	granted      map[grant]bool
	sharesWorker bool
}

// session is the tab itself, a cross-site frame or a dedicated worker.
type session struct {
	cdpconn.Session
	kind         string // Its target type.
	parent       string
	targetID     string
	maps         *mapTable
	messages     int
	arming       int // Debugger commands that are still unanswered.
	whenArmed    func()
	emulated     emulation.Options
	interception interception
	// Chrome replays old messages on attach and on a return through history.
	// For each of its two sources: the newest seen, and how far a replay may go.
	newest, replayUntil [2]time.Time
}

// source labels the session's events.
func (s *session) source() string { return strings.TrimPrefix(s.kind, "page") }

func (s *session) hasDocuments() bool { return s.kind == "page" || s.kind == "iframe" }

// past is what an earlier attachment left in the log.
type past struct {
	lastMessage time.Time
	loaderID    string
}

func newState(t *Tab, setup Setup) *state {
	return &state{
		tab: t, setup: setup, sessions: map[string]*session{}, refs: map[int]nodeRef{}, veiledRequests: map[string]bool{}, granted: map[grant]bool{},
		page:     pageState{documents: map[string]*document{}, downloads: map[string]bool{}},
		network:  networkState{open: map[string]*request{}, early: map[string]mark{}},
		debugger: debuggerState{scripts: map[scriptKey]*Script{}},
	}
}

// A handler takes one kind of CDP event.
type handler struct {
	run func(*state, *session, jsonx.Raw)
	// bulk events may be dropped, and counted, once the mailbox is over budget.
	bulk bool
}

// on decodes an event into the few fields that its handler uses. One that does
// not fit is passed over: another Chrome may have changed it.
func on[E any](run func(*state, *session, *E)) handler {
	return handler{run: func(s *state, from *session, params jsonx.Raw) {
		if event := new(E); len(params) == 0 || jsonx.Unmarshal(params, event) == nil {
			run(s, from, event)
		}
	}}
}

func bulk(h handler) handler { return handler{run: h.run, bulk: true} }

var handlers map[string]handler

func init() {
	handlers = map[string]handler{
		"Target.attachedToTarget":   on((*state).childAttached),
		"Target.detachedFromTarget": on((*state).childDetached),
		"Fetch.requestPaused":       on((*state).requestPaused),
		"Fetch.authRequired":        on((*state).authRequired),

		"Runtime.consoleAPICalled":          bulk(on((*state).consoleCalled)),
		"Runtime.exceptionThrown":           bulk(on((*state).exceptionThrown)),
		"Log.entryAdded":                    bulk(on((*state).logEntryAdded)),
		"Runtime.executionContextsCleared":  on((*state).contextsCleared),
		"Runtime.executionContextDestroyed": on((*state).contextDestroyed),

		"Network.requestWillBeSent":                  bulk(on((*state).requestWillBeSent)),
		"Network.requestServedFromCache":             on((*state).servedFromCache),
		"Network.responseReceived":                   on((*state).responseReceived),
		"Network.responseReceivedExtraInfo":          {run: (*state).wireResponse},
		"Network.loadingFinished":                    on((*state).loadingEnded),
		"Network.loadingFailed":                      on((*state).loadingEnded),
		"Network.webSocketCreated":                   bulk(on((*state).socketCreated)),
		"Network.webSocketHandshakeResponseReceived": on((*state).responseReceived),
		"Network.webSocketFrameError":                on((*state).socketFailed),
		"Network.webSocketClosed":                    on((*state).loadingEnded),
		"Network.webSocketFrameSent":                 bulk(on(socketFrame(events.TypeSent))),
		"Network.webSocketFrameReceived":             bulk(on(socketFrame(events.TypeReceived))),

		"Page.frameAttached":                 on((*state).frameAttached),
		"Page.frameDetached":                 on((*state).frameDetached),
		"Page.frameRequestedNavigation":      on((*state).navigationRequested),
		"Page.frameStartedNavigating":        on((*state).navigationStarted),
		"Page.frameNavigated":                on((*state).frameNavigated),
		"Page.navigatedWithinDocument":       on((*state).navigatedWithinDocument),
		"Page.domContentEventFired":          on((*state).domContentLoaded),
		"Page.loadEventFired":                on((*state).loadFired),
		"Page.frameStoppedLoading":           on((*state).stoppedLoading),
		"Input.dragIntercepted":              on((*state).dragIntercepted),
		"Page.windowOpen":                    on((*state).windowOpened),
		"Page.javascriptDialogOpening":       on((*state).dialogOpening),
		"Page.javascriptDialogClosed":        on((*state).dialogClosed),
		"Inspector.targetCrashed":            on((*state).crashed),
		"Inspector.targetReloadedAfterCrash": on((*state).revived),

		"Debugger.scriptParsed":       on((*state).scriptParsed),
		"Debugger.breakpointResolved": on((*state).breakpointResolved),
		"Debugger.paused":             on((*state).paused),
		"Debugger.resumed":            on((*state).resumed),
	}
}

// receive runs on the connection's reader.
func (t *Tab) receive(event cdpconn.Event) {
	h, wanted := handlers[event.Method]
	if !wanted {
		return
	}
	cost := 0
	if h.bulk {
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

// publish appends an event of this tab, and returns it as it is stored.
func (s *state) publish(kind events.Kind, eventType string, data any) events.Event {
	return s.append(events.Event{Kind: kind, Type: eventType, Data: data, CallID: s.callID})
}

func (s *state) append(event events.Event) events.Event {
	event.TargetID, event.Lane, event.Data = s.tab.ID, s.setup.Lane, s.veil(event.Data)
	if len(s.delayed.queue) > 0 {
		event = s.delay(event, nil)
	} else {
		event = s.tab.env.Log.Append(event)
	}
	if s.action != nil {
		s.action.observe(event)
	}
	return event
}

func (s *state) updateStatus(change func(*Status)) {
	old := s.tab.Status()
	next := *old
	next.changed = make(chan struct{})
	change(&next)
	s.tab.status.Store(&next)
	close(old.changed)
}

func (t *Tab) recall() past {
	ctx, cancel := context.WithTimeout(context.Background(), wakeLimit)
	defer cancel()
	var p past
	// Frames and workers interleave, so the last message is not always the newest.
	recent, _ := t.env.Log.Read(ctx, buffers.Query{TargetID: t.ID, Kind: events.KindConsole, Limit: 20})
	for _, message := range recent.Events {
		if message.Time.After(p.lastMessage) {
			p.lastMessage = message.Time
		}
	}
	if navigation, _ := t.env.Log.Document(ctx, t.ID); navigation != nil {
		p.loaderID = navigation.Data.(*events.Page).LoaderID
	}
	return p
}

func (s *state) begin(p past, held bool) {
	t := s.tab
	s.past = p
	s.publish(events.KindTarget, events.TypeAttached, &events.Target{Type: t.Type, URL: cleanURL(t.URL), OpenerID: t.OpenerID})
	s.debugger.restore(s.setup.Breakpoints)
	main := &session{Session: t.main, kind: t.Type, targetID: t.ID}
	s.enable(main)
	close(t.started)
	if held {
		close(t.awake) // It is new, though it answers nothing until its first document has come.
		return
	}
	main.whenArmed = func() { close(t.awake) }
	s.arm(main, "Runtime.evaluate", probe(), func(jsonx.Raw) {})
}

// enable turns recording on, and then lets a held target run.
func (s *state) enable(to *session) {
	s.sessions[to.ID], to.maps = to, newMapTable(s.past.lastMessage.Add(time.Microsecond))
	to.replayUntil = [2]time.Time{s.past.lastMessage, s.past.lastMessage}
	if to.hasDocuments() {
		to.Send("Inspector.enable", nil)
		to.Send("Page.enable", nil)
		s.readFrameTree(to) // First, so that replayed messages follow the navigation they belong to.
	}
	to.Send("Runtime.enable", nil)
	to.Send("Log.enable", nil)
	to.Send("Network.enable", network.NewEnableArgs().SetMaxPostDataSize(1).SetMaxResourceBufferSize(files.MaxBytes).SetMaxTotalBufferSize(files.MaxBytes))
	s.focus(to)
	s.emulate(to)
	s.intercept(to)
	s.confineSockets(to)
	if s.debugger.enabled {
		s.enableDebugger(to)
	}
	// Service workers are not a tab's own: each has its own actor.
	to.Send("Target.setAutoAttach", cdpconn.Args{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true,
		"filter": []cdpconn.Args{{"type": "iframe"}, {"type": "worker"}}})
	release := func() { to.Send("Runtime.runIfWaitingForDebugger", nil) }
	if to.kind == "worker" && to.arming > 0 { // Of held targets, only a dedicated worker answers.
		to.whenArmed = release
	} else {
		release()
	}
}

// focus keeps a page drawing and taking input while its window is in the background.
func (s *state) focus(to *session) {
	if to.kind == "page" {
		to.Send("Emulation.setFocusEmulationEnabled", cdpconn.Args{"enabled": true})
	}
}

func (s *state) configure(setup Setup) {
	s.setup = setup
	for _, to := range s.sessions {
		s.emulate(to)
		s.intercept(to)
	}
}

// Attachment is Chrome's announcement of a new session.
type Attachment struct {
	SessionID string `json:"sessionId"`
	Info      Info   `json:"targetInfo"`
	Held      bool   `json:"waitingForDebugger"`
}

func (s *state) childAttached(from *session, event *Attachment) {
	if event.Info.Type != "iframe" && event.Info.Type != "worker" {
		return // A raw command attached it.
	}
	child := &session{Session: from.Sibling(event.SessionID), kind: event.Info.Type, parent: from.ID, targetID: event.Info.ID}
	child.Handle(s.tab.receive)
	s.enable(child)
}

func (s *state) childDetached(_ *session, event *cdptarget.DetachedFromTargetReply) {
	if child := s.sessions[string(event.SessionID)]; child != nil {
		s.dropSession(child, "the frame or worker went away")
	}
}

func (s *state) dropSession(gone *session, reason string) {
	delete(s.sessions, gone.ID)
	for _, child := range s.sessions {
		if child.parent == gone.ID {
			s.dropSession(child, reason)
		}
	}
	s.endRequests(reason, func(r *request) bool { return r.session == gone })
	s.dropDocuments(func(d *document) bool { return d.session == gone })
	s.forgetScripts(gone, 0)
	s.resumed(gone, nil)
	gone.End()
}

func (s *state) end(closed bool) {
	last := cleanURL(s.tab.Status().URL)
	gone, eventType, reason := error(cdpconn.ErrClosed), events.TypeDetached, "the node lost sight of the tab"
	if closed {
		gone, eventType, reason = ErrClosed(last), events.TypeClosed, "the tab closed"
	}
	s.updateStatus(func(status *Status) { status.Gone, status.Pause = gone, nil })
	s.release(true)
	s.recordGap()
	s.revokeLocation()
	if main := s.sessions[s.tab.main.ID]; main != nil {
		s.dropSession(main, reason)
	}
	s.publish(events.KindTarget, eventType, &events.Target{Type: s.tab.Type, URL: last})
}

// ErrClosed is the failure of a call whose tab is gone.
func ErrClosed(lastURL string) *fault.Error {
	return fault.New(fault.TabClosed, "the tab was closed; its last URL was %s", lastURL).
		Next("chrome_navigate opens a new one; chrome_console and chrome_network still read this one's logs")
}

// cleanURL makes a URL fit to store or show.
func cleanURL(url string) string {
	if strings.HasPrefix(url, "data:") {
		return events.MaskAndCut(url, 200)
	}
	return events.Cut(events.MaskURL(url), events.MaxText)
}

// sessions lists the tab's sessions, its own first.
func (t *Tab) sessions() (all []*session) {
	_ = t.actor.Ask(func(s *state) {
		all = slices.SortedFunc(maps.Values(s.sessions), func(a, b *session) int { return cmp.Compare(a.parent, b.parent) })
	})
	return all
}
