// Package takeover lets a person watch a tab and take it over from the agent. It is the one
// owner of holds, of the gestures made under them, of live pictures, and of the leases on these.
package takeover

import (
	"context"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/screencast"
)

const (
	// lease is how long holds and live views outlast their panel, which renews them every two seconds.
	lease = 8 * time.Second
	// castLimit is how long a live view gets to start.
	castLimit = 2 * time.Second
	// inputLimit is how long a page gets to take a person's gestures.
	inputLimit = 5 * time.Second
	maxViews   = 32
	// maxPictureSide bounds a live picture, in its own pixels.
	maxPictureSide = 1920
)

// ErrNotHeld refuses input from a panel that does not hold the tab.
var ErrNotHeld = fault.New(fault.Conflict, "this panel does not hold the tab").Next("press Take over first")

// Picture is one frame of a tab's live view.
type Picture struct {
	JPEG jsonx.Raw `json:"jpeg"` // In base64, as Chrome gave it.
	// Width and Height are the viewport's, in the pixels that a Gesture uses.
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// Panels keeps what the panels of one node have on lease: their holds and their live views. Its zero value is ready.
type Panels struct {
	mu    sync.Mutex // Guards the tables, and is never held across a wait.
	holds map[*hold]*time.Timer
	views map[string]*liveView
}

type liveView struct {
	tab   *target.Tab
	stop  func()
	lapse *time.Timer
}

// Renew extends the leases on a panel's holds.
func (p *Panels) Renew(panel string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for h, lapse := range p.holds {
		if h.Owner() == panel {
			lapse.Reset(lease)
		}
	}
}

// Watch has a view show a tab, or renews its lease if it does already. show gets each picture, and must not block.
// A view that cannot start, as on a crashed tab or past the limit, shows nothing until the next Watch.
func (p *Panels) Watch(ctx context.Context, view string, tab *target.Tab, show func(*Picture)) {
	if !p.renewView(view, tab) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, castLimit)
	defer cancel()
	options := screencast.Options{Format: "jpeg", Quality: 75, MaxWidth: maxPictureSide, MaxHeight: maxPictureSide}
	stop, err := screencast.Start(ctx, tab.Session(), tab.ID, options, func(frame screencast.Frame) {
		show(&Picture{JPEG: frame.Image, Width: frame.Width, Height: frame.Height})
	})
	if err == nil {
		p.replaceView(view, &liveView{tab: tab, stop: stop, lapse: time.AfterFunc(lease, func() { p.Unwatch(view) })})
	}
}

// renewView extends a view's lease, and reports whether a cast of the tab is to be started for it.
func (p *Panels) renewView(view string, tab *target.Tab) (start bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	running := p.views[view]
	if running == nil {
		return len(p.views) < maxViews
	}
	running.lapse.Reset(lease)
	return running.tab != tab
}

// Unwatch ends a live view.
func (p *Panels) Unwatch(view string) { p.replaceView(view, nil) }

func (p *Panels) replaceView(view string, next *liveView) {
	p.mu.Lock()
	old := p.views[view]
	delete(p.views, view)
	if p.views == nil {
		p.views = map[string]*liveView{}
	}
	if next != nil {
		p.views[view] = next
	}
	p.mu.Unlock()
	if old != nil {
		old.lapse.Stop()
		old.stop()
	}
}

// Take gives a tab to the person at a panel, also from another panel.
func (p *Panels) Take(ctx context.Context, panel string, tab *target.Tab) error {
	newHold(panel).Extend(tab)
	inForce, err := tab.Person().Hold(ctx)
	if err != nil {
		return err
	}
	h, ok := inForce.(*hold)
	if !ok {
		return fault.New(fault.Conflict, "the tab was being handed back").Next("take it over again")
	}
	h.setOwner(panel)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.holds == nil {
		p.holds = map[*hold]*time.Timer{}
	}
	if lapse := p.holds[h]; lapse != nil {
		lapse.Reset(lease)
	} else {
		p.holds[h] = time.AfterFunc(lease, func() { p.endHold(context.Background(), h, false) })
	}
	return nil
}

func (p *Panels) endHold(ctx context.Context, h *hold, handedBack bool) {
	p.mu.Lock()
	if lapse := p.holds[h]; lapse != nil {
		lapse.Stop()
		delete(p.holds, h)
	}
	p.mu.Unlock()
	h.end(ctx, handedBack)
}

// Perform does a person's gestures in a tab that their panel holds, in order, and
// waits until the page has them. It returns the drop-down list that is then open.
// workers are those of the tab's site. They see its requests, and so join the hold.
func (p *Panels) Perform(ctx context.Context, panel string, tab *target.Tab, workers []*target.Tab, gestures []Gesture) ([]Option, error) {
	h, held := tab.Status().Hold.(*hold)
	if !held || h.Owner() != panel {
		return nil, ErrNotHeld
	}
	for _, worker := range workers {
		h.Extend(worker)
	}
	ctx, cancel := context.WithTimeout(ctx, inputLimit)
	defer cancel()
	menu, err := h.perform(ctx, tab, gestures)
	if fault.Is(err, fault.Timeout) {
		err = fault.New(fault.Timeout, "the page is not taking input").Next("wait for it, or reload it")
	}
	return menu, err
}

// HandBack ends the panel's hold on a tab, if there is one, and answers the tab's request for help.
func (p *Panels) HandBack(ctx context.Context, panel string, tab *target.Tab, decline bool) error {
	h, held := tab.Status().Hold.(*hold)
	if held && h.Owner() != panel {
		return ErrNotHeld
	}
	var err error
	if !held || decline {
		err = tab.Person().AnswerHelp(ctx, !decline)
	}
	if held { // Even if this tab has closed, its popups are to be given back.
		p.endHold(ctx, h, true)
	}
	return err
}
