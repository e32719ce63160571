package target

import (
	"context"
	"time"

	"github.com/cdp-node/cdp-node/actors/target/debug"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// Status is what may keep a tab from answering. A value never changes.
type Status struct {
	URL     string
	Dialog  *events.Dialog
	Pause   *debug.Pause
	Crashed bool
	Hold    Hold  // Set while a person has taken the tab over.
	Help    *Help // Set while an agent asks for a person.
	Gone    error

	changed      chan struct{}
	privateUntil time.Time // After a hold.
	throttle     throttle
}

// Status returns the tab's present status. It does not block.
func (t *Tab) Status() *Status { return t.status.Load() }

// Changed is closed once there is a newer Status.
func (s *Status) Changed() <-chan struct{} { return s.changed }

func (s *state) updateStatus(change func(*Status)) {
	old := s.tab.Status()
	next := *old
	next.changed = make(chan struct{})
	change(&next)
	s.tab.status.Store(&next)
	close(old.changed)
}

// Tolerance is the states of a tab that an operation can work in. Zero means none of them.
type Tolerance int

// The states that hold most commands up.
const (
	WhilePaused Tolerance = 1 << iota
	WhileCrashed
	WhileDialog
	WhileHeld
	// WhileThrottled is for an action that starts no navigation, and so need not wait until the page may start one.
	WhileThrottled

	// WhileStuck is for a command that the page's own process has no part in.
	WhileStuck    = WhilePaused | WhileCrashed | WhileDialog
	WhileAnything = WhileStuck | WhileHeld
)

// Blocker gives the failure of an operation that the status rules out, or nil.
func (s *Status) Blocker(tolerated Tolerance) error {
	switch {
	case s.Gone != nil:
		return s.Gone
	case s.Hold != nil && tolerated&WhileHeld == 0:
		return ErrHeld
	case s.Crashed && tolerated&WhileCrashed == 0:
		return ErrCrashed
	case s.Dialog != nil && tolerated&WhileDialog == 0:
		return fault.New(fault.DialogOpen, "the page shows a dialog (%s): %q", s.Dialog.Type, events.Cut(s.Dialog.Message, 500)).
			Next("answer it with chrome_dialog")
	case s.Pause != nil && tolerated&WhilePaused == 0:
		return fault.New(fault.Paused, "the page is paused at %s", s.Pause.Place()).Next("inspect it, or resume it, with chrome_debug")
	}
	return nil
}

// ErrCrashed is the failure of a call on a tab whose process has died.
var ErrCrashed = fault.New(fault.Crashed, "the tab's renderer crashed").
	Next("revive it with chrome_navigate, by url or action reload; its logs are kept")

// ErrClosed is the failure of a call whose tab is gone.
func ErrClosed(lastURL string) *fault.Error {
	return fault.New(fault.TabClosed, "the tab was closed; its last URL was %s", lastURL).
		Next("chrome_navigate opens a new one; chrome_console and chrome_network still read this one's logs")
}

// Interrupted reports whether err means that the page stopped for an answer from the caller: in a dialog, or in the debugger.
func Interrupted(err error) bool { return fault.Is(err, fault.DialogOpen, fault.Paused) }

// AwaitStatus waits until a condition holds of the status. It fails in a state that is not tolerated.
func (t *Tab) AwaitStatus(ctx context.Context, tolerated Tolerance, holds func(*Status) bool) error {
	return t.until(ctx, tolerated, func(*state) bool { return holds(t.Status()) })
}
