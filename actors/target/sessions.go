package target

import (
	"cmp"
	"context"
	"slices"

	"github.com/mafredri/cdp/protocol/network"
	cdptarget "github.com/mafredri/cdp/protocol/target"

	"github.com/cdp-node/cdp-node/actors/target/debug"
	"github.com/cdp-node/cdp-node/actors/target/traffic"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/consoleline"
	"github.com/cdp-node/cdp-node/internal/emulation"
	"github.com/cdp-node/cdp-node/internal/files"
)

// Session is the tab itself, a cross-site frame or a dedicated worker.
type Session = debug.Session

// session is a Session with what the loop keeps about it.
type session struct {
	*Session
	emulated     emulation.Options
	interception interception
	messages     int
	mainWorlds   map[string]int // Execution context ids, by frame id.
	// Console messages come from two domains, each with its own order.
	fromRuntime, fromLog consoleline.ReplayFilter
}

func (s *session) sender() traffic.Sender { return traffic.Sender{SessionID: s.ID, Source: s.Source()} }

// Attachment is Chrome's announcement of a new session.
type Attachment struct {
	SessionID string `json:"sessionId"`
	Info      Info   `json:"targetInfo"`
	Held      bool   `json:"waitingForDebugger"`
}

// addSession turns recording on, puts the setup in force, and then lets a waiting target run.
func (s *state) addSession(to *session) {
	s.sessions[to.ID] = to
	to.fromRuntime.ReplayUntil = s.recorded.lastMessage
	to.fromLog.ReplayUntil = s.recorded.lastMessage
	if to.HasDocuments() {
		to.Send("Inspector.enable", nil)
		to.Send("Page.enable", cdpconn.Args{"enableFileChooserOpenedEvent": true})
		s.readFrameTree(to) // First, so that replayed messages follow the navigation they belong to.
	}
	to.Send("Runtime.enable", nil)
	to.Send("Log.enable", nil)
	to.Send("Network.enable", network.NewEnableArgs().
		SetMaxPostDataSize(1).SetMaxResourceBufferSize(files.MaxBytes).SetMaxTotalBufferSize(files.MaxBytes))
	if to.Kind == "page" { // This keeps it drawing and taking input while its window is in the background.
		to.Send("Emulation.setFocusEmulationEnabled", cdpconn.Args{"enabled": true})
	}
	s.silencePasskeys(to)
	s.emulate(to)
	s.intercept(to)
	s.confineSockets(to)
	s.debugger.AddSession(to.Session, s.recorded.lastMessage)
	// Service workers are left out: each has its own actor.
	to.Send("Target.setAutoAttach", cdpconn.Args{
		"autoAttach":             true,
		"waitForDebuggerOnStart": true,
		"flatten":                true,
		"filter":                 []cdpconn.Args{{"type": "iframe"}, {"type": "worker"}},
	})
	run := func() { to.Send("Runtime.runIfWaitingForDebugger", nil) }
	if to.Kind == "worker" { // Of the targets that wait, only a dedicated worker answers meanwhile.
		to.WhenPrepared(run)
	} else {
		run()
	}
}

func (s *state) childAttached(from *session, event *Attachment) {
	if event.Info.Type != "iframe" && event.Info.Type != "worker" {
		return // A raw command attached it.
	}
	child := &Session{Session: from.Sibling(event.SessionID), Kind: event.Info.Type, ParentID: from.ID, TargetID: event.Info.ID}
	child.Handle(s.tab.onEvent)
	s.addSession(&session{Session: child})
}

func (s *state) childDetached(_ *session, event *cdptarget.DetachedFromTargetReply) {
	if child := s.sessions[string(event.SessionID)]; child != nil {
		s.dropSession(child, "the frame or worker went away")
	}
}

func (s *state) dropSession(gone *session, reason string) {
	delete(s.sessions, gone.ID)
	for _, child := range s.sessions {
		if child.ParentID == gone.ID {
			s.dropSession(child, reason)
		}
	}
	s.dropContent(gone, reason)
	s.debugger.RemoveSession(gone.Session)
	gone.End()
}

// dropContent ends the requests, the documents and the stop of a session whose process is gone.
func (s *state) dropContent(of *session, reason string) {
	s.traffic.End(reason, func(r *traffic.Request) bool { return r.SessionID == of.ID })
	s.dropDocuments(func(d *Document) bool { return d.Session == of.Session })
	s.endStop(of.ID)
}

// Sessions lists the tab's sessions, its own first.
func (t *Tab) Sessions(ctx context.Context) (all []*Session, err error) {
	err = t.ask(ctx, func(s *state) {
		for _, each := range s.sessions {
			all = append(all, each.Session)
		}
	})
	slices.SortFunc(all, func(a, b *Session) int { return cmp.Compare(a.ParentID, b.ParentID) })
	return all, err
}

// Owns reports whether a session is one that the tab records through. A tab that has ended has none.
func (t *Tab) Owns(sessionID string) bool {
	var found bool
	err := t.actor.Ask(func(s *state) { found = s.sessions[sessionID] != nil })
	return err == nil && found
}
