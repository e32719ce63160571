package takeover

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"github.com/cdp-node/cdp-node/actors/target"
)

// hold is a person's possession of a tab, and of the popups that it opens meanwhile.
type hold struct {
	mu    sync.Mutex // Guards the three fields below, and is never held across a wait.
	owner string
	tabs  []*target.Tab
	ended bool

	// turn holds the person's input state while no gesture is under way. Taking it orders their gestures.
	turn chan *hands
}

// hands is the state of a person's input.
type hands struct {
	typing
	releaseButton func()   // Lets go of a mouse button that is down.
	scale         float64  // Picture pixels to one of the page's.
	menu          []Option // The drop-down list that is open.
}

func newHold(owner string) *hold {
	h := &hold{owner: owner, turn: make(chan *hands, 1)}
	h.turn <- &hands{scale: 1}
	return h
}

// Extend adds a target to the hold, unless it is under one.
func (h *hold) Extend(tab *target.Tab) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ended || slices.Contains(h.tabs, tab) {
		return
	}
	h.tabs = append(h.tabs, tab)
	tab.Person().BeginHold(h) // It only posts a message, which has to come before that of end.
}

// Owner names the panel that has the hold.
func (h *hold) Owner() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.owner
}

func (h *hold) setOwner(panel string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.owner = panel
}

// end gives the tabs back. It waits for the gestures under way, which inputLimit bounds.
func (h *hold) end(ctx context.Context, handedBack bool) {
	person := <-h.turn
	defer func() { h.turn <- person }()
	person.learnTyped(ctx)
	if person.releaseButton != nil {
		person.releaseButton()
		person.releaseButton = nil
	}
	h.mu.Lock()
	tabs := h.tabs
	h.tabs = nil
	h.ended = true
	h.mu.Unlock()
	for _, tab := range tabs {
		if err := tab.Person().EndHold(ctx, h, person.lastKey, handedBack); err != nil && tab.Status().Gone == nil {
			slog.Error("a tab was not given back", "targetId", tab.ID, "error", err)
		}
	}
}

func (h *hold) perform(ctx context.Context, tab *target.Tab, gestures []Gesture) ([]Option, error) {
	select {
	case person := <-h.turn:
		defer func() { h.turn <- person }()
		if tab.Status().Hold != h { // It ended while this waited.
			return nil, ErrNotHeld
		}
		return person.perform(ctx, tab, gestures)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
