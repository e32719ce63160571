package target

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// How long an action waits for each kind of work that it started. Each wait
// ends as soon as the work does; work that outlasts its bound is reported as unfinished.
const (
	settleLimit   = 10 * time.Second       // All of it, which only a slow navigation uses up.
	startLimit    = 500 * time.Millisecond // A requested navigation to start, or a popup to appear.
	requestLimit  = 2 * time.Second        // The headers of requests and downloads, and frames.
	bodyLimit     = 30 * time.Millisecond  // Their bodies, which never end if the page does not read them.
	loadLimit     = time.Second            // From DOMContentLoaded to load.
	downloadLimit = 5 * time.Second
	// transit allows for the time until the page takes up a question.
	transit = 100 * time.Millisecond
	// maxRounds is how deep a chain of requests is followed, so that a page that polls ends the wait.
	maxRounds = 4
	// maxListed bounds each list in Effects.
	maxListed = 5
)

// Effects is what happened in a tab because of an action.
type Effects struct {
	Navigated       *Navigated        `json:"navigated,omitempty"`
	Errors          []events.Console  `json:"errors,omitempty"`
	FailedRequests  []FailedRequest   `json:"failedRequests,omitempty"`
	PendingRequests int               `json:"pendingRequests,omitempty"` // Still without an answer.
	InvalidFields   []string          `json:"invalidFields,omitempty"`   // Those for which a form was not sent.
	Dialog          *events.Dialog    `json:"dialog,omitempty"`
	Paused          *events.Pause     `json:"paused,omitempty"`
	NewTabs         []NewTab          `json:"newTabs,omitempty"`
	Downloads       []events.Download `json:"downloads,omitempty"`
	Closed          bool              `json:"closed,omitempty"`
	Omitted         int               `json:"omitted,omitempty"` // Errors and failed requests beyond those listed.
}

// Navigated is where the tab went.
type Navigated struct {
	URL     string `json:"url"`
	Status  int    `json:"status,omitempty"`
	Loading bool   `json:"loading,omitempty"`
}

// FailedRequest is a request that ended in an error or an error status.
type FailedRequest struct {
	RequestID string `json:"requestId"`
	Method    string `json:"method"`
	URL       string `json:"url"`
	Status    int    `json:"status,omitempty"`
	ErrorText string `json:"errorText,omitempty"`
}

// NewTab is a tab that the page opened.
type NewTab struct {
	TargetID string `json:"targetId"`
	URL      string `json:"url,omitempty"`
}

// action collects the effects of the operation under way. It belongs to the loop.
type action struct {
	began             time.Time
	effects           Effects
	leaving           *departure // If set, a beforeunload dialog is to be accepted.
	requests          map[string]*request
	failed            map[string]bool
	loadingFrames     map[string]bool
	expectedTabs      int
	popups            []*Tab
	expectedDownloads int
	downloadIDs       []string
	dragged           jsonx.Raw // The data of a native drag that has begun.
}

// observe sees each of the tab's events as it is stored, masked.
func (a *action) observe(event events.Event) {
	switch data := event.Data.(type) {
	case *events.Console:
		if data.Level == "error" && data.Source != "network" && a.hasRoom(len(a.effects.Errors)) {
			a.effects.Errors = append(a.effects.Errors, events.Console{Text: events.Cut(data.Text, 500), URL: data.URL, Line: data.Line, Source: data.Source})
		}
	case *events.Request:
		expected := strings.HasPrefix(data.ErrorText, "canceled:") || data.ResourceType == "Other" && strings.HasSuffix(data.URL, "/favicon.ico")
		if a.requests[data.RequestID] == nil || !data.Failed() || expected || a.failed[data.RequestID] {
			return
		}
		if a.failed[data.RequestID] = true; a.hasRoom(len(a.effects.FailedRequests)) {
			a.effects.FailedRequests = append(a.effects.FailedRequests, FailedRequest{data.RequestID, data.Method, events.Cut(data.URL, 500), data.Status, data.ErrorText})
		}
	case *events.Page:
		switch event.Type {
		case events.TypeNavigation, events.TypeURL:
			a.effects.Navigated = &Navigated{URL: data.URL}
		case events.TypeDialog:
			a.effects.Dialog = data.Dialog
		case events.TypePause:
			a.effects.Paused = data.Pause
		}
	}
}

