package target

import (
	"context"
	"time"

	"github.com/cdp-node/cdp-node/actors/target/debug"
	"github.com/cdp-node/cdp-node/actors/target/traffic"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/emulation"
)

// state belongs to the tab's loop.
type state struct {
	tab      *Tab
	setup    Setup
	recorded recorded
	sessions map[string]*session
	calls    callStack
	action   *Action // The one under way, which collects its effects.

	page     pageState
	refs     map[int]Node
	traffic  *traffic.Table
	debugger *debug.State
	delayed  delayedEvents
	prompts  promptState

	withheldRequests map[string]bool // Those that were open during a hold.

	unconfirmed  []*cdpconn.Pending // The setup's latest commands.
	granted      map[emulation.Grant]bool
	sharesWorker bool
}

func newState(t *Tab, setup Setup) *state {
	s := &state{
		tab:              t,
		setup:            setup,
		sessions:         map[string]*session{},
		page:             pageState{documents: map[string]*Document{}, downloads: map[string]bool{}},
		refs:             map[int]Node{},
		withheldRequests: map[string]bool{},
		granted:          map[emulation.Grant]bool{},
	}
	post := func(run func()) { t.actor.Tell(func(*state) { run() }) }
	s.traffic = traffic.New(traffic.Config{
		Opened:  s.requestOpened,
		Publish: s.publishRequest,
		After:   func(delay time.Duration, run func()) { time.AfterFunc(delay, func() { post(run) }) },
		ShowURL: CleanURL,
	})
	s.debugger = debug.New(debug.Config{
		Post:        post,
		MapsChanged: s.storeReady,
		Policy:      s.loadPolicy,
		ShowURL:     CleanURL,
	}, setup.Breakpoints)
	return s
}

// recorded is what an earlier attachment left in the log, and is not to be recorded twice.
type recorded struct {
	lastMessage time.Time
	loaderID    string
}

// readRecorded reads the store, and so runs off the loop. If that fails, a few events may be recorded twice.
func (t *Tab) readRecorded() recorded {
	ctx, cancel := context.WithTimeout(context.Background(), WakeLimit)
	defer cancel()
	var found recorded
	// Frames and workers interleave, so the last message is not always the newest.
	recent, _ := t.Env.Log.Read(ctx, buffers.Query{TargetID: t.ID, Kind: events.KindConsole, Limit: 20})
	for _, message := range recent.Events {
		if message.Time.After(found.lastMessage) {
			found.lastMessage = message.Time
		}
	}
	if navigation, _ := t.Env.Log.Document(ctx, t.ID); navigation != nil {
		found.loaderID = navigation.Data.(*events.Page).LoaderID
	}
	return found
}

func (s *state) begin(earlier recorded, waiting bool) {
	t := s.tab
	s.recorded = earlier
	s.publish(events.KindTarget, events.TypeAttached, &events.Target{Type: t.Type, URL: CleanURL(t.URL), OpenerID: t.OpenerID})
	main := &session{Session: &Session{Session: t.main, Kind: t.Type, TargetID: t.ID}}
	s.addSession(main)
	close(t.started)
	if waiting {
		close(t.awake) // A new tab is not asleep, though it answers nothing until its first document has come.
		return
	}
	s.debugger.Prepare(main.Session, "Runtime.evaluate", Probe(), nil)
	main.WhenPrepared(func() { close(t.awake) })
}

func (s *state) end(closed bool) {
	lastURL := CleanURL(s.tab.Status().URL)
	var gone error = cdpconn.ErrClosed
	eventType := events.TypeDetached
	reason := "the node lost sight of the tab"
	if closed {
		gone = ErrClosed(lastURL)
		eventType = events.TypeClosed
		reason = "the tab closed"
	}
	s.updateStatus(func(status *Status) {
		status.Gone = gone
		status.Pause = nil
	})
	s.storeDelayed(true)
	s.recordGap()
	s.revokeLocation()
	if main := s.sessions[s.tab.main.ID]; main != nil {
		s.dropSession(main, reason)
	}
	s.publish(events.KindTarget, eventType, &events.Target{Type: s.tab.Type, URL: lastURL})
}
