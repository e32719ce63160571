package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mafredri/cdp/protocol/debugger"
	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/sourcemap"
)

const (
	maxCallFrames = 10
	maxLocals     = 50
	maxScripts    = 10_000
	// stopLimit is how long a pause or a step waits for the page to run a statement.
	stopLimit = time.Second
)

var errNotPaused = fault.New(fault.NotPaused, "the page is not paused").Next("set a breakpoint with chrome_breakpoint, or use chrome_debug pause")

// debuggerState is off until someone debugs, so that no page stops unasked.
type debuggerState struct {
	enabled bool
	// borrowed means that it is on only to see a stop that another debugger caused.
	borrowed     bool
	pauseWanted  bool
	steppedFrom  string // The script of a step that has not stopped in time.
	scripts      map[scriptKey]*Script
	breakpoints  []*breakpoint
	scriptsFound int
	stops        []*Pause // The page, its frames and its workers stop apart. The first is the one shown.
}

type scriptKey struct{ session, id string }

// Script is a script that the page has loaded from a URL.
type Script struct {
	ScriptID  string `json:"scriptId"`
	URL       string `json:"url"`
	LineCount int    `json:"lineCount"`
	startLine int    // Of a script inside an HTML file.
	contextID int
	order     int
}

// Pause is a stop of the debugger.
type Pause struct {
	Reason         string      `json:"reason"`
	CallFrames     []CallFrame `json:"callFrames"`
	HitBreakpoints []string    `json:"hitBreakpoints,omitempty"`
	At             time.Time   `json:"at"`
	session        *session
	scopes         []string          // Object ids of the top frame's scopes, innermost first.
	scriptLine     int               // Of the top frame, within its script.
	source         *sourcemap.Source // Of the top frame, if a map gave it.
	fetcher        mapFetcher
}

// CallFrame is one call on a paused page's stack.
type CallFrame struct {
	CallFrameID  string `json:"callFrameId"`
	FunctionName string `json:"functionName,omitempty"`
	Line         int    `json:"line"`
	Column       int    `json:"column"`
	ScriptID     string `json:"scriptId"`
	ScriptURL    string `json:"scriptUrl,omitempty"`
	Generated    string `json:"generated,omitempty"` // As in events.Frame.
}

func (p *Pause) place() string {
	top := p.CallFrames[0]
	return fmt.Sprintf("%s:%d", cmp.Or(top.ScriptURL, "<anonymous>"), top.Line)
}

// enableDebugger sets the breakpoints only once Chrome has answered: it sends
// those by a faster route, on which they would overtake the enabling.
func (s *state) enableDebugger(to *session) {
	s.arm(to, "Debugger.enable", debugger.NewEnableArgs().SetMaxScriptsCacheSize(10<<20), func(jsonx.Raw) {
		for _, b := range s.debugger.breakpoints {
			s.plant(to, b)
		}
	})
	to.Send("Debugger.setBlackboxPatterns", debugger.NewSetBlackboxPatternsArgs([]string{"^" + helperURL + "$"}))
}

// arm sends a command that prepares a session for debugging, and handles its
// result on the loop. What waits for the session to be ready runs after the last.
func (s *state) arm(to *session, method string, args any, then func(result jsonx.Raw)) {
	to.arming++
	to.SendThen(method, args, func(result jsonx.Raw, _ error) {
		s.tab.actor.Tell(func(*state) {
			then(result)
			if to.arming--; to.arming == 0 && to.whenArmed != nil {
				to.whenArmed()
				to.whenArmed = nil
			}
		})
	})
}

// switchDebugger also drops any stop and any wish for one, when it switches off.
func (s *state) switchDebugger(on bool) {
	if s.debugger.enabled == on {
		return
	}
	s.debugger.enabled, s.debugger.pauseWanted = on, false
	clear(s.debugger.scripts)
	for _, to := range s.sessions {
		if on {
			s.enableDebugger(to)
		} else {
			to.Send("Debugger.disable", nil)
		}
	}
}

// Debug turns the debugger on, and waits until the page has listed its scripts.
func (t *Tab) Debug(ctx context.Context) error {
	var was bool
	if err := t.actor.Ask(func(s *state) { was, s.debugger.borrowed = s.debugger.enabled, false; s.switchDebugger(true) }); err != nil || was {
		return err
	}
	return t.flush(ctx)
}

// flush waits until each session has handled the commands sent to it, and the loop their events.
func (t *Tab) flush(ctx context.Context) error {
	for _, to := range t.sessions() {
		bounded, cancel := context.WithTimeout(ctx, stopLimit)
		err := t.call(bounded, to.Session, whilePaused, "Runtime.evaluate", probe(), nil)
		_ = t.until(bounded, whilePaused, func(*state) bool { return to.arming == 0 })
		cancel()
		// A busy page or worker is just what one may want to pause.
		if to.parent == "" && err != nil && !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
	}
	return nil
}