func (a *action) hasRoom(listed int) bool {
	if listed >= maxListed {
		a.effects.Omitted++
	}
	return listed < maxListed
}

func (a *action) downloaded(id string, download events.Download) {
	if i := slices.Index(a.downloadIDs, id); i >= 0 {
		a.effects.Downloads[i] = download
	} else if download.State == "inProgress" {
		a.downloadIDs, a.effects.Downloads = append(a.downloadIDs, id), append(a.effects.Downloads, download)
	}
}

// awaited lists the requests that a page's reaction may hang on.
func (a *action) awaited() (requests []*request) {
	for _, r := range a.requests {
		if r.ResourceType == "Fetch" || r.ResourceType == "XHR" || r.ResourceType == "Script" || r.ResourceType == "Document" {
			requests = append(requests, r)
		}
	}
	return requests
}

// act runs do as the tab's only action, and returns its effects: nil if there were none.
func (t *Tab) act(ctx context.Context, tolerated obstacle, do func(*action) error) (*Effects, error) {
	if err := t.Status().blocker(tolerated); err != nil {
		return nil, err
	}
	select {
	case t.input <- struct{}{}:
		defer func() { <-t.input }()
	case <-ctx.Done():
		return nil, fault.New(fault.Busy, "another lane's action holds this tab").Next("try again, or use a tab of your own")
	}
	if err := t.Barred(); err != nil { // A person may have come while this waited.
		return nil, err
	}
	a := &action{began: time.Now(), requests: map[string]*request{}, failed: map[string]bool{}, loadingFrames: map[string]bool{}}
	t.actor.Tell(func(s *state) {
		s.action = a
		s.liftVeil()
	})
	err := do(a)
	if t.afterDelayed(func(s *state) { s.action = nil; a.conclude(s) }) != nil {
		a.effects.Closed = fault.Is(t.Status().Gone, fault.TabClosed)
	}
	return a.effects.orNil(), err
}

func (e *Effects) orNil() *Effects {
	if e.Navigated == nil && e.Dialog == nil && e.Paused == nil && !e.Closed &&
		len(e.Errors)+len(e.FailedRequests)+e.PendingRequests+len(e.InvalidFields)+len(e.NewTabs)+len(e.Downloads) == 0 {
		return nil
	}
	return e
}

func (a *action) conclude(s *state) {
	for _, r := range a.awaited() {
		if !r.answered() {
			a.effects.PendingRequests++
		}
	}
	if r := s.network.document; r != nil && a.requests[r.RequestID] != nil {
		if s.page.started {
			a.effects.Navigated = &Navigated{URL: r.URL, Loading: true}
		} else if a.effects.Navigated != nil && r.RequestID == s.page.loaderID {
			a.effects.Navigated.Status, a.effects.Navigated.Loading = r.Status, !s.page.loaded
		}
	}
	for _, popup := range a.popups {
		if popup.Status().Gone == nil {
			a.effects.NewTabs = append(a.effects.NewTabs, NewTab{popup.ID, popup.ShownURL()})
		}
	}
}

// settle waits for the work that the action started. first, if set, replaces the
// first round trip to the page. A dialog, a stop or the tab's closing ends the
// wait and is an effect, not a failure.
func (t *Tab) settle(ctx context.Context, a *action, first func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, settleLimit)
	defer cancel()
	// Chrome can acknowledge an input before it announces what that caused, so
	// each look at the state follows a round trip to the renderer.
	if first == nil {
		t.askReaction(bounded)
	} else if err := first(bounded); err != nil {
		return err
	}
	waited := map[*request]bool{}
	for range maxRounds {
		if !t.awaitWork(bounded, a, waited) {
			break
		}
		t.askReaction(bounded)
	}
	if status := t.Status(); status.Crashed {
		return status.blocker(0)
	}
	return nil
}

