package page

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/jsvalue"
)

// Observe runs a wait, and returns what happened in the tab meanwhile. what names the thing awaited, for a time-out.
func Observe(ctx context.Context, tab *target.Tab, limit time.Duration, what string, wait func(context.Context) error) (*target.Effects, error) {
	return tab.Act(ctx, target.WhileThrottled, func(*target.Action) error {
		bounded, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		err := wait(bounded)
		if err != nil && bounded.Err() != nil && ctx.Err() == nil {
			return fault.New(fault.Timeout, "waited %v for %s", limit, what).Next("see where the page is with chrome_snapshot, or raise timeoutMs")
		}
		return err
	})
}

const (
	// firstFrameLimit is how long a busy frame may at first hold up a wait. It doubles while one stays unread.
	firstFrameLimit = 100 * time.Millisecond
	// slowLook is the time from which looks at a page are spaced out, so as to leave the page most of its time.
	slowLook    = 15 * time.Millisecond
	longestRest = 2 * time.Second
)

// watcher looks at a page again and again. It goes by the outline, so that a wait and an outline agree on what is there.
type watcher struct {
	tab        *target.Tab
	text       string // If the markup gains or loses it, that is worth a look at once.
	frameLimit time.Duration
}

// until tries holds after each change of the page, across navigations, until it is true.
func (w *watcher) until(ctx context.Context, holds func() (bool, error)) error {
	for {
		if err := w.tab.Status().Blocker(0); err != nil {
			return err
		}
		began := time.Now()
		held, err := holds()
		if err != nil && !errors.Is(err, target.ErrMovedOn) {
			return err
		}
		if err == nil && held {
			return nil
		}
		w.rest(ctx, time.Since(began))
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

func (w *watcher) rest(ctx context.Context, lookTook time.Duration) {
	if lookTook < slowLook {
		AwaitChange(ctx, w.tab)
		return
	}
	rest := min(3*lookTook, longestRest)
	if deadline, ok := ctx.Deadline(); ok { // There must be time for a last look.
		rest = max(slowLook, min(rest, time.Until(deadline)-2*lookTook))
	}
	if main, err := Main(ctx, w.tab); err == nil {
		_ = main.Call(ctx, nil, "restUnlessMentioned", w.text, rest.Milliseconds()) // The next look says what is wrong.
	}
}

func (w *watcher) look(ctx context.Context) (*View, error) {
	view, err := captureWithin(ctx, w.tab, w.frameLimit)
	if err == nil && len(view.Unread) > 0 {
		w.frameLimit = min(2*w.frameLimit, longestFrameLimit)
	}
	return view, err
}

// WaitText waits until text shows in some frame, or with shown false, in none.
func WaitText(ctx context.Context, tab *target.Tab, text string, shown bool) error {
	w := &watcher{tab: tab, text: text, frameLimit: firstFrameLimit}
	return w.until(ctx, func() (bool, error) {
		main, err := Main(ctx, tab)
		if err != nil {
			return false, err
		}
		var plainlyShown bool
		if err := main.Call(ctx, &plainlyShown, "plainlyShowsText", text); err != nil {
			return false, err
		}
		if plainlyShown {
			return shown, nil
		}
		view, err := w.look(ctx)
		if err != nil {
			return false, err
		}
		if shown {
			return view.HasText(text), nil
		}
		return len(view.Unread) == 0 && !view.HasText(text), nil // A frame that does not answer may still show it.
	})
}

// WaitSelector waits until an element matches in some frame and, if visible is set, shows.
func WaitSelector(ctx context.Context, tab *target.Tab, selector string, visible bool) error {
	w := &watcher{tab: tab, frameLimit: firstFrameLimit}
	return w.until(ctx, func() (bool, error) {
		var doubtful []target.Node
		found, err := EachDocument(ctx, tab, func(ctx context.Context, d Document) (bool, error) {
			el, err := d.Query(ctx, selector)
			if el == nil {
				return false, err
			}
			defer el.Release()
			plainlyShows := !visible
			if visible {
				err = el.Call(ctx, &plainlyShows, "plainlyShows")
			}
			if plainlyShows || err != nil {
				return plainlyShows, err
			}
			matches, err := d.matchesWithBoxes(ctx, selector)
			doubtful = append(doubtful, matches...)
			return false, err
		})
		if found || err != nil || len(doubtful) == 0 {
			return found, err
		}
		view, err := w.look(ctx)
		if err != nil {
			return false, err
		}
		return slices.ContainsFunc(doubtful, view.shows), nil
	})
}

func (v *View) shows(node target.Node) bool {
	n := v.Lookup(node.Document.Session.ID, node.BackendID)
	return n != nil && n.Shows()
}

// matchesWithBoxes lists the elements that match a selector and take up room.
func (d Document) matchesWithBoxes(ctx context.Context, selector string) ([]target.Node, error) {
	world, err := d.IsolatedWorld(ctx)
	if err != nil {
		return nil, err
	}
	var reply jsonx.Raw
	err = d.Command(ctx, 0, "Runtime.callFunctionOn", cdpconn.Args{
		"objectId":             world.HelperID,
		"functionDeclaration":  callByName,
		"arguments":            []cdpconn.Args{{"value": "matchesWithBoxes"}, {"value": selector}},
		"serializationOptions": cdpconn.Args{"serialization": "deep"}, // The only form that gives backend ids.
		"silent":               true,
	}, &reply)
	jsvalue.Release(d.Session.Session, gjson.GetBytes(reply, "result.objectId").Str)
	var nodes []target.Node
	for _, id := range gjson.GetBytes(reply, "result.deepSerializedValue.value.#.value.backendNodeId").Array() {
		nodes = append(nodes, target.Node{Document: d.Document, BackendID: int(id.Int())})
	}
	return nodes, err
}

// URLMatcher tests for a part of a URL, in which * stands for anything.
func URLMatcher(pattern string) func(string) bool {
	return regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")).MatchString
}

// WaitURL waits until the tab's URL passes a test and its document can be read.
func WaitURL(ctx context.Context, tab *target.Tab, matches func(url string) bool) error {
	return tab.Frames().Await(ctx, 0, func(p target.Progress) bool { return p.DOMReady && matches(tab.Status().URL) })
}

// WaitURLChange waits until the tab's URL is not from, and gives the new one.
// It is no action, and sits out what a person may cause meanwhile, such as a dialog.
func WaitURLChange(ctx context.Context, tab *target.Tab, from string) (url string, err error) {
	err = tab.Frames().Await(ctx, target.WhileStuck, func(p target.Progress) bool {
		url = tab.Status().URL
		return url != from && p.DOMReady
	})
	return url, err
}

// WaitLoad waits until no navigation is under way and the document has loaded.
func WaitLoad(ctx context.Context, tab *target.Tab) error {
	RoundTrip(ctx, tab)
	return tab.Frames().Await(ctx, 0, func(p target.Progress) bool { return p.Loaded && !p.Started })
}

// WaitNetworkIdle waits until every request has its answer, and none has started or ended for quiet.
func WaitNetworkIdle(ctx context.Context, tab *target.Tab, quiet time.Duration) error {
	RoundTrip(ctx, tab)
	return tab.Network().AwaitIdle(ctx, quiet)
}
