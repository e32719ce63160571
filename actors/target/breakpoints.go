package target

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/mafredri/cdp/protocol/debugger"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// Breakpoint is a wish to stop in every script whose URL contains URL, loaded now or later.
type Breakpoint struct {
	URL       string `json:"url"`
	Line      int    `json:"line"`
	Column    int    `json:"column,omitempty"`
	Condition string `json:"condition,omitempty"`
}

// ID names the breakpoint by its place.
func (b Breakpoint) ID() string {
	if b.Column > 0 {
		return fmt.Sprintf("%s:%d:%d", b.URL, b.Line, b.Column)
	}
	return fmt.Sprintf("%s:%d", b.URL, b.Line)
}

// BreakpointState is a breakpoint at the place where it bound, or where it was asked for.
type BreakpointState struct {
	BreakpointID string `json:"breakpointId"`
	TargetID     string `json:"targetId"`
	Breakpoint
	Bound bool       `json:"bound"`
	Asked Breakpoint `json:"-"`
}

type breakpoint struct {
	Breakpoint
	chromeID string // The same in every session.
	bound    *place
	planted  map[plantedID]bool // Through source maps.
	inSource bool               // Its URL names a source file, though a script has that name too.
}

func (d *debuggerState) restore(saved []Breakpoint) {
	for _, b := range saved {
		d.enabled, d.breakpoints = true, append(d.breakpoints, &breakpoint{Breakpoint: b})
	}
}

func (s *state) plant(in *session, b *breakpoint) {
	args := debugger.NewSetBreakpointByURLArgs(b.Line - 1).SetURLRegex(regexp.QuoteMeta(b.URL)).SetCondition(b.Condition)
	if b.Column > 0 {
		args.SetColumnNumber(b.Column - 1)
	}
	if s.plantInSources(in, b); b.inSource {
		return
	}
	s.arm(in, "Debugger.setBreakpointByUrl", args, func(result jsonx.Raw) {
		var reply struct {
			ID        string  `json:"breakpointId"`
			Locations []place `json:"locations"`
		}
		if jsonx.Unmarshal(result, &reply) == nil {
			if b.chromeID = reply.ID; b.inSource {
				in.Send("Debugger.removeBreakpoint", debugger.NewRemoveBreakpointArgs(debugger.BreakpointID(reply.ID)))
			} else if len(reply.Locations) > 0 {
				b.bound = &reply.Locations[0]
			}
		}
	})
}

func (s *state) breakpointResolved(_ *session, event *struct {
	ID       string `json:"breakpointId"`
	Location place  `json:"location"`
}) {
	for _, b := range s.debugger.breakpoints {
		if b.chromeID == event.ID {
			b.bound = &event.Location
		}
	}
}

func (s *state) breakpointIDs(from *session, chromeIDs []string) (ids []string) {
	for _, b := range s.debugger.breakpoints {
		if slices.ContainsFunc(chromeIDs, func(id string) bool { return id == b.chromeID || b.planted[plantedID{from, id}] }) {
			ids = append(ids, b.ID())
		}
	}
	return ids
}

func (s *state) uproot(which func(id string) bool) (removed []string) {
	s.debugger.breakpoints = slices.DeleteFunc(s.debugger.breakpoints, func(b *breakpoint) bool {
		if !which(b.ID()) {
			return false
		}
		for _, in := range s.sessions {
			in.Send("Debugger.removeBreakpoint", debugger.NewRemoveBreakpointArgs(debugger.BreakpointID(b.chromeID)))
		}
		b.uprootMapped(nil)
		removed = append(removed, b.ID())
		return true
	})
	return removed
}

// SetBreakpoint sets a breakpoint in the tab's page, frames and workers. It replaces one at the same place.
func (t *Tab) SetBreakpoint(ctx context.Context, wanted Breakpoint) (BreakpointState, error) {
	t.actor.Tell(func(s *state) {
		s.uproot(func(id string) bool { return id == wanted.ID() })
		b := &breakpoint{Breakpoint: wanted}
		s.debugger.breakpoints = append(s.debugger.breakpoints, b)
		for _, in := range s.sessions {
			s.plant(in, b)
		}
	})
	_ = t.awaitPlanted(ctx) // It binds later if a map is slow.
	err := t.flush(ctx)
	for _, b := range t.Breakpoints() {
		if b.Asked == wanted {
			return b, err
		}
	}
	return BreakpointState{}, fault.New(fault.Conflict, "the breakpoint was removed as it was set").Next("set it again")
}

// RemoveBreakpoints removes the breakpoint with an id, or all if id is empty, and returns their ids.
func (t *Tab) RemoveBreakpoints(ctx context.Context, id string) (removed []string, err error) {
	_ = t.actor.Ask(func(s *state) { removed = s.uproot(func(other string) bool { return id == "" || other == id }) })
	return removed, t.flush(ctx)
}

// Breakpoints lists the tab's breakpoints.
func (t *Tab) Breakpoints() []BreakpointState {
	all := []BreakpointState{}
	_ = t.actor.Ask(func(s *state) {
		for _, b := range s.debugger.breakpoints {
			listed := BreakpointState{BreakpointID: b.ID(), TargetID: t.ID, Breakpoint: b.Breakpoint, Bound: b.bound != nil, Asked: b.Breakpoint}
			if listed.Bound {
				listed.Line, listed.Column = b.bound.Line+1, b.bound.Column+1
			}
			all = append(all, listed)
		}
	})
	return all
}
