// Package target is the actor for one tab, service worker or shared worker, and
// the operations on it.
//
// A tab's actor also owns the sessions of its cross-site frames and dedicated
// workers, so a tab has one ordered feed. Its loop turns that feed into events
// and never waits on Chrome. Operations run on the caller's goroutine; each
// waits on Chrome's reply, its deadline and the tab's Status together, so a
// dialog, a breakpoint or a crash answers the caller at once.
package target

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cdp-node/cdp-node/actors"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/emulation"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/route"
	"github.com/cdp-node/cdp-node/internal/settings"
)

const (
	// feedBudget bounds the console and network events that wait for the loop.
	feedBudget = 64 << 20
	// wakeLimit is how long a tab gets to answer its first commands.
	wakeLimit = 3 * time.Second
	// stallLimit is how long a reply may take before the node asks why.
	stallLimit = 400 * time.Millisecond
)

// Env is what all tabs share.
type Env struct {
	Log      *buffers.Log
	Settings *settings.Store
	// NextRef gives a ref number that was never used.
	NextRef func() int
	Grants  *Grants
	// Visited, if set, is told each origin that a lane's tab asks for its page. It must not block.
	Visited func(lane, origin string)
}

// Info is what the browser knows of a target without attaching to it.
type Info struct {
	ID        string `json:"targetId"`
	Type      string `json:"type"`
	Subtype   string `json:"subtype"`
	Title     string `json:"title"`
	URL       string `json:"url"`
	OpenerID  string `json:"openerId"`
	ContextID string `json:"browserContextId"`
}

// IsPage reports whether the target is a tab.
func (i Info) IsPage() bool { return i.Type == "page" }

// ShownTitle is the title, fit to show. Chrome gives a page that has none its
// URL for one, respelled in ways that masking would not recognise.
func (i Info) ShownTitle() string {
	if head, _, found := strings.Cut(i.Title, "?"); found && strings.Contains(head, "/") && strings.Contains(i.URL, "?") && !strings.Contains(head, " ") {
		return events.MaskURL(head)
	}
	return events.MaskAndCut(events.MaskURL(i.Title), 300)
}

// Setup is what a lane wants of its tabs. It is in force before a new tab's first script.
type Setup struct {
	Lane        string
	Breakpoints []Breakpoint
	// FileRoots is not nil once the lane has opened a file: URL. Pages may then load only files under these.
	FileRoots []string
	Emulation emulation.Options
	Routes    route.Rules
}

// Tab is the address of a target's actor.
type Tab struct {
	Info // As it was on attach.

	env     Env
	main    cdpconn.Session
	actor   *actors.Actor[state]
	status  atomic.Pointer[Status]
	started chan struct{} // Closed once recording is asked for.
	awake   chan struct{} // Closed once the page has answered that.
	input   chan struct{} // Held by the one action under way.
	camera  chan struct{} // Held by the one screenshot under way.
	dropped atomic.Int64  // Events refused by the mailbox and not yet recorded as a gap.
	probing atomic.Bool
}

// Attach starts recording a target. held says that Chrome keeps it from running until released.
func Attach(env Env, main cdpconn.Session, info Info, setup Setup, held bool) *Tab {
	t := &Tab{Info: info, env: env, main: main, started: make(chan struct{}), awake: make(chan struct{}), input: make(chan struct{}, 1), camera: make(chan struct{}, 1)}
	t.status.Store(&Status{URL: info.URL, changed: make(chan struct{})})
	t.actor = actors.Start(newState(t, setup), actors.Config[state]{Name: "tab " + info.ID, Budget: feedBudget, Stopped: cdpconn.ErrDetached})
	main.Handle(t.receive)
	go func() {
		past := t.recall()
		t.actor.Tell(func(s *state) { s.begin(past, held) })
	}()
	return t
}

// End stops the actor. closed tells a tab that is gone from one that is only out of reach.
func (t *Tab) End(closed bool) {
	t.actor.Tell(func(s *state) { s.end(closed) })
	t.actor.Stop()
}

// Done is closed when the actor has ended.
func (t *Tab) Done() <-chan struct{} { return t.actor.Done() }

// Session is the tab's own CDP session.
func (t *Tab) Session() cdpconn.Session { return t.main }

// Configure puts a lane's setup in force, ahead of any later command.
func (t *Tab) Configure(setup Setup) {
	_ = t.actor.Ask(func(s *state) {
		s.unconfirmed = nil
		s.configure(setup)
	})
}

// Disown ends a lane's emulation and rules in a tab that outlives it, and with debugging its breakpoints and any stop.
func (t *Tab) Disown(debugging bool) {
	_ = t.actor.Ask(func(s *state) {
		if s.configure(Setup{FileRoots: s.setup.FileRoots}); debugging {
			s.uproot(func(string) bool { return true })
			s.switchDebugger(false)
			for _, in := range s.sessions {
				s.resumed(in, nil)
			}
		}
	})
}

// Follow is Configure for a worker, which takes only a lane's emulation and rules. It does not wait.
func (t *Tab) Follow(lane Setup) {
	t.actor.Tell(func(s *state) {
		s.setup.Emulation, s.setup.Routes = lane.Emulation, lane.Routes
		s.configure(s.setup)
	})
}

// Attribute marks the tab's events with a call until the returned function runs.
func (t *Tab) Attribute(callID string) (done func()) {
	var outer string
	t.actor.Tell(func(s *state) { outer, s.callID = s.callID, callID })
	return func() {
		t.actor.Tell(func(s *state) {
			if s.callID == callID {
				s.callID = outer
			}
		})
	}
}

