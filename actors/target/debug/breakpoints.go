package debug

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mafredri/cdp/protocol/debugger"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/jsvalue"
	"github.com/cdp-node/cdp-node/internal/sourcemap"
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

// BreakpointState is a breakpoint at the place where it bound, or else where it was asked for.
type BreakpointState struct {
	BreakpointID string `json:"breakpointId" mask:"-"`
	TargetID     string `json:"targetId" mask:"-"`
	Breakpoint
	Bound bool       `json:"bound"`
	Asked Breakpoint `json:"-"`
}

type breakpoint struct {
	Breakpoint
	chromeID string // Of the breakpoint by URL, which is the same in every session.
	bound    *jsvalue.Place
	mapped   map[mappedID]bool // Those set through source maps.
	inSource bool              // Its URL names a source file, though a script has that name too.
}

// mappedID is Chrome's name for a breakpoint in one script of one session.
type mappedID struct {
	session *Session
	id      string
}

// SetBreakpoint sets a breakpoint in every session. It replaces one at the same place.
func (d *State) SetBreakpoint(wanted Breakpoint) {
	d.RemoveBreakpoints(wanted.ID())
	b := &breakpoint{Breakpoint: wanted}
	d.breakpoints = append(d.breakpoints, b)
	for _, s := range d.sessions {
		d.install(s, b)
	}
}

// RemoveBreakpoints removes the breakpoint with an id, or all if id is empty, and returns their ids.
func (d *State) RemoveBreakpoints(id string) (removed []string) {
	var kept []*breakpoint
	for _, b := range d.breakpoints {
		if id != "" && b.ID() != id {
			kept = append(kept, b)
			continue
		}
		for _, s := range d.sessions {
			uninstall(s, b.chromeID)
			b.uninstallMapped(s)
		}
		removed = append(removed, b.ID())
	}
	d.breakpoints = kept
	return removed
}

// Breakpoints lists the breakpoints, as those of a target.
func (d *State) Breakpoints(targetID string) []BreakpointState {
	all := []BreakpointState{}
	for _, b := range d.breakpoints {
		listed := BreakpointState{BreakpointID: b.ID(), TargetID: targetID, Breakpoint: b.Breakpoint, Asked: b.Breakpoint}
		if b.bound != nil {
			listed.Bound = true
			listed.Line, listed.Column = b.bound.Line+1, b.bound.Column+1
		}
		all = append(all, listed)
	}
	return all
}

// ResolvedEvent is Debugger.breakpointResolved.
type ResolvedEvent struct {
	ID       string        `json:"breakpointId" mask:"-"`
	Location jsvalue.Place `json:"location"`
}

// BreakpointResolved notes where a breakpoint has bound.
func (d *State) BreakpointResolved(event *ResolvedEvent) {
	for _, b := range d.breakpoints {
		if b.chromeID == event.ID {
			b.bound = &event.Location
		}
	}
}

// breakpointIDs translates Chrome's names for breakpoints into ours.
func (d *State) breakpointIDs(from *Session, chromeIDs []string) (ids []string) {
	for _, b := range d.breakpoints {
		if slices.ContainsFunc(chromeIDs, func(id string) bool { return id == b.chromeID || b.mapped[mappedID{from, id}] }) {
			ids = append(ids, b.ID())
		}
	}
	return ids
}

// install tells a session of a breakpoint, both in source files and by the script's URL.
func (d *State) install(in *Session, b *breakpoint) {
	d.installInSources(in, b)
	if b.inSource {
		return
	}
	args := debugger.NewSetBreakpointByURLArgs(b.Line - 1).SetURLRegex(regexp.QuoteMeta(b.URL)).SetCondition(b.Condition)
	if b.Column > 0 {
		args.SetColumnNumber(b.Column - 1)
	}
	d.Prepare(in, "Debugger.setBreakpointByUrl", args, func(result jsonx.Raw) {
		var reply struct {
			ID        string          `json:"breakpointId"`
			Locations []jsvalue.Place `json:"locations"`
		}
		if jsonx.Unmarshal(result, &reply) != nil {
			return
		}
		b.chromeID = reply.ID
		switch {
		case b.inSource: // A map has shown that meanwhile.
			uninstall(in, reply.ID)
		case len(reply.Locations) > 0:
			b.bound = &reply.Locations[0]
		}
	})
}