// detectForeignPause finds a stop caused by another debugger, such as DevTools,
// of which Chrome tells only those who debug. A paused page evaluates, but awaits nothing.
func (t *Tab) detectForeignPause() {
	if !t.probing.CompareAndSwap(false, true) {
		return
	}
	defer t.probing.Store(false)
	const limit = 150 * time.Millisecond
	if t.responds(limit, probe()) && !t.responds(limit, probe().SetAwaitPromise(true)) && t.responds(limit, probe()) {
		t.actor.Tell(func(s *state) {
			s.debugger.borrowed = s.debugger.borrowed || !s.debugger.enabled
			s.switchDebugger(true)
		})
	}
}

func (s *state) scriptParsed(from *session, event *parsedScript) {
	s.mapAnnounced(from, event)
	if event.URL != "" && event.URL != helperURL && len(s.debugger.scripts) < maxScripts {
		s.debugger.scriptsFound++
		s.debugger.scripts[scriptKey{from.ID, event.ScriptID}] = &Script{
			ScriptID: event.ScriptID, URL: cleanURL(event.URL), LineCount: event.EndLine - event.StartLine + 1,
			startLine: event.StartLine, contextID: event.ContextID, order: s.debugger.scriptsFound,
		}
	}
}

// forgetScripts drops a session's scripts: those of one context, or all if that is 0.
func (s *state) forgetScripts(from *session, contextID int) {
	maps.DeleteFunc(s.debugger.scripts, func(key scriptKey, script *Script) bool {
		return key.session == from.ID && (contextID == 0 || script.contextID == contextID)
	})
}

// Scripts lists the scripts of the present page, in the order of their loading.
func (t *Tab) Scripts() (scripts []*Script) {
	_ = t.actor.Ask(func(s *state) {
		scripts = slices.SortedFunc(maps.Values(s.debugger.scripts), func(a, b *Script) int { return a.order - b.order })
	})
	return scripts
}

func (s *state) paused(from *session, event *struct {
	Reason         string   `json:"reason"`
	HitBreakpoints []string `json:"hitBreakpoints"`
	Data           place    `json:"data"`
	CallFrames     []struct {
		ID       string `json:"callFrameId"`
		Function string `json:"functionName"`
		Location place  `json:"location"`
		Scopes   []struct {
			Type   string       `json:"type"`
			Object remoteObject `json:"object"`
		} `json:"scopeChain"`
	} `json:"callFrames"`
}) {
	if event.Reason == "instrumentation" {
		s.beforeScript(from, event.Data.ScriptID)
		return
	}
	// A step off the end of a task stops at whatever runs next, which would be the caller's next evaluation.
	strayed := func() bool {
		return event.Reason == "step" && s.debugger.steppedFrom != "" && s.debugger.steppedFrom != event.CallFrames[0].Location.ScriptID
	}
	if len(event.CallFrames) == 0 || strayed() {
		from.Send("Debugger.resume", nil)
		return
	}
	pause := &Pause{Reason: event.Reason, At: time.Now().UTC(), session: from, HitBreakpoints: s.breakpointIDs(from, event.HitBreakpoints)}
	if len(pause.HitBreakpoints) > 0 {
		pause.Reason = "breakpoint"
	}
	for i, frame := range event.CallFrames[:min(len(event.CallFrames), maxCallFrames)] {
		at := frame.Location
		script := cmp.Or(s.debugger.scripts[scriptKey{from.ID, at.ScriptID}], &Script{})
		pause.CallFrames = append(pause.CallFrames, CallFrame{frame.ID, frame.Function, at.Line + 1, at.Column + 1, at.ScriptID, script.URL, ""})
		if i == 0 {
			pause.scriptLine = at.Line - script.startLine
		}
	}
	for _, scope := range event.CallFrames[0].Scopes {
		if scope.Type != "global" {
			pause.scopes = append(pause.scopes, scope.Object.ObjectID)
		}
	}
	pause = (&mapping{state: s}).pause(pause)
	s.debugger.pauseWanted, s.debugger.steppedFrom = false, ""
	s.appendMapped(events.Event{Kind: events.KindPage, Type: events.TypePause, CallID: s.callID}, mapWaitLimit, func(m *mapping) any {
		top := m.pause(pause).CallFrames[0]
		return &events.Page{Pause: &events.Pause{Reason: pause.Reason,
			Frame: events.Frame{Function: top.FunctionName, URL: top.ScriptURL, Line: top.Line, Column: top.Column, Generated: top.Generated}}}
	})
	s.debugger.stops = append(s.debugger.stops, pause)
	s.updateStatus(func(status *Status) { status.Pause = s.debugger.stops[0] })
}

