package target

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// ErrHeld refuses an agent's call on a tab that a person holds.
var ErrHeld = fault.New(fault.Held, "a person has taken over this tab").
	Next("wait for them to hand it back, with chrome_wait and human; then look at the page again")

// Hold is a person's possession of a tab and of the popups that it opens
// meanwhile. No other operation works on these, and they are recorded under a veil.
type Hold struct {
	// learn is told each value that the person entered, and whether its field is a secret one.
	learn func(value string, secret bool)

	mu    sync.Mutex
	owner string
	tabs  []*Tab
	ended bool

	hands   sync.Mutex // Orders the person's input, and guards the fields below.
	typing  *Tab       // Where text went that has not been learned yet.
	typed   []rune
	lastKey time.Time
	pressed func()   // Lets go of a mouse button that is down.
	scale   float64  // As measure last found it.
	menu    []Option // The drop-down list that is open.
}

// TakeOver gives the tab to the person at the panel called owner, also from another panel.
func (t *Tab) TakeOver(owner string, learn func(value string, secret bool)) (*Hold, error) {
	(&Hold{owner: owner, learn: learn}).Extend(t)
	if err := t.actor.Ask(func(*state) {}); err != nil {
		return nil, err
	}
	h := t.Status().Hold
	if h == nil {
		return nil, fault.New(fault.Conflict, "the tab was being handed back").Next("take it over again")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.owner = owner
	return h, nil
}

// Extend adds a target to the hold, unless it has one. A nil Hold takes nothing.
func (h *Hold) Extend(t *Tab) {
	if h == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ended || slices.Contains(h.tabs, t) {
		return
	}
	h.tabs = append(h.tabs, t)
	t.actor.Tell(func(s *state) {
		if t.Status().Hold == nil {
			s.updateStatus(func(status *Status) { status.Hold = h })
			s.publish(events.KindPage, events.TypeTakenOver, &events.Page{})
		}
	})
}

// Owner names the panel that has the hold.
func (h *Hold) Owner() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.owner
}

// End gives the tabs back. Only a person's own handing back answers a request for help.
func (h *Hold) End(ctx context.Context, handedBack bool) {
	h.hands.Lock()
	defer h.hands.Unlock()
	h.learnTyped(ctx)
	if h.pressed != nil {
		h.pressed()
	}
	h.mu.Lock()
	tabs := h.tabs
	h.tabs, h.ended, h.pressed = nil, true, nil
	h.mu.Unlock()
	for _, t := range tabs {
		_ = t.actor.Ask(func(s *state) {
			if t.Status().Hold != h {
				return
			}
			s.updateStatus(func(status *Status) { status.Hold, status.veiledUntil = nil, h.lastKey.Add(veilLinger) })
			if handedBack {
				s.publish(events.KindPage, events.TypeHandedBack, &events.Page{})
				s.endHelp(nil)
			} else {
				s.publish(events.KindPage, events.TypeHoldLapsed, &events.Page{})
			}
		})
	}
}

// Barred returns ErrHeld while a person holds the tab.
func (t *Tab) Barred() error {
	if t.Status().Hold != nil {
		return ErrHeld
	}
	return nil
}

// AwaitRelease waits until no person holds the tab.
func (t *Tab) AwaitRelease(ctx context.Context) error {
	return t.until(ctx, whileAnything, func(*state) bool { return t.Status().Hold == nil })
}

// Contains reports whether a target is the tab or one of its frames.
func (t *Tab) Contains(targetID string) (found bool) {
	_ = t.actor.Ask(func(s *state) { found = targetID == t.ID || s.page.documents[targetID] != nil })
	return found
}
