package page

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/fault"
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

// poll tries holds after each change of the page, across navigations, until it is true.
func poll(ctx context.Context, tab *target.Tab, holds func() (bool, error)) error {
	for {
		held, err := holds()
		if err != nil && !errors.Is(err, target.ErrMovedOn) {
			return err
		}
		if err == nil && held {
			return nil
		}
		AwaitChange(ctx, tab)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// WaitText waits until text shows in some frame, or with shown false, in none.
func WaitText(ctx context.Context, tab *target.Tab, text string, shown bool) error {
	return poll(ctx, tab, func() (bool, error) {
		unread := false // A frame that does not answer may still show it.
		found, err := EachDocument(ctx, tab, func(ctx context.Context, d Document) (has bool, err error) {
			err = d.Call(ctx, &has, "hasText", text)
			if err != nil && !errors.Is(err, target.ErrMovedOn) {
				unread = true
			}
			return has, err
		})
		if shown {
			return found, err
		}
		return !found && !unread, err
	})
}

// WaitSelector waits until an element matches in some frame and, if visible is set, shows.
func WaitSelector(ctx context.Context, tab *target.Tab, selector string, visible bool) error {
	matches := func(ctx context.Context, d Document) (bool, error) {
		el, err := d.Query(ctx, selector)
		if el == nil {
			return false, err
		}
		defer el.Release()
		if !visible {
			return true, nil
		}
		var shows bool
		err = el.Call(ctx, &shows, "shows")
		return shows, err
	}
	return poll(ctx, tab, func() (bool, error) { return EachDocument(ctx, tab, matches) })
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
