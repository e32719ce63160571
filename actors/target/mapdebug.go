package target

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/mafredri/cdp/protocol/debugger"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/sourcemap"
)

// plantedID is Chrome's name for a breakpoint in one script of one session.
type plantedID struct {
	session *session
	id      string
}

// plantInSources sets a breakpoint in the source files that it names. It also has
// Chrome stop before each script with a map, so that one in start-up code is in time.
func (s *state) plantInSources(in *session, b *breakpoint) {
	s.arm(in, "Debugger.setInstrumentationBreakpoint", cdpconn.Args{"instrumentation": "beforeScriptWithSourceMapExecution"}, func(jsonx.Raw) {})
	for _, script := range in.maps.byID {
		if script.phase == unloaded {
			s.wantMap(in, script)
		}
		if _, announced := s.debugger.scripts[scriptKey{in.ID, script.ScriptID}]; announced {
			s.plantMapped(in, script, b)
		}
	}
}

// mapAnnounced is for each script that the tab's own debugger is told of.
func (s *state) mapAnnounced(from *session, parsed *parsedScript) {
	if script := from.maps.announce(parsed); script != nil && len(s.debugger.breakpoints) > 0 {
		s.wantMap(from, script)
		s.plantMapped(from, script, s.debugger.breakpoints...)
	}
}

// beforeScript lets a script run once its breakpoints are planted. Nobody is told of this stop.
func (s *state) beforeScript(from *session, scriptID string) {
	resume := func(*state) { from.Send("Debugger.resume", nil) }
	if script := from.maps.byID[scriptID]; script != nil && script.phase == loading && len(s.debugger.breakpoints) > 0 {
		script.then = append(script.then, resume)
	} else {
		resume(s)
	}
}

func (s *state) plantMapped(in *session, script *mappedScript, breakpoints ...*breakpoint) {
	if script.sourceMap == nil || !s.debugger.enabled || in.maps.byID[script.ScriptID] != script {
		return
	}
	for _, b := range breakpoints {
		places, named := script.sourceMap.Generated(b.URL, sourcemap.Position{Line: b.Line - 1, Column: max(b.Column-1, 0)})
		// A development server gives the compiled file its source's name. The line meant is the source's.
		if named && strings.Contains(script.URL, b.URL) {
			b.inSource, b.bound = true, nil
			if b.chromeID != "" {
				in.Send("Debugger.removeBreakpoint", debugger.NewRemoveBreakpointArgs(debugger.BreakpointID(b.chromeID)))
			}
		}
		for _, at := range places {
			if at.Line == 0 {
				at.Column += script.StartColumn
			}
			location := cdpconn.Args{"scriptId": script.ScriptID, "lineNumber": at.Line + script.StartLine, "columnNumber": at.Column}
			s.arm(in, "Debugger.setBreakpoint", cdpconn.Args{"location": location, "condition": b.Condition}, func(result jsonx.Raw) { s.plantedMapped(in, script, b, result) })
		}
	}
}

func (s *state) plantedMapped(in *session, script *mappedScript, b *breakpoint, result jsonx.Raw) {
	var reply struct {
		ID    string `json:"breakpointId"`
		Place place  `json:"actualLocation"`
	}
	if jsonx.Unmarshal(result, &reply) != nil {
		return
	}
	if b.planted == nil {
		b.planted = map[plantedID]bool{}
	}
	if b.planted[plantedID{in, reply.ID}] = true; !slices.Contains(s.debugger.breakpoints, b) {
		b.uprootMapped(nil)
	}
	at, _ := (&mapping{state: s}).original(in, script, reply.Place.frame())
	b.bound = &place{Line: at.Line - 1, Column: at.Column - 1}
}

// uprootMapped removes what was planted through source maps: in one session, or in all if that is nil.
func (b *breakpoint) uprootMapped(in *session) {
	for at := range b.planted {
		if in == nil || in == at.session {
			at.session.Send("Debugger.removeBreakpoint", debugger.NewRemoveBreakpointArgs(debugger.BreakpointID(at.id)))
			delete(b.planted, at)
		}
	}
}

// forgetMaps is for a session's new document, whose scripts may have been built anew.
func (s *state) forgetMaps(of *session) {
	of.maps = newMapTable(of.newest[fromRuntime].Add(time.Microsecond))
	for _, b := range s.debugger.breakpoints {
		b.uprootMapped(of)
	}
}

// awaitPlanted waits for the maps that a new breakpoint may be in.
func (t *Tab) awaitPlanted(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, fetchLimit+stopLimit)
	defer cancel()
	return t.actor.Until(ctx, func(s *state) bool {
		for _, in := range s.sessions {
			for _, script := range in.maps.byID {
				if script.phase == loading {
					return false
				}
			}
		}
		return true
	})
}

// MapFailures says which source maps could not be used, and why.
func (t *Tab) MapFailures() (failures []string) {
	_ = t.actor.Ask(func(s *state) {
		for _, in := range s.sessions {
			for _, script := range in.maps.byID {
				if script.failure != nil {
					failures = append(failures, events.MaskAndCut(fmt.Sprintf("%s: %v", cleanURL(script.URL), script.failure), 400))
				}
			}
		}
	})
	slices.Sort(failures)
	return failures[:min(len(failures), maxListed)]
}

// pause gives a copy of a stop with its frames in their source files.
func (m *mapping) pause(stop *Pause) *Pause {
	out := *stop
	out.CallFrames = slices.Clone(stop.CallFrames)
	for i := range out.CallFrames {
		frame := &out.CallFrames[i]
		script := stop.session.maps.byID[frame.ScriptID]
		at, source := m.original(stop.session, script, events.Frame{URL: frame.ScriptURL, Line: frame.Line, Column: frame.Column, Generated: frame.Generated})
		if frame.ScriptURL, frame.Line, frame.Column, frame.Generated = at.URL, at.Line, at.Column, at.Generated; i == 0 && source != nil {
			out.source, out.fetcher = source, m.fetcherFor(stop.session, script)
		}
	}
	return &out
}

// OriginalPause gives a stop with its frames in their source files.
func (t *Tab) OriginalPause(ctx context.Context, stop *Pause) *Pause {
	mapped := stop
	t.awaitMaps(ctx, fetchLimit, func(m *mapping) { mapped = m.pause(stop) })
	return mapped
}

// originalLine gives the top frame's line of its source file, which is fetched from the script's origin if the map leaves it out.
func (p *Pause) originalLine(ctx context.Context) string {
	top := p.CallFrames[0]
	if p.source.Content != nil {
		return excerpt(*p.source.Content, top.Line-1, top.Column)
	}
	address, err := url.Parse(p.source.URL)
	if err != nil || !p.fetcher.sameOrigin(address) {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, fetchLimit)
	defer cancel()
	content, _ := p.fetcher.fetch(ctx, address)
	return excerpt(string(content), top.Line-1, top.Column)
}
