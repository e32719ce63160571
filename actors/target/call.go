package target

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// stallLimit is how long a reply may take before the node looks for the reason.
const stallLimit = 400 * time.Millisecond

// Call sends a command to one of the tab's sessions, unless its status rules that out, and waits as Await does.
func (t *Tab) Call(ctx context.Context, to cdpconn.Session, tolerated Tolerance, method string, params, reply any) error {
	if err := t.Status().Blocker(tolerated); err != nil {
		return err
	}
	if err := context.Cause(ctx); err != nil {
		return fault.From(err)
	}
	return t.Await(ctx, to.Send(method, params), tolerated, reply)
}

// Await decodes a command's result into reply, which may be nil. It gives up
// as soon as ctx ends, or the tab enters a state that is not tolerated.
func (t *Tab) Await(ctx context.Context, pending *cdpconn.Pending, tolerated Tolerance, reply any) error {
	stall := time.NewTimer(stallLimit)
	defer stall.Stop()
	for !pending.Answered() {
		status := t.Status()
		if err := status.Blocker(tolerated); err != nil {
			pending.Abandon()
			return err
		}
		select {
		case <-pending.Done():
		case <-status.changed:
		case <-stall.C:
			go t.detectForeignPause()
		case <-ctx.Done():
			pending.Abandon()
			return context.Cause(ctx)
		}
	}
	if err := pending.Result(reply); err != nil {
		return t.explain(ctx, pending, tolerated, err)
	}
	return nil
}

// explain replaces a command's failure by its cause, which Chrome may announce a moment after it.
func (t *Tab) explain(ctx context.Context, pending *cdpconn.Pending, tolerated Tolerance, failure error) error {
	if errors.Is(failure, cdpconn.ErrDetached) && pending.Session() == t.main.ID {
		select { // The browser actor is about to say what became of the tab.
		case <-t.Done():
		case <-ctx.Done():
		}
	}
	ended := t.catchUp()
	return cmp.Or(t.Status().Blocker(tolerated), ended, failure)
}

// ask runs a question on the loop, after all that was sent to it before. The loop never waits, so this is quick.
func (t *Tab) ask(ctx context.Context, question func(*state)) error {
	return t.actor.Until(ctx, func(s *state) bool {
		question(s)
		return true
	})
}

// catchUp returns once the loop has handled the events that have come so far.
func (t *Tab) catchUp() error { return t.actor.Ask(func(*state) {}) }

// until waits for a condition on the tab's state, and gives up as Await does.
func (t *Tab) until(ctx context.Context, tolerated Tolerance, holds func(*state) bool) error {
	var blocker error
	err := t.actor.Until(ctx, func(s *state) bool {
		if holds(s) {
			return true
		}
		blocker = t.Status().Blocker(tolerated)
		return blocker != nil
	})
	if err != nil {
		return err
	}
	return blocker
}

// within is until with a limit of its own, and reports whether the condition came to hold.
func (t *Tab) within(ctx context.Context, limit time.Duration, holds func(*state) bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return t.until(ctx, 0, holds) == nil
}
