package page

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	cdppage "github.com/mafredri/cdp/protocol/page"
	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/input"
	"github.com/cdp-node/cdp-node/internal/jsvalue"
)

// The moves through history that Navigate takes in place of a URL.
const (
	Back    = "back"
	Forward = "forward"
	Reload  = "reload"
)

// leavable is the states in which a page can be left.
const leavable = target.WhileCrashed | target.WhilePaused

// aborted is Chrome's word for a navigation that gave no document, such as a download.
const aborted = "net::ERR_ABORTED"

var errAsksToStay = fault.New(fault.Blocked, "the page asks to stay, and may hold a person's unsaved work; it was not left").
	Next("open the URL with chrome_tab new; if the user agrees to lose that work, set location with chrome_evaluate and accept the dialog")

// Destination is where a navigation goes: to a URL, or else by a move.
type Destination struct {
	URL  string
	Move string
	// Discard leaves the page even if it asks to stay. Otherwise it stays, and the navigation fails.
	Discard bool
	// Resend allows a reload that sends a form again.
	Resend bool
}

// Arrival is how far a navigation got.
type Arrival struct {
	FrameID   string `json:"frameId" mask:"-"`
	LoaderID  string `json:"loaderId,omitempty" mask:"-"`
	ErrorText string `json:"errorText,omitempty"`
	Loaded    bool   `json:"loaded"`
	Status    int    `json:"status,omitempty"`
	URL       string `json:"url,omitempty"`
	Title     string `json:"title,omitempty"`
	// Reached says what a page that has not loaded got to: committed or domcontentloaded.
	Reached string          `json:"reached,omitempty"`
	Effects *target.Effects `json:"effects,omitempty"`
}

// navigation is one action that leaves a page.
type navigation struct {
	*target.Action
	to      Destination
	arrival *Arrival
}

// Navigate goes somewhere, and waits up to wait for the load. It revives a page that has crashed.
func Navigate(ctx context.Context, tab *target.Tab, to Destination, wait time.Duration) (*Arrival, error) {
	arrival := &Arrival{FrameID: tab.ID}
	effects, err := tab.Act(ctx, leavable, func(a *target.Action) error {
		return (&navigation{Action: a, to: to, arrival: arrival}).run(ctx, wait)
	})
	if effects != nil {
		// The arrival says both.
		effects.Navigated = nil
		effects.PendingRequests = 0
		arrival.Effects = effects.OrNil()
	}
	if fault.Is(err, fault.Crashed) {
		err = fault.New(fault.Crashed, "the page crashed as it loaded").
			Next("it may do so again; its logs are kept, and chrome_navigate revives the tab")
	}
	if err == nil && strings.Contains(arrival.ErrorText, "ERR_BLOCKED_BY_CLIENT") {
		err = fault.New(fault.Blocked, "the navigation led to %s, which is not allowed", arrival.URL).Next("stay within allow-host and file-root")
	}
	return arrival, err
}

// Depart is Navigate that returns once the new document is there, without waiting for its load.
func Depart(ctx context.Context, tab *target.Tab, to Destination) (*Arrival, error) {
	arrival := &Arrival{}
	_, err := tab.Act(ctx, leavable, func(a *target.Action) error {
		wasPaused := tab.Status().Pause != nil
		if err := a.BeginLeaving(ctx, to.Discard); err != nil {
			return err
		}
		return (&navigation{Action: a, to: to, arrival: arrival}).leave(ctx, wasPaused)
	})
	return arrival, err
}

