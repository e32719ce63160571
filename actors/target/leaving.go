package target

import (
	"context"
	"time"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// Journey is how far an action that leaves the page has got.
type Journey struct {
	Progress
	// Moved says that the page has committed a document, or moved within one.
	Moved bool
	// Stayed says that the page asked to stay, and was allowed to.
	Stayed bool
	// The rest is of the request for the new document, if the action has made one.
	Answered  bool
	Status    int
	ErrorText string
	Downloads int
}

// BeginLeaving makes a page fit to be left: it is freed, and if it asks to stay, it may unless discard is set.
func (a *Action) BeginLeaving(ctx context.Context, discard bool) error {
	select {
	case <-a.Tab.started:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := a.FreePage(ctx); err != nil {
		return err
	}
	return a.Tab.ask(ctx, func(s *state) {
		a.leaving = true
		a.discards = discard
		a.movesBefore = s.page.Moves
	})
}

// FreePage resumes a page that is paused, and stops a script that hogs it.
func (a *Action) FreePage(ctx context.Context) error {
	t := a.Tab
	var navigating bool
	var stops int
	err := t.ask(ctx, func(s *state) {
		navigating = s.page.Started
		stops = s.debugger.Stops()
	})
	if err != nil {
		return err
	}
	for range stops {
		if err := t.Debugger().Continue(ctx); err != nil && !fault.Is(err, fault.NotPaused) {
			return err
		}
	}
	if !navigating && t.Status().Blocker(0) == nil && !t.responds(time.Second, Probe()) {
		t.terminateScript()
	}
	return nil
}

func (a *Action) journey(s *state) Journey {
	j := Journey{Progress: s.page.Progress, Moved: s.page.Moves > a.movesBefore, Stayed: a.stayed, Downloads: len(a.downloadIDs)}
	if r := s.page.request; a.started(r) {
		j.Answered = r.Answered()
		j.Status = r.Status
		j.ErrorText = r.ErrorText
	}
	return j
}

// Journey says how far the action has got since BeginLeaving.
func (a *Action) Journey(ctx context.Context) (j Journey, err error) {
	err = a.Tab.ask(ctx, func(s *state) { j = a.journey(s) })
	return j, err
}

// AwaitJourney waits until a condition holds of that. holds runs on the loop, and must not block.
func (a *Action) AwaitJourney(ctx context.Context, tolerated Tolerance, holds func(Journey) bool) error {
	return a.Tab.until(ctx, tolerated, func(s *state) bool { return holds(a.journey(s)) })
}