func (s *state) resumed(from *session, _ *struct{}) {
	before := len(s.debugger.stops)
	if s.debugger.stops = slices.DeleteFunc(s.debugger.stops, func(p *Pause) bool { return p.session == from }); len(s.debugger.stops) == before {
		return
	}
	s.publish(events.KindPage, events.TypeResume, &events.Page{})
	s.updateStatus(func(status *Status) {
		if status.Pause = nil; len(s.debugger.stops) > 0 {
			status.Pause = s.debugger.stops[0]
		}
	})
	if s.debugger.borrowed && len(s.debugger.stops) == 0 {
		s.switchDebugger(false)
	}
}

// continueFrom sends a resume or a step, and waits until the present stop is over.
func (t *Tab) continueFrom(ctx context.Context, method string) error {
	pause := t.Status().Pause
	if pause == nil {
		return errNotPaused
	}
	// Chrome denies a stop that has ended already, which is as good.
	if err := t.call(ctx, pause.session.Session, whilePaused, method, nil, nil); fault.Is(err, fault.Protocol) {
		t.actor.Tell(func(s *state) { s.resumed(pause.session, nil) })
	} else if err != nil && !interrupted(err) {
		return err
	}
	return t.until(ctx, whilePaused, func(*state) bool { return t.Status().Pause != pause })
}

// Resume lets the page run, and waits for what it then does. It also calls off a pause that has not happened yet.
func (t *Tab) Resume(ctx context.Context) (*Effects, error) {
	var calledOff bool
	_ = t.actor.Ask(func(s *state) {
		if calledOff = s.debugger.pauseWanted; calledOff {
			s.switchDebugger(false)
			s.switchDebugger(true)
		}
	})
	if calledOff {
		return nil, t.flush(ctx)
	}
	return t.act(ctx, whilePaused, func(a *action) error {
		if err := t.continueFrom(ctx, "Debugger.resume"); err != nil {
			return err
		}
		return t.settle(ctx, a, nil)
	})
}

// Step takes one step (Into, Over or Out), and waits for the next stop if there is one.
func (t *Tab) Step(ctx context.Context, direction string) error {
	from := t.Status().Pause
	err := t.continueFrom(ctx, "Debugger.step"+direction)
	if err == nil && !t.awaitStop(ctx) {
		t.actor.Tell(func(s *state) {
			if len(s.debugger.stops) == 0 {
				s.debugger.steppedFrom = from.CallFrames[0].ScriptID
			}
		})
	}
	return err
}

// Interrupt stops the page at its next statement, and waits a moment for that.
func (t *Tab) Interrupt(ctx context.Context) error {
	if t.Status().Pause != nil {
		return nil
	}
	t.actor.Tell(func(s *state) { s.debugger.pauseWanted, s.debugger.steppedFrom = true, "" })
	err := t.call(ctx, t.main, whilePaused, "Debugger.pause", nil, nil)
	if err == nil {
		t.awaitStop(ctx)
	}
	return err
}

func (t *Tab) awaitStop(ctx context.Context) bool {
	return t.within(ctx, stopLimit, func(*state) bool { return t.Status().Pause != nil })
}

// Inspect returns the source line of a stop, and the variables in reach there:
// the value of each that is simple, and a preview of the others.
func (t *Tab) Inspect(ctx context.Context, pause *Pause) (line string, locals map[string]any) {
	top, in := pause.CallFrames[0], pause.session.Session
	var source debugger.GetScriptSourceReply
	if pause.source != nil {
		line = pause.originalLine(ctx)
	} else if t.call(ctx, in, whilePaused, "Debugger.getScriptSource", debugger.NewGetScriptSourceArgs(runtime.ScriptID(top.ScriptID)), &source) == nil {
		line = excerpt(source.ScriptSource, pause.scriptLine, top.Column)
	}
	locals = map[string]any{}
	for _, scope := range pause.scopes {
		var properties struct {
			Result []struct {
				Name  string        `json:"name"`
				Value *remoteObject `json:"value"`
			} `json:"result"`
		}
		args := runtime.NewGetPropertiesArgs(runtime.RemoteObjectID(scope)).SetOwnProperties(true).SetGeneratePreview(true)
		if len(locals) == maxLocals || t.call(ctx, in, whilePaused, "Runtime.getProperties", args, &properties) != nil {
			break
		}
		for _, property := range properties.Result {
			if _, shadowed := locals[property.Name]; !shadowed && property.Value != nil && len(locals) < maxLocals {
				locals[property.Name] = property.Value.brief()
			}
		}
	}
	return line, locals
}

func (o *remoteObject) brief() any {
	switch {
	case o.Type == "function":
		return "[function]"
	case o.Type != "string" && o.Value != nil:
		return o.Value
	}
	return events.Cut(o.text(), 200)
}

// excerpt gives a line of source, or of a minified one the part around a column.
func excerpt(source string, line, column int) string {
	lines := strings.SplitN(source, "\n", max(line, 0)+2)
	if line < 0 || line >= len(lines) {
		return ""
	}
	text := lines[line]
	if len(text) > 200 {
		start := min(max(0, column-60), len(text)-200)
		text = strings.ToValidUTF8(text[start:start+200], "")
	}
	return strings.TrimSpace(text)
}