func (n *navigation) run(ctx context.Context, wait time.Duration) error {
	if err := n.checkResend(ctx); err != nil {
		return err
	}
	wasPaused := n.Tab.Status().Pause != nil
	if err := n.BeginLeaving(ctx, n.to.Discard); err != nil {
		return err
	}
	bounded, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	switch err := n.leave(bounded, wasPaused); {
	case err == nil:
	case ctx.Err() != nil:
		return ctx.Err()
	case bounded.Err() != nil:
		return fault.New(fault.Timeout, "the server gave no answer in %v, and the navigation was stopped", wait).
			Next("check the server, or raise waitMs")
	default:
		return err
	}
	sameDocument := n.to.URL != "" && n.arrival.LoaderID == ""
	err := n.AwaitJourney(bounded, 0, func(j target.Journey) bool {
		return j.Loaded && !j.Started || sameDocument && n.Tab.Status().Blocker(0) == nil
	})
	if err != nil && !target.Interrupted(err) && !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	loaded := err == nil
	if loaded && !sameDocument {
		if err := n.checkAlive(bounded); err != nil {
			return err
		}
	}
	return n.describeArrival(ctx, loaded)
}

// checkResend refuses a reload that would send a form again. Chrome asks a person first, but not a debugger.
func (n *navigation) checkResend(ctx context.Context) error {
	if n.to.Move != Reload || n.to.Resend {
		return nil
	}
	progress, err := n.Tab.Frames().Progress(ctx)
	if err != nil || progress.Method == http.MethodGet {
		return err
	}
	if progress.Method == "" { // The page was there before the node. Chrome's history tells only whether a form led to it.
		var history cdppage.GetNavigationHistoryReply
		if err := n.Tab.Call(ctx, n.Tab.Session(), leavable, "Page.getNavigationHistory", nil, &history); err != nil {
			return err
		}
		if history.CurrentIndex < 0 || history.Entries[history.CurrentIndex].TransitionType != cdppage.TransitionTypeFormSubmit {
			return nil
		}
	}
	return fault.New(fault.Conflict, "this page is the answer to a form, which a reload may send again; it was not reloaded").
		Next("chrome_navigate action=reload with resend=true repeats what the form did, such as an order; a url opens the page without it")
}

// checkAlive looks at a page that has stopped loading without a load event. Chrome says that just before it says that the page has crashed.
func (n *navigation) checkAlive(ctx context.Context) error {
	j, err := n.Journey(ctx)
	if err != nil || !j.Moved || j.LoadFired {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if err := n.Tab.Call(ctx, n.Tab.Session(), 0, "Runtime.evaluate", target.Probe(), nil); fault.Is(err, fault.Crashed) {
		return err
	}
	return nil
}

// leave returns once the navigation has its document, will get none, or has begun and met a dialog or a stop.
func (n *navigation) leave(ctx context.Context, wasPaused bool) error {
	command, err := n.command(ctx)
	if err != nil {
		return err
	}
	got, err := n.attempt(ctx, command)
	// A breakpoint in a loop or a timer would hold the old page for good. Skipping all stops
	// is only the second try, since it may also skip one in the new page's first script.
	if fault.Is(err, fault.Paused) && wasPaused && !got.Moved {
		got, err = n.attemptSkippingStops(ctx, command)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		n.stopLoading(ctx)
	case got.Stayed:
		return errAsksToStay
	case target.Interrupted(err) && (got.Started || got.Moved):
		return nil
	}
	return err
}

func (n *navigation) command(ctx context.Context) (input.Command, error) {
	offset := 1
	switch {
	case n.to.Move == Reload:
		return input.Command{Method: "Page.reload"}, nil
	case n.to.URL != "":
		return input.Command{Method: "Page.navigate", Params: cdppage.NewNavigateArgs(n.to.URL)}, nil
	case n.to.Move == Back:
		offset = -1
	}
	entry, err := n.Tab.Frames().HistoryEntry(ctx, leavable, offset)
	if err == nil && entry == nil {
		err = fault.New(fault.NotFound, "there is no page to go %s to", n.to.Move).Next("give a url instead")
	}
	return input.Command{Method: "Page.navigateToHistoryEntry", Params: entry}, err
}

// attempt sends the command and waits for the commit. It says how far the navigation got.
func (n *navigation) attempt(ctx context.Context, command input.Command) (target.Journey, error) {
	err := n.Tab.Call(ctx, n.Tab.Session(), target.WhileCrashed, command.Method, command.Params, n.arrival)
	if fault.Is(err, fault.Protocol) && n.to.URL != "" {
		return target.Journey{}, fault.New(fault.InvalidArgument, "%v", err).Next("give the whole URL, such as https://example.com/")
	}
	var got target.Journey
	if err == nil {
		err = n.AwaitJourney(ctx, target.WhileCrashed, func(j target.Journey) bool {
			got = j
			return n.committed(j)
		})
	}
	if err == nil {
		return got, nil
	}
	got, ended := n.Journey(ctx)
	if ended != nil {
		return got, cmp.Or(n.Tab.Status().Gone, ended)
	}
	return got, err
}

func (n *navigation) attemptSkippingStops(ctx context.Context, command input.Command) (target.Journey, error) {
	n.stopLoading(ctx)
	restore, err := n.Tab.Debugger().SkipStops(ctx)
	if err != nil {
		return target.Journey{}, err
	}
	defer restore()
	if err := n.Tab.Debugger().Flush(ctx); err != nil { // Or the resume would overtake the skipping.
		return target.Journey{}, err
	}
	if err := n.FreePage(ctx); err != nil {
		return target.Journey{}, err
	}
	return n.attempt(ctx, command)
}

// committed reports whether the navigation has its document, or will get none.
func (n *navigation) committed(j target.Journey) bool {
	return j.Moved || j.Stayed || !j.Started && (j.Answered || n.arrival.ErrorText == aborted)
}

// stopLoading makes a tab answer again: Chrome holds back every command to one that waits for a server.
func (n *navigation) stopLoading(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), target.WakeLimit)
	defer cancel()
	_ = n.Tab.Call(ctx, n.Tab.Session(), leavable, "Page.stopLoading", nil, nil)
}

