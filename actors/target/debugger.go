package target

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/actors/target/debug"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/mask"
)

const (
	// stopLimit is how long a pause or a step waits for the page to run a statement.
	stopLimit = time.Second
	// readPatience is how long a reader of the console waits for a source map.
	readPatience = time.Second
)

// ErrNotPaused refuses what works only on a paused page.
var ErrNotPaused = fault.New(fault.NotPaused, "the page is not paused").
	Next("set a breakpoint with chrome_breakpoint, or use chrome_debug pause")

// Breakpoint is a place to stop at, as a lane keeps it.
type Breakpoint = debug.Breakpoint

func (s *state) scriptParsed(from *session, event *debug.ParsedScript) {
	s.debugger.ScriptParsed(from.Session, event)
}

func (s *state) breakpointResolved(_ *session, event *debug.ResolvedEvent) {
	s.debugger.BreakpointResolved(event)
}

func (s *state) paused(from *session, event *debug.PausedEvent) {
	pause := s.debugger.Paused(from.Session, event)
	if pause == nil {
		return
	}
	stopped := events.Event{Kind: events.KindPage, Type: events.TypePause, CallID: s.calls.current()}
	s.appendMapped(stopped, mapWaitLimit, func(m *debug.Mapping) any {
		top := m.Pause(pause).CallFrames[0]
		frame := events.Frame{Function: top.FunctionName, URL: top.ScriptURL, Line: top.Line, Column: top.Column, Generated: top.Generated}
		return &events.Page{Pause: &events.Pause{Reason: pause.Reason, Frame: frame}}
	})
	s.updateStatus(func(status *Status) { status.Pause = s.debugger.FirstStop() })
}

func (s *state) resumed(from *session, _ *struct{}) { s.endStop(from.ID) }

// endStop records that a session runs again, if it was stopped.
func (s *state) endStop(sessionID string) {
	if s.debugger.Resumed(sessionID) {
		s.publish(events.KindPage, events.TypeResume, &events.Page{})
		s.updateStatus(func(status *Status) { status.Pause = s.debugger.FirstStop() })
	}
}

func (s *state) disableDebugger() {
	s.debugger.Disable()
	for id := range s.sessions {
		s.endStop(id)
	}
}

// Debugger stops, steps and inspects a tab's scripts, in its page, frames and workers.
type Debugger struct{ tab *Tab }

// Debugger gives the handle on the tab's scripts.
func (t *Tab) Debugger() Debugger { return Debugger{t} }

// Enable turns the debugger on, and waits until the page has listed its scripts.
func (d Debugger) Enable(ctx context.Context) error {
	var wasOn bool
	err := d.tab.ask(ctx, func(s *state) {
		wasOn = s.debugger.Enabled()
		s.debugger.Enable()
	})
	if err != nil || wasOn {
		return err
	}
	return d.Flush(ctx)
}

// Flush waits until each session has handled the commands sent to it, and the loop their events.
// It passes over a page or a worker that is busy, which is just what one may want to pause.
func (d Debugger) Flush(ctx context.Context) error {
	t := d.tab
	sessions, err := t.Sessions(ctx)
	if err != nil {
		return err
	}
	for _, to := range sessions {
		bounded, cancel := context.WithTimeout(ctx, stopLimit)
		err := t.Call(bounded, to.Session, WhilePaused, "Runtime.evaluate", Probe(), nil)
		if err == nil {
			err = t.until(bounded, WhilePaused, func(*state) bool { return to.Prepared() })
		}
		cancel()
		if to.ParentID == "" && err != nil && !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
	}
	return nil
}

// Scripts lists the scripts of the present page, in the order of their loading.
func (d Debugger) Scripts(ctx context.Context) (scripts []*debug.Script, err error) {
	err = d.tab.ask(ctx, func(s *state) { scripts = s.debugger.Scripts() })
	return scripts, err
}

// Continue lets the page run, and waits until the present stop is over.
func (d Debugger) Continue(ctx context.Context) error { return d.leaveStop(ctx, "Debugger.resume") }

func (d Debugger) leaveStop(ctx context.Context, method string) error {
	t := d.tab
	pause := t.Status().Pause
	if pause == nil {
		return ErrNotPaused
	}
	switch err := t.Call(ctx, pause.Session(), WhilePaused, method, nil, nil); {
	case fault.Is(err, fault.Protocol): // Chrome denies a stop that has ended already, which is as good.
		t.actor.Tell(func(s *state) { s.endStop(pause.Session().ID) })
	case err != nil && !Interrupted(err):
		return err
	}
	return t.AwaitStatus(ctx, WhilePaused, func(status *Status) bool { return status.Pause != pause })
}

// Step takes one step (Into, Over or Out), and waits for the next stop if there is one.
func (d Debugger) Step(ctx context.Context, direction string) error {
	from := d.tab.Status().Pause
	if from == nil {
		return ErrNotPaused
	}
	if err := d.leaveStop(ctx, "Debugger.step"+direction); err != nil {
		return err
	}
	if !d.awaitStop(ctx) {
		d.tab.actor.Tell(func(s *state) { s.debugger.StepRanOff(from) })
	}
	return nil
}

// Pause stops the page at its next statement, and waits a moment for that.
func (d Debugger) Pause(ctx context.Context) error {
	t := d.tab
	if t.Status().Pause != nil {
		return nil
	}
	t.actor.Tell(func(s *state) { s.debugger.WantPause() })
	if err := t.Call(ctx, t.main, WhilePaused, "Debugger.pause", nil, nil); err != nil {
		return err
	}
	d.awaitStop(ctx)
	return nil
}

