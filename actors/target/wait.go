package target

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// watch waits until holds is true of the page, across navigations.
func (t *Tab) watch(ctx context.Context, holds func() (bool, error)) error {
	for {
		held, err := holds()
		if held && err == nil || err != nil && !errors.Is(err, errMovedOn) {
			return err
		}
		if t.awaitChange(ctx); ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// WaitText waits until text shows in some frame, or with shown false, in none.
func (t *Tab) WaitText(ctx context.Context, text string, shown bool) error {
	return t.watch(ctx, func() (bool, error) {
		unread := false // A frame that does not answer may still show it.
		found, err := t.eachDocument(ctx, func(ctx context.Context, d *document) (has bool, err error) {
			err = t.invoke(ctx, d, &has, "hasText", text)
			unread = unread || err != nil && !errors.Is(err, errMovedOn)
			return has, err
		})
		return found == shown && (shown || !unread), err
	})
}

// WaitSelector waits until an element matches in some frame and, if visible is set, shows.
func (t *Tab) WaitSelector(ctx context.Context, selector string, visible bool) error {
	return t.watch(ctx, func() (bool, error) {
		return t.eachDocument(ctx, func(ctx context.Context, d *document) (bool, error) {
			el, err := t.handle(ctx, d, "find", selector)
			if el == nil {
				return false, err
			}
			defer el.release()
			shows := true
			if visible {
				err = t.invoke(ctx, d, &shows, "shows", el)
			}
			return shows && err == nil, err
		})
	})
}

// URLMatcher tests for a part of a URL, in which * stands for anything.
func URLMatcher(pattern string) func(string) bool {
	return regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")).MatchString
}

// WaitURL waits until the tab's URL passes a test and its document can be read.
func (t *Tab) WaitURL(ctx context.Context, matches func(url string) bool) error {
	return t.until(ctx, 0, func(s *state) bool { return s.page.domReady && matches(t.Status().URL) })
}

// WaitLoad waits until no navigation is under way and the document has loaded.
func (t *Tab) WaitLoad(ctx context.Context) error {
	t.roundTrip(ctx)
	return t.until(ctx, 0, func(s *state) bool { return s.page.loaded && !s.page.started })
}

// WaitNetworkIdle waits until every request has its answer, and none has started or ended for quiet.
func (t *Tab) WaitNetworkIdle(ctx context.Context, quiet time.Duration) error {
	t.roundTrip(ctx)
	for since := time.Now(); ; {
		var changed time.Time
		err := t.until(ctx, 0, func(s *state) bool {
			for _, r := range s.network.open {
				if !r.answered() {
					return false
				}
			}
			changed = s.network.changed
			return true
		})
		if err != nil {
			return err
		}
		if changed.After(since) {
			since = changed
		}
		if !t.within(ctx, time.Until(since.Add(quiet)), func(s *state) bool { return s.network.changed != changed }) {
			return errors.Join(ctx.Err(), t.Status().blocker(0))
		}
	}
}

// Observe runs a wait, and returns what happened in the tab meanwhile.
func (t *Tab) Observe(ctx context.Context, limit time.Duration, what string, wait func(context.Context) error) (*Effects, error) {
	return t.act(ctx, 0, func(*action) error {
		bounded, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		err := wait(bounded)
		if err != nil && bounded.Err() != nil && ctx.Err() == nil {
			return fault.New(fault.Timeout, "waited %v for %s", limit, what).Next("see where the page is with chrome_snapshot, or raise timeoutMs")
		}
		return err
	})
}