func (n *navigation) describeArrival(ctx context.Context, loaded bool) error {
	arrival := n.arrival
	if arrival.ErrorText == aborted {
		n.AwaitDownloads(ctx)
	}
	title := n.title(ctx, loaded && arrival.LoaderID != "")
	arrival.Title = events.Cut(title, 300)
	arrival.URL = n.Tab.ShownURL()
	j, err := n.Journey(ctx)
	if err != nil {
		return cmp.Or(n.Tab.Status().Gone, err)
	}
	arrival.Status = j.Status
	arrival.ErrorText = cmp.Or(arrival.ErrorText, j.ErrorText)
	switch {
	case j.Downloads > 0: // That is what was asked for.
		arrival.ErrorText = ""
	case arrival.ErrorText == "net::ERR_HTTP_RESPONSE_CODE_FAILURE": // An error status with no body is the server's own answer.
		arrival.ErrorText = ""
		arrival.Loaded = true
	case loaded:
		arrival.Loaded = arrival.ErrorText == ""
	case j.DOMReady:
		arrival.Reached = "domcontentloaded"
	default:
		arrival.Reached = "committed"
	}
	return nil
}

// title reads the page's. A renderer draws a new page before it answers again, so
// the browser, which has heard of a new document's title by its load, is asked first.
func (n *navigation) title(ctx context.Context, newDocument bool) string {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	tab := n.Tab
	if newDocument {
		var history cdppage.GetNavigationHistoryReply
		err := tab.Call(ctx, tab.Session(), target.WhilePaused, "Page.getNavigationHistory", nil, &history)
		if err == nil && history.CurrentIndex >= 0 && history.Entries[history.CurrentIndex].Title != "" {
			return history.Entries[history.CurrentIndex].Title
		}
	}
	var title jsvalue.Evaluation
	args := runtime.NewEvaluateArgs("document.title").SetSilent(true)
	if tab.Call(ctx, tab.Session(), target.WhilePaused, "Runtime.evaluate", args, &title) != nil {
		return ""
	}
	return title.Result.Text()
}
