package target

import (
	"context"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/actors/target/traffic"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// How long an action waits for each kind of work that it started. Each wait ends
// as soon as the work does; work that outlasts its bound is reported as unfinished.
const (
	startLimit    = 500 * time.Millisecond // A requested navigation to start, or a popup to appear.
	requestLimit  = 2 * time.Second        // The headers of requests and downloads, and frames.
	bodyLimit     = 30 * time.Millisecond  // Their bodies, which never end if the page does not read them.
	loadLimit     = time.Second            // From DOMContentLoaded to load.
	downloadLimit = 5 * time.Second
	// maxRounds is how deep a chain of requests is followed, so that a page that polls ends the wait.
	maxRounds = 4
)

// Action is the one operation under way in a tab. It collects the effects, and waits for the work that it started.
type Action struct {
	Tab *Tab

	// The rest belongs to the loop.
	began             time.Time
	effects           Effects
	leaving           bool // It is a navigation of the node's own.
	discards          bool // A beforeunload dialog is to be accepted.
	departed          bool // Its navigation to another document has started.
	stayed            bool // The page asked to stay, and was allowed to.
	movesBefore       int  // The page's count when it began to leave.
	requests          map[string]*traffic.Request
	waitedFor         map[*traffic.Request]bool
	failed            map[string]bool
	loadingFrames     map[string]bool
	expectedTabs      int
	popups            []*Tab
	expectedDownloads int
	downloadIDs       []string
	chooserInput      Node // Of the latest file chooser.
	dragData          jsonx.Raw
}

// Act runs do as the tab's only action, and returns its effects: nil if there were none.
func (t *Tab) Act(ctx context.Context, tolerated Tolerance, do func(*Action) error) (*Effects, error) {
	if err := t.Status().Blocker(tolerated); err != nil {
		return nil, err
	}
	select {
	case t.acting <- struct{}{}:
		defer func() { <-t.acting }()
	case <-ctx.Done():
		return nil, fault.New(fault.Busy, "another lane's action holds this tab").Next("try again, or use a tab of your own")
	}
	if tolerated == 0 { // The others are navigations of the node's own, waits, or answers that a page is waiting for.
		t.awaitNavigable(ctx)
	}
	if err := t.Barred(); err != nil { // A person may have come while this waited.
		return nil, err
	}
	a := &Action{
		Tab:           t,
		began:         time.Now(),
		requests:      map[string]*traffic.Request{},
		waitedFor:     map[*traffic.Request]bool{},
		failed:        map[string]bool{},
		loadingFrames: map[string]bool{},
	}
	t.actor.Tell(func(s *state) {
		s.action = a
		s.endPrivacy()
	})
	err := do(a)
	ended := t.askAfterDelayed(func(s *state) {
		s.action = nil
		s.catchChoosers(false)
		a.conclude(s)
	})
	if ended != nil {
		a.effects.Closed = fault.Is(t.Status().Gone, fault.TabClosed)
	}
	return a.effects.OrNil(), err
}

// started reports whether a request began during the action. Either may be nil.
func (a *Action) started(r *traffic.Request) bool {
	return a != nil && r != nil && a.requests[r.RequestID] != nil
}

// awaitedRequests lists the requests that a page's reaction may hang on.
func (a *Action) awaitedRequests() (requests []*traffic.Request) {
	for _, r := range a.requests {
		switch r.ResourceType {
		case "Fetch", "XHR", "Script", "Document":
			requests = append(requests, r)
		}
	}
	return requests
}

func (a *Action) downloading() bool {
	return slices.ContainsFunc(a.effects.Downloads, func(d events.Download) bool { return d.State == "inProgress" })
}

// AwaitWork waits for the work that the action has started, and for the work that follows from that. A dialog, a stop
// or the tab's closing ends the wait and is an effect, not a failure. roundTrip returns once a page has run its due tasks.
func (a *Action) AwaitWork(ctx context.Context, roundTrip func(context.Context, *Tab)) error {
	for range maxRounds {
		if !a.awaitRound(ctx, roundTrip) {
			break
		}
		roundTrip(ctx, a.Tab)
	}
	if status := a.Tab.Status(); status.Crashed {
		return status.Blocker(0)
	}
	return nil
}

// awaitRound waits for what is under way now, and reports whether the page may have reacted to it.
func (a *Action) awaitRound(ctx context.Context, roundTrip func(context.Context, *Tab)) bool {
	t := a.Tab
	var requests []*traffic.Request
	var navigating, otherWork bool
	err := t.ask(ctx, func(s *state) {
		for _, r := range a.awaitedRequests() {
			if !a.waitedFor[r] {
				a.waitedFor[r] = true
				requests = append(requests, r)
			}
		}
		navigating = s.page.Requested || s.page.Started || a.effects.Navigated != nil && !s.page.DOMReady
		otherWork = len(a.loadingFrames) > 0 || a.expectedTabs > 0 || a.downloading() || a.expectedDownloads > len(a.downloadIDs)
	})
	if err != nil || !navigating && !otherWork && len(requests) == 0 {
		return false
	}
	if navigating {
		a.awaitNavigation(ctx)
	}
	answered := t.within(ctx, requestLimit, func(*state) bool {
		return len(a.loadingFrames) == 0 && !slices.ContainsFunc(requests, func(r *traffic.Request) bool { return !r.Answered() })
	})
	t.within(ctx, bodyLimit, func(*state) bool {
		return !slices.ContainsFunc(requests, func(r *traffic.Request) bool { return r.Pending })
	})
	if a.awaitPopups(ctx, roundTrip) != nil {
		return false
	}
	a.AwaitDownloads(ctx)
	return answered && ctx.Err() == nil && t.Status().Blocker(0) == nil
}

func (a *Action) awaitNavigation(ctx context.Context) {
	t := a.Tab
	if !t.within(ctx, startLimit, func(s *state) bool { return !s.page.Requested }) {
		t.actor.Tell(func(s *state) { s.page.Requested = false }) // The page or Chrome called it off.
	}
	if t.until(ctx, 0, func(s *state) bool { return !s.page.Started && s.page.DOMReady }) == nil {
		t.within(ctx, loadLimit, func(s *state) bool { return s.page.Loaded })
	}
}

// awaitPopups waits until each announced tab exists and has its first document. It fails only if the action's own tab is gone.
func (a *Action) awaitPopups(ctx context.Context, roundTrip func(context.Context, *Tab)) error {
	a.Tab.within(ctx, startLimit, func(*state) bool { return len(a.popups) >= a.expectedTabs })
	var popups []*Tab
	err := a.Tab.ask(ctx, func(*state) {
		if a.expectedTabs > 0 {
			popups = a.popups
		}
		a.expectedTabs = 0
	})
	for _, popup := range popups {
		bounded, cancel := context.WithTimeout(ctx, requestLimit)
		roundTrip(bounded, popup) // Chrome holds this back until a navigation under way has committed.
		popup.within(bounded, requestLimit, func(s *state) bool { return !s.page.Requested && !s.page.Started })
		cancel()
	}
	return err
}

// AwaitDownloads waits for the action's downloads to start and to end, as far as their bounds allow.
func (a *Action) AwaitDownloads(ctx context.Context) {
	t := a.Tab
	// A navigation shows that it has become a download only as its request ends.
	t.within(ctx, startLimit, func(s *state) bool { return !a.mayBecomeDownload(s) })
	if !t.within(ctx, requestLimit, func(*state) bool { return len(a.downloadIDs) >= a.expectedDownloads }) {
		t.actor.Tell(func(*state) { a.expectedDownloads = 0 })
	}
	t.within(ctx, downloadLimit, func(*state) bool { return !a.downloading() })
}

// mayBecomeDownload reports whether the action's navigation is over without a document, though its request is not.
func (a *Action) mayBecomeDownload(s *state) bool {
	r := s.page.request
	return a.started(r) && r.Pending && !s.page.Started && r.RequestID != s.page.loaderID
}

// DragData gives what a native drag carries, once the page has begun one while drags are intercepted.
func (a *Action) DragData(ctx context.Context) (data jsonx.Raw, err error) {
	err = a.Tab.ask(ctx, func(*state) { data = a.dragData })
	return data, err
}

func (s *state) dragIntercepted(_ *session, event *struct{ Data jsonx.Raw }) {
	if s.action != nil {
		s.action.dragData = event.Data
	}
}
