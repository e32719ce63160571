package target

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// Probe is the arguments of a Runtime.evaluate that does nothing. Its reply shows that a session has handled all before it.
func Probe() *runtime.EvaluateArgs { return runtime.NewEvaluateArgs("0").SetSilent(true) }

// responds reports whether the page's main thread answers within limit.
func (t *Tab) responds(limit time.Duration, args *runtime.EvaluateArgs) bool {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return !errors.Is(t.main.Call(ctx, "Runtime.evaluate", args, nil), context.DeadlineExceeded)
}

// Unstick is for after a deadline has passed. It finds out why the page did not answer, and ends a script that hogs it.
func (t *Tab) Unstick() *fault.Error {
	var navigating bool
	if err := t.actor.Ask(func(s *state) { navigating = s.page.Started }); err != nil {
		return fault.From(cmp.Or(t.Status().Gone, err))
	}
	switch {
	case navigating:
		return fault.New(fault.Timeout, "the tab is still waiting for the server of its next page").
			Next("wait with chrome_wait, or go elsewhere with chrome_navigate")
	case t.Status().Blocker(0) != nil || t.responds(100*time.Millisecond, Probe()):
		return fault.New(fault.Timeout, "no result before the deadline, though the page is responsive").
			Next("what was awaited may never happen; check it, or allow more time")
	case t.terminateScript():
		return fault.New(fault.Timeout, "a script kept the page busy past the deadline, and was stopped").
			Next("the tab is usable again; look for an endless loop")
	}
	return fault.New(fault.Timeout, "the page is busy, and stopping its script did not help").
		Next("reload it with chrome_navigate, or close it with chrome_tab")
}

// terminateScript ends the running script, and reports whether the page then answers.
func (t *Tab) terminateScript() bool {
	t.main.Send("Runtime.terminateExecution", nil)
	return t.responds(time.Second, Probe())
}

// detectForeignPause finds a stop caused by another debugger, such as DevTools. Chrome announces
// it only to sessions that debug. Its sign is that the page evaluates, but settles no promise.
func (t *Tab) detectForeignPause() {
	if !t.probing.CompareAndSwap(false, true) {
		return
	}
	defer t.probing.Store(false)
	const limit = 150 * time.Millisecond
	if t.responds(limit, Probe()) && !t.responds(limit, Probe().SetAwaitPromise(true)) && t.responds(limit, Probe()) {
		t.actor.Tell(func(s *state) { s.debugger.Borrow() })
	}
}