// Sync waits until all that Chrome has reported so far is on its way to the log.
// On a tab just attached, that includes Chrome's replay of earlier messages.
func (t *Tab) Sync(ctx context.Context) {
	_ = t.Ready(ctx)
	_ = t.afterDelayed(func(s *state) { s.recordGap() })
}

// Ready waits for a newly attached tab to answer. One that is frozen never does.
func (t *Tab) Ready(ctx context.Context) error {
	if t.Status().blocker(0) != nil {
		_ = t.actor.Ask(func(*state) {}) // The event that ends it may have come, with the reply to a raw command.
	}
	select {
	case <-t.awake:
		return t.Barred()
	default:
	}
	for limit := time.After(wakeLimit); ; {
		status := t.Status()
		if status.Dialog != nil || status.Crashed {
			return nil // The operation says so.
		}
		select {
		case <-t.awake:
			return nil
		case <-status.changed:
		case <-t.Done():
			return t.Status().Gone
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-limit:
			return fault.New(fault.Asleep, "the tab at %s does not answer: it is asleep, busy or showing a dialog", t.ShownURL()).
				Next("wake it with chrome_tab show, or reload it with chrome_navigate")
		}
	}
}

// Status is what may keep a tab from answering. A value never changes.
type Status struct {
	URL         string
	Dialog      *events.Dialog
	Pause       *Pause
	Crashed     bool
	Hold        *Hold // A person has taken the tab over.
	Help        *Help // An agent has asked for one.
	Gone        error
	changed     chan struct{} // Closed when there is a newer Status.
	veiledUntil time.Time
}

// Status returns the tab's present status.
func (t *Tab) Status() *Status { return t.status.Load() }

// An obstacle is a state that an operation may be able to work in.
type obstacle int

const (
	whilePaused obstacle = 1 << iota
	whileCrashed
	whileDialog
	whileHeld
	whileAnything = whilePaused | whileCrashed | whileDialog | whileHeld
)

func (s *Status) blocker(tolerated obstacle) error {
	switch {
	case s.Gone != nil:
		return s.Gone
	case s.Hold != nil && tolerated&whileHeld == 0:
		return ErrHeld
	case s.Crashed && tolerated&whileCrashed == 0:
		return fault.New(fault.Crashed, "the tab's renderer crashed").Next("revive it with chrome_navigate, by url or action reload; its logs are kept")
	case s.Dialog != nil && tolerated&whileDialog == 0:
		return fault.New(fault.DialogOpen, "the page shows a dialog (%s): %q", s.Dialog.Type, events.Cut(s.Dialog.Message, 500)).Next("answer it with chrome_dialog")
	case s.Pause != nil && tolerated&whilePaused == 0:
		return fault.New(fault.Paused, "the page is paused at %s", s.Pause.place()).Next("inspect it, or resume it, with chrome_debug")
	}
	return nil
}

// interrupted reports whether err means that the page stopped for an answer from the caller.
func interrupted(err error) bool { return fault.Is(err, fault.DialogOpen, fault.Paused) }

// call sends a command unless the tab's status rules that out, and waits for the reply.
func (t *Tab) call(ctx context.Context, to cdpconn.Session, tolerated obstacle, method string, params, reply any) error {
	if err := errors.Join(t.Status().blocker(tolerated), context.Cause(ctx)); err != nil {
		return fault.From(err)
	}
	return t.await(ctx, to.Send(method, params), tolerated, reply)
}

func (t *Tab) await(ctx context.Context, pending *cdpconn.Pending, tolerated obstacle, reply any) error {
	stall := time.NewTimer(stallLimit)
	defer stall.Stop()
	for !pending.Answered() {
		status := t.Status()
		if err := status.blocker(tolerated); err != nil {
			pending.Abandon()
			return err
		}
		select {
		case <-pending.Done():
		case <-status.changed:
		case <-stall.C:
			go t.detectForeignPause()
		case <-ctx.Done():
			pending.Abandon()
			return context.Cause(ctx)
		}
	}
	err := pending.Result(reply)
	if errors.Is(err, cdpconn.ErrDetached) && pending.Session() == t.main.ID {
		select { // The browser actor is about to say what became of the tab.
		case <-t.Done():
		case <-ctx.Done():
		}
	}
	if err != nil {
		// Chrome may refuse a command just before it says why.
		_ = t.actor.Ask(func(*state) {})
		if blocker := t.Status().blocker(tolerated); blocker != nil {
			return blocker
		}
	}
	return err
}

// until waits for a condition on the tab's state, as await does for a reply.
func (t *Tab) until(ctx context.Context, tolerated obstacle, holds func(*state) bool) error {
	var blocker error
	err := t.actor.Until(ctx, func(s *state) bool {
		if holds(s) {
			return true
		}
		blocker = t.Status().blocker(tolerated)
		return blocker != nil
	})
	if err != nil {
		return err
	}
	return blocker
}

// within is until with a limit of its own, and reports whether the condition came to hold.
func (t *Tab) within(ctx context.Context, limit time.Duration, holds func(*state) bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return t.until(ctx, 0, holds) == nil
}

// ShownURL is the tab's present URL, fit to show.
func (t *Tab) ShownURL() string {
	if t.Barred() != nil {
		return veilURL(t.Status().URL)
	}
	return t.env.Log.Secrets.Text(cleanURL(t.Status().URL)) // A form may have put a password there, under any name.
}
