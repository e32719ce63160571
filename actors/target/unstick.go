package target

import (
	"context"
	"errors"
	"time"

	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/internal/fault"
)

func probe() *runtime.EvaluateArgs { return runtime.NewEvaluateArgs("0").SetSilent(true) }

// responds reports whether the page's main thread answers within limit.
func (t *Tab) responds(limit time.Duration, args *runtime.EvaluateArgs) bool {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return !errors.Is(t.main.Call(ctx, "Runtime.evaluate", args, nil), context.DeadlineExceeded)
}

// Unstick is for after a deadline has passed. It finds out why the page did not
// answer, and ends a script that hogs it.
func (t *Tab) Unstick() *fault.Error {
	var navigating bool
	_ = t.actor.Ask(func(s *state) { navigating = s.page.started })
	switch {
	case navigating:
		return fault.New(fault.Timeout, "the tab is still waiting for the server of its next page").Next("wait with chrome_wait, or go elsewhere with chrome_navigate")
	case t.Status().blocker(0) != nil || t.responds(100*time.Millisecond, probe()):
		return fault.New(fault.Timeout, "no result before the deadline, though the page is responsive").Next("what was awaited may never happen; check it, or allow more time")
	case t.terminate():
		return fault.New(fault.Timeout, "a script kept the page busy past the deadline, and was stopped").Next("the tab is usable again; look for an endless loop")
	}
	return fault.New(fault.Timeout, "the page is busy, and stopping its script did not help").Next("reload it with chrome_navigate, or close it with chrome_tab")
}

func (t *Tab) terminate() bool {
	t.main.Send("Runtime.terminateExecution", nil)
	return t.responds(time.Second, probe())
}