// CancelPause calls off a Pause that has not stopped the page yet, and reports whether there was one.
func (d Debugger) CancelPause(ctx context.Context) (cancelled bool, err error) {
	err = d.tab.ask(ctx, func(s *state) { cancelled = s.debugger.CancelPause() })
	if err != nil || !cancelled {
		return false, err
	}
	return true, d.Flush(ctx)
}

func (d Debugger) awaitStop(ctx context.Context) bool {
	return d.tab.within(ctx, stopLimit, func(*state) bool { return d.tab.Status().Pause != nil })
}

// SkipStops has the page run through all breakpoints until restore is called.
func (d Debugger) SkipStops(ctx context.Context) (restore func(), err error) {
	skip := func(on bool) func(*state) {
		return func(s *state) {
			for _, to := range s.sessions {
				to.Send("Debugger.setSkipAllPauses", cdpconn.Args{"skip": on})
			}
		}
	}
	return func() { d.tab.actor.Tell(skip(false)) }, d.tab.ask(ctx, skip(true))
}

// Inspect returns the source line of a stop, and the variables in reach there.
func (d Debugger) Inspect(ctx context.Context, pause *debug.Pause) (line string, locals map[string]any) {
	call := func(ctx context.Context, method string, params, reply any) error {
		return d.tab.Call(ctx, pause.Session(), WhilePaused, method, params, reply)
	}
	return pause.SourceLine(ctx, call), pause.Locals(ctx, call)
}

// SetBreakpoint sets a breakpoint, in place of one at the same place.
func (d Debugger) SetBreakpoint(ctx context.Context, wanted Breakpoint) (debug.BreakpointState, error) {
	d.tab.actor.Tell(func(s *state) { s.debugger.SetBreakpoint(wanted) })
	// If a map is slower than this, the breakpoint binds later.
	if err := d.awaitMaps(ctx, debug.FetchLimit+stopLimit, func(s *state) bool { return !s.debugger.LoadingMaps() }); err != nil {
		return debug.BreakpointState{}, err
	}
	flushErr := d.Flush(ctx)
	all, err := d.Breakpoints(ctx)
	if err != nil {
		return debug.BreakpointState{}, err
	}
	for _, b := range all {
		if b.Asked == wanted {
			return b, flushErr
		}
	}
	return debug.BreakpointState{}, fault.New(fault.Conflict, "the breakpoint was removed as it was set").Next("set it again")
}

// RemoveBreakpoints removes the breakpoint with an id, or all if id is empty, and returns their ids.
func (d Debugger) RemoveBreakpoints(ctx context.Context, id string) (removed []string, err error) {
	if err := d.tab.ask(ctx, func(s *state) { removed = s.debugger.RemoveBreakpoints(id) }); err != nil {
		return nil, err
	}
	return removed, d.Flush(ctx)
}

// Breakpoints lists the tab's breakpoints.
func (d Debugger) Breakpoints(ctx context.Context) (all []debug.BreakpointState, err error) {
	err = d.tab.ask(ctx, func(s *state) { all = s.debugger.Breakpoints(d.tab.ID) })
	return all, err
}

// MapFailures says which source maps could not be used, and why.
func (d Debugger) MapFailures(ctx context.Context) (failures []string, err error) {
	err = d.tab.ask(ctx, func(s *state) { failures = s.debugger.MapFailures() })
	failures = failures[:min(len(failures), maxListed)]
	for i, failure := range failures {
		failures[i] = mask.TextUpTo(failure, 400)
	}
	return failures, err
}

// OriginalPause gives a stop with its frames in their source files, as far as the maps can be had.
func (d Debugger) OriginalPause(ctx context.Context, stop *debug.Pause) *debug.Pause {
	mapped := stop
	if d.remap(ctx, debug.FetchLimit, func(_ *state, m *debug.Mapping) { mapped = m.Pause(stop) }) != nil {
		return stop
	}
	return mapped
}

// OriginalLines gives console events' lines in their source files, also where the map was not at hand when they were stored.
// A tab that has ended has no maps, and its lines stay as they are.
func (d Debugger) OriginalLines(ctx context.Context, stored []*events.Event) []*events.Console {
	asStored := make([]*events.Console, len(stored))
	for i, event := range stored {
		asStored[i] = event.Data.(*events.Console)
	}
	lines := slices.Clone(asStored)
	err := d.remap(ctx, readPatience, func(s *state, m *debug.Mapping) {
		for _, from := range s.sessions {
			for i, line := range asStored {
				if line.Source == from.Source() && lines[i].Generated == "" {
					lines[i] = m.Console(from.Message(line, stored[i].Time, nil))
				}
			}
		}
	})
	if err != nil {
		return asStored
	}
	return lines
}

// remap runs attempt on the loop, again and again, until it lacks no map that is worth waiting for.
func (d Debugger) remap(ctx context.Context, patience time.Duration, attempt func(*state, *debug.Mapping)) error {
	return d.awaitMaps(ctx, patience, func(s *state) bool {
		mapping := s.debugger.Mapping(patience)
		attempt(s, mapping)
		return !mapping.Pending() || d.tab.Status().Dialog != nil
	})
}

// awaitMaps waits for a condition that only improves an answer, so running out of time is no failure.
func (d Debugger) awaitMaps(ctx context.Context, limit time.Duration, holds func(*state) bool) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := d.tab.actor.Until(ctx, holds)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}
