package target

import (
	"context"
	"time"
)

// After 200 navigations and history changes in 10 seconds, Chrome ignores all that the page itself starts for
// the rest of those seconds: a click on a link then does nothing. Its only sign is one line in the console.
// Without this protection, one page's loop would stall every tab. The node's own navigations are not affected.
const (
	throttleWarning = "Throttling navigation to prevent the browser from hanging"
	throttleWindow  = 10 * time.Second
	// throttleSlack is how soon after one throttle's end the next must begin for the page to count as being in a loop.
	throttleSlack = 2 * time.Second

	throttleNote = "the page changes its history so often that Chrome ignores the navigations that it starts, as by a link or a form; " +
		"go to the URL with chrome_navigate"
)

// throttle is the latest time in which Chrome ignored the navigations of the present document.
type throttle struct {
	until   time.Time // At the latest.
	endless bool      // It followed straight on another, so waiting for its end would not help.
}

func (s *state) throttled(at time.Time) {
	s.updateStatus(func(status *Status) {
		endless := at.Before(status.throttle.until.Add(throttleSlack))
		status.throttle = throttle{until: at.Add(throttleWindow), endless: endless}
	})
}

// awaitNavigable waits until the page may navigate again after a burst of history changes, if the call has the time.
func (t *Tab) awaitNavigable(ctx context.Context) {
	first := t.Status().throttle
	wait := min(time.Until(first.until), throttleWindow) // An attached Chrome has a clock of its own.
	deadline, bounded := ctx.Deadline()
	if wait <= 0 || first.endless || bounded && time.Until(deadline) < wait+throttleSlack {
		return
	}
	t.within(ctx, wait, func(*state) bool { return t.Status().throttle != first })
}

// noteThrottle tells of a navigation that the action may have started in vain.
func (a *Action) noteThrottle() {
	if !a.leaving && time.Now().Before(a.Tab.Status().throttle.until) {
		a.effects.Throttled = throttleNote
	}
}
