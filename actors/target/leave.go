package target

import (
	"cmp"
	"context"
	"time"

	"github.com/mafredri/cdp/protocol/debugger"
	"github.com/mafredri/cdp/protocol/page"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// departure is an action's leaving of a page.
type departure struct {
	moves     int // The page's count before it.
	wasPaused bool
}

func (t *Tab) prepareToLeave(ctx context.Context, a *action) error {
	select {
	case <-t.started:
	case <-ctx.Done():
		return ctx.Err()
	}
	wasPaused := t.Status().Pause != nil
	if err := t.free(ctx); err != nil {
		return err
	}
	return t.actor.Ask(func(s *state) { a.leaving = &departure{s.page.moves, wasPaused} })
}

// free resumes a page that is paused, and stops a script that hogs it.
func (t *Tab) free(ctx context.Context) error {
	var navigating bool
	var stops int // Frames and workers stop apart.
	_ = t.actor.Ask(func(s *state) { navigating, stops = s.page.started, len(s.debugger.stops) })
	for range stops {
		if err := t.continueFrom(ctx, "Debugger.resume"); err != nil && !fault.Is(err, fault.NotPaused) {
			return err
		}
	}
	if !navigating && t.Status().blocker(0) == nil && !t.responds(time.Second, probe()) {
		t.terminate()
	}
	return nil
}

// leave returns once the navigation has its document, will get none, or has begun and met a dialog or a stop.
func (t *Tab) leave(ctx context.Context, a *action, url, move string, arrival *Arrival) error {
	way, err := t.wayTo(ctx, url, move)
	if err != nil {
		return err
	}
	var begun, moved bool
	depart := func() error {
		err := t.call(ctx, t.main, whileCrashed, way.method, way.params, arrival)
		if fault.Is(err, fault.Protocol) && url != "" {
			return fault.New(fault.InvalidArgument, "%v", err).Next("give the whole URL, such as https://example.com/")
		}
		if err == nil {
			err = t.until(ctx, whileCrashed, func(s *state) bool { return arrival.committed(s, a) })
		}
		if err != nil {
			_ = t.actor.Ask(func(s *state) { begun, moved = s.page.started, s.page.moves > a.leaving.moves })
		}
		return err
	}
	// A breakpoint in a loop or a timer would hold the old page for good. Passing over all
	// stops comes only second, since it may also miss one in the new page's first script.
	if err = depart(); fault.Is(err, fault.Paused) && a.leaving.wasPaused && !moved {
		t.stopLoading(ctx)
		t.skipPauses(true)
		defer t.skipPauses(false)
		if err = cmp.Or(t.flush(ctx), t.free(ctx)); err == nil { // Unflushed, the resume would overtake.
			err = depart()
		}
	}
	if err != nil && ctx.Err() != nil {
		t.stopLoading(ctx)
	} else if interrupted(err) && (begun || moved) {
		return nil
	}
	return err
}

// stopLoading makes a tab answer again: Chrome holds back every command to one that waits for a server.
func (t *Tab) stopLoading(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), wakeLimit)
	defer cancel()
	_ = t.call(ctx, t.main, whileCrashed|whilePaused, "Page.stopLoading", nil, nil)
}

func (t *Tab) skipPauses(skip bool) {
	for _, in := range t.sessions() {
		in.Send("Debugger.setSkipAllPauses", debugger.NewSetSkipAllPausesArgs(skip))
	}
}

// historyEntry names the entry that is a step back or forward, if there is one.
func (t *Tab) historyEntry(ctx context.Context, tolerated obstacle, move string) (*page.NavigateToHistoryEntryArgs, error) {
	var history page.GetNavigationHistoryReply
	err := t.call(ctx, t.main, tolerated, "Page.getNavigationHistory", nil, &history)
	if to := history.CurrentIndex + map[string]int{Back: -1, Forward: 1}[move]; err == nil && to >= 0 && to < len(history.Entries) {
		return page.NewNavigateToHistoryEntryArgs(history.Entries[to].ID), nil
	}
	return nil, err
}

func (t *Tab) wayTo(ctx context.Context, url, move string) (command, error) {
	switch {
	case move == Reload:
		return command{"Page.reload", nil}, nil
	case url != "":
		return command{"Page.navigate", page.NewNavigateArgs(url)}, nil
	}
	entry, err := t.historyEntry(ctx, whileCrashed|whilePaused, move)
	if entry == nil && err == nil {
		err = fault.New(fault.NotFound, "there is no page to go %s to", move).Next("give a url instead")
	}
	return command{"Page.navigateToHistoryEntry", entry}, err
}

// committed reports whether the navigation has its document, or will get none.
func (arrival *Arrival) committed(s *state, a *action) bool {
	r := s.network.document
	aborted := arrival.ErrorText == "net::ERR_ABORTED" || r != nil && a.requests[r.RequestID] != nil && r.answered()
	return s.page.moves > a.leaving.moves || aborted && !s.page.started
}