func uninstall(in *Session, chromeID string) {
	if chromeID != "" {
		in.Send("Debugger.removeBreakpoint", debugger.NewRemoveBreakpointArgs(debugger.BreakpointID(chromeID)))
	}
}

// installInSources sets a breakpoint in the source files that it names. It also has Chrome
// stop before each script that has a map, so that a breakpoint in start-up code is set in time.
func (d *State) installInSources(in *Session, b *breakpoint) {
	d.Prepare(in, "Debugger.setInstrumentationBreakpoint", cdpconn.Args{"instrumentation": "beforeScriptWithSourceMapExecution"}, nil)
	for _, script := range in.maps.byID {
		if script.phase == unloaded {
			d.wantMap(in, script)
		}
		if _, announced := d.scripts[scriptKey{in.ID, script.ScriptID}]; announced {
			d.installThroughMap(in, script, b)
		}
	}
}

// resumeOnceMapped ends the stop before a script, once the breakpoints in its source files are set.
func (d *State) resumeOnceMapped(in *Session, scriptID string) {
	resume := func() { in.Send("Debugger.resume", nil) }
	script := in.maps.byID[scriptID]
	if script == nil || script.phase != loading || len(d.breakpoints) == 0 {
		resume()
		return
	}
	script.whenSettled = append(script.whenSettled, resume)
}

func (d *State) installThroughMap(in *Session, script *mappedScript, breakpoints ...*breakpoint) {
	if script.sourceMap == nil || !d.enabled || in.maps.byID[script.ScriptID] != script {
		return
	}
	for _, b := range breakpoints {
		places, named := script.sourceMap.Generated(b.URL, sourcemap.Position{Line: b.Line - 1, Column: max(b.Column-1, 0)})
		// A development server gives the compiled file its source's name. The line meant is the source's.
		if named && strings.Contains(script.URL, b.URL) {
			b.inSource = true
			b.bound = nil
			uninstall(in, b.chromeID)
		}
		for _, at := range places {
			if at.Line == 0 {
				at.Column += script.StartColumn
			}
			location := cdpconn.Args{"scriptId": script.ScriptID, "lineNumber": at.Line + script.StartLine, "columnNumber": at.Column}
			d.Prepare(in, "Debugger.setBreakpoint", cdpconn.Args{"location": location, "condition": b.Condition}, func(result jsonx.Raw) {
				d.noteMapped(in, script, b, result)
			})
		}
	}
}

// noteMapped takes Chrome's reply to a breakpoint that was set through a source map.
func (d *State) noteMapped(in *Session, script *mappedScript, b *breakpoint, result jsonx.Raw) {
	var reply struct {
		ID    string        `json:"breakpointId"`
		Place jsvalue.Place `json:"actualLocation"`
	}
	if jsonx.Unmarshal(result, &reply) != nil {
		return
	}
	if !slices.Contains(d.breakpoints, b) { // It was removed meanwhile.
		uninstall(in, reply.ID)
		return
	}
	if b.mapped == nil {
		b.mapped = map[mappedID]bool{}
	}
	b.mapped[mappedID{in, reply.ID}] = true
	at, _ := d.Mapping(0).original(in, script, events.Frame{Line: reply.Place.Line + 1, Column: reply.Place.Column + 1})
	b.bound = &jsvalue.Place{Line: at.Line - 1, Column: at.Column - 1}
}

// uninstallMapped removes what was set through source maps in one session.
func (b *breakpoint) uninstallMapped(in *Session) {
	for at := range b.mapped {
		if at.session == in {
			uninstall(in, at.id)
			delete(b.mapped, at)
		}
	}
}
