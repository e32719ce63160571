package target

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/mafredri/cdp/protocol/page"
	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// Arrival is how far a navigation got.
type Arrival struct {
	FrameID   string `json:"frameId"`
	LoaderID  string `json:"loaderId,omitempty"`
	ErrorText string `json:"errorText,omitempty"`
	Loaded    bool   `json:"loaded"`
	Status    int    `json:"status,omitempty"`
	URL       string `json:"url,omitempty"`
	Title     string `json:"title,omitempty"`
	// Reached says what a page that has not loaded got to: committed or domcontentloaded.
	Reached string   `json:"reached,omitempty"`
	Effects *Effects `json:"effects,omitempty"`
}

// The moves through history that Navigate takes in place of a URL.
const (
	Back    = "back"
	Forward = "forward"
	Reload  = "reload"
)

// Navigate goes to a URL, or makes a move if url is empty, and waits up to wait
// for the load. It leaves a page that asks to stay, and revives a crashed one.
func (t *Tab) Navigate(ctx context.Context, url, move string, wait time.Duration) (*Arrival, error) {
	arrival := &Arrival{FrameID: t.ID}
	effects, err := t.act(ctx, whileCrashed|whilePaused, func(a *action) error {
		if err := t.prepareToLeave(ctx, a); err != nil {
			return err
		}
		bounded, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		if err := t.leave(bounded, a, url, move, arrival); err != nil && bounded.Err() != nil {
			return cmp.Or(ctx.Err(), error(fault.New(fault.Timeout, "the server gave no answer in %v, and the navigation was stopped", wait).Next("check the server, or raise waitMs")))
		} else if err != nil {
			return err
		}
		err := t.until(bounded, 0, func(s *state) bool {
			return s.page.loaded && !s.page.started || arrival.LoaderID == "" && url != "" && t.Status().blocker(0) == nil
		})
		if err != nil && !interrupted(err) && !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		t.describeArrival(ctx, a, arrival, err == nil)
		return nil
	})
	if effects != nil {
		effects.Navigated, effects.PendingRequests = nil, 0 // The arrival says it.
		arrival.Effects = effects.orNil()
	}
	if err == nil && strings.Contains(arrival.ErrorText, "ERR_BLOCKED_BY_CLIENT") {
		err = fault.New(fault.Blocked, "the navigation led to %s, which is not allowed", arrival.URL).Next("stay within allow-host and file-root")
	}
	return arrival, err
}

// Depart is Navigate that returns once the new document is there, without waiting for its load.
func (t *Tab) Depart(ctx context.Context, url string) (*Arrival, error) {
	arrival := &Arrival{}
	_, err := t.act(ctx, whileCrashed|whilePaused, func(a *action) error {
		if err := t.prepareToLeave(ctx, a); err != nil {
			return err
		}
		return t.leave(ctx, a, url, "", arrival)
	})
	return arrival, err
}

func (t *Tab) describeArrival(ctx context.Context, a *action, arrival *Arrival, loaded bool) {
	if arrival.ErrorText == "net::ERR_ABORTED" { // No document came; it may be a download.
		t.within(ctx, startLimit, func(*state) bool { return len(a.downloadIDs) > 0 })
		t.within(ctx, downloadLimit, func(*state) bool { return !a.downloading() })
	}
	arrival.Title = events.Cut(t.env.Log.Secrets.Text(t.title(ctx, loaded && arrival.LoaderID != "")), 300)
	_ = t.actor.Ask(func(s *state) {
		if r := s.network.document; r != nil && a.requests[r.RequestID] != nil {
			arrival.Status, arrival.ErrorText = r.Status, cmp.Or(arrival.ErrorText, r.ErrorText)
		}
		// A download is what was asked for, and an error status with no body is the server's own answer.
		if len(a.downloadIDs) > 0 || arrival.ErrorText == "net::ERR_HTTP_RESPONSE_CODE_FAILURE" {
			loaded, arrival.ErrorText = len(a.downloadIDs) == 0, ""
		}
		if !loaded && len(a.downloadIDs) == 0 {
			arrival.Reached = map[bool]string{false: "committed", true: "domcontentloaded"}[s.page.domReady]
		}
	})
	arrival.URL, arrival.Loaded = t.ShownURL(), loaded && arrival.ErrorText == ""
}

// title reads the page's. A renderer draws a new page before it answers again, so
// the browser, which has heard of a new document's title by its load, is asked first.
func (t *Tab) title(ctx context.Context, newDocument bool) string {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	var history page.GetNavigationHistoryReply
	if newDocument && t.call(ctx, t.main, whilePaused, "Page.getNavigationHistory", nil, &history) == nil && history.CurrentIndex >= 0 && history.Entries[history.CurrentIndex].Title != "" {
		return history.Entries[history.CurrentIndex].Title
	}
	var title evaluation
	if t.call(ctx, t.main, whilePaused, "Runtime.evaluate", runtime.NewEvaluateArgs("document.title").SetSilent(true), &title) != nil {
		return ""
	}
	return title.Result.text()
}