// awaitWork waits for what is under way now, and reports whether the page may have reacted to it.
func (t *Tab) awaitWork(ctx context.Context, a *action, waited map[*request]bool) bool {
	var requests []*request
	var navigating, other bool
	err := t.actor.Ask(func(s *state) {
		requests = slices.DeleteFunc(a.awaited(), func(r *request) bool { return waited[r] })
		navigating = s.page.requested || s.page.started || a.effects.Navigated != nil && !s.page.domReady
		other = len(a.loadingFrames) > 0 || a.expectedTabs > 0 || a.downloading() || a.expectedDownloads > len(a.downloadIDs)
	})
	if err != nil || !navigating && !other && len(requests) == 0 {
		return false
	}
	if navigating {
		t.awaitNavigation(ctx)
	}
	for _, r := range requests {
		waited[r] = true
	}
	answered := t.within(ctx, requestLimit, func(*state) bool {
		return len(a.loadingFrames) == 0 && !slices.ContainsFunc(requests, func(r *request) bool { return !r.answered() })
	})
	t.within(ctx, bodyLimit, func(*state) bool { return !slices.ContainsFunc(requests, func(r *request) bool { return r.Pending }) })
	t.awaitPopups(ctx, a)
	if !t.within(ctx, requestLimit, func(*state) bool { return len(a.downloadIDs) >= a.expectedDownloads }) {
		t.actor.Tell(func(*state) { a.expectedDownloads = 0 })
	}
	t.within(ctx, downloadLimit, func(*state) bool { return !a.downloading() })
	return answered && ctx.Err() == nil && t.Status().blocker(0) == nil
}

func (t *Tab) awaitNavigation(ctx context.Context) {
	if !t.within(ctx, startLimit, func(s *state) bool { return !s.page.requested }) {
		t.actor.Tell(func(s *state) { s.page.requested = false }) // The page or Chrome called it off.
	}
	if t.until(ctx, 0, func(s *state) bool { return !s.page.started && s.page.domReady }) == nil {
		t.within(ctx, loadLimit, func(s *state) bool { return s.page.loaded })
	}
}

// awaitPopups waits until each announced tab exists and has its first document.
func (t *Tab) awaitPopups(ctx context.Context, a *action) {
	var popups []*Tab
	t.within(ctx, startLimit, func(*state) bool { return len(a.popups) >= a.expectedTabs })
	_ = t.actor.Ask(func(*state) {
		if a.expectedTabs > 0 {
			popups, a.expectedTabs = a.popups, 0
		}
	})
	for _, popup := range popups {
		// Chrome holds this back until a navigation under way has committed.
		ctx, cancel := context.WithTimeout(ctx, requestLimit)
		popup.roundTrip(ctx)
		_ = popup.until(ctx, 0, func(s *state) bool { return !s.page.requested && !s.page.started })
		cancel()
	}
}

func (a *action) downloading() bool {
	return slices.ContainsFunc(a.effects.Downloads, func(d events.Download) bool { return d.State == "inProgress" })
}

// reaction is what only the page can tell of an action.
type reaction struct {
	Seen      bool // The guarded click.
	Invalid   []string
	Downloads int
}

// react calls a method of the helper that gives a reaction, and adds that to the action under way.
func (t *Tab) react(ctx context.Context, d *document, method string) (r reaction, err error) {
	var began time.Time
	_ = t.actor.Ask(func(s *state) { began = s.action.began })
	if err = t.invoke(ctx, d, &r, method, (time.Since(began) + transit).Milliseconds()); err == nil {
		t.actor.Tell(func(s *state) {
			s.action.expectedDownloads += r.Downloads
			for _, field := range r.Invalid {
				s.action.effects.InvalidFields = append(s.action.effects.InvalidFields, t.env.Log.Secrets.Text(events.MaskAndCut(field, 300)))
			}
		})
	}
	return r, err
}

// askReaction is a roundTrip within an action.
func (t *Tab) askReaction(ctx context.Context) {
	if main, err := t.mainDocument(ctx); err == nil {
		_, _ = t.react(ctx, main, "reaction")
	}
}

// roundTrip returns once the page has run the tasks that were due.
func (t *Tab) roundTrip(ctx context.Context) {
	if main, err := t.mainDocument(ctx); err == nil {
		_ = t.invoke(ctx, main, nil, "tick")
	}
}
