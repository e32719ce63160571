// Package debug is the part of a tab's state that knows its scripts: the debugger, breakpoints and source maps.
//
// A State belongs to the tab's loop, and so does every method here that takes no context. None waits on Chrome:
// replies come back through Config.Post.
package debug

import (
	"maps"
	"slices"
	"time"

	"github.com/mafredri/cdp/protocol/debugger"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// HelperURL names the node's own scripts in a page. The debugger passes over them.
const HelperURL = "cdp-node:helper"

const maxScripts = 10_000

// Config is what a State needs of its tab.
type Config struct {
	// Post runs a function on the tab's loop, later. It may be called from any goroutine.
	Post func(func())
	// MapsChanged is called on the loop when the search for a source map has got further.
	MapsChanged func()
	// Policy says what the tab may load at present.
	Policy func() Policy
	// ShowURL makes a URL fit to store or show.
	ShowURL func(string) string
}

// State is a tab's debugger. It is off until someone debugs, so that no page stops unasked.
type State struct {
	config   Config
	sessions map[string]*Session

	enabled     bool
	borrowed    bool   // It is on only to see a stop that another debugger caused.
	pauseWanted bool   // A pause was asked for, and no statement has run since.
	steppedFrom string // The script of a step that has not stopped in time.
	stops       []*Pause

	scripts      map[scriptKey]*Script
	scriptsFound int
	breakpoints  []*breakpoint
	mapLoadSlots chan struct{}
}

// New makes a debugger. It starts switched on if there are breakpoints.
func New(config Config, breakpoints []Breakpoint) *State {
	d := &State{
		config:       config,
		sessions:     map[string]*Session{},
		enabled:      len(breakpoints) > 0,
		scripts:      map[scriptKey]*Script{},
		mapLoadSlots: make(chan struct{}, maxMapLoads),
	}
	for _, b := range breakpoints {
		d.breakpoints = append(d.breakpoints, &breakpoint{Breakpoint: b})
	}
	return d
}

// Session is the tab itself, a cross-site frame or a dedicated worker. Its exported fields never change.
type Session struct {
	cdpconn.Session
	Kind     string // Its target type.
	TargetID string
	ParentID string // Of the session that it was attached through.

	maps         *mapTable
	unanswered   int // Commands sent by Prepare.
	whenPrepared func()
}

// HasDocuments tells a page or a frame from a worker.
func (s *Session) HasDocuments() bool { return s.Kind == "page" || s.Kind == "iframe" }

// Source labels the session's events. It is empty for the page.
func (s *Session) Source() string {
	if s.Kind == "page" {
		return ""
	}
	return s.Kind
}

// Prepared reports whether Chrome has answered all that Prepare sent to the session.
func (s *Session) Prepared() bool { return s.unanswered == 0 }

// WhenPrepared runs next once the session is Prepared, which may be now.
func (s *Session) WhenPrepared(next func()) {
	if s.Prepared() {
		next()
		return
	}
	s.whenPrepared = next
}

// AddSession starts following a session. Console messages up to since are of earlier scripts.
func (d *State) AddSession(s *Session, since time.Time) {
	d.sessions[s.ID] = s
	s.maps = newMapTable(since, d.config.ShowURL)
	if d.enabled {
		d.enableIn(s)
	}
}

// RemoveSession forgets a session and its scripts.
func (d *State) RemoveSession(s *Session) {
	delete(d.sessions, s.ID)
	d.ForgetScripts(s, 0)
}

// Prepare sends a command that must be answered before the session is Prepared. then gets the result on the loop, and may be nil.
func (d *State) Prepare(to *Session, method string, args any, then func(result jsonx.Raw)) {
	to.unanswered++
	to.SendThen(method, args, func(result jsonx.Raw, _ error) {
		d.config.Post(func() {
			if then != nil {
				then(result)
			}
			to.unanswered--
			if next := to.whenPrepared; to.Prepared() && next != nil {
				to.whenPrepared = nil
				next()
			}
		})
	})
}

// enableIn sets the breakpoints only once Chrome has answered. It sends them
// by a faster route, on which they would overtake Debugger.enable.
func (d *State) enableIn(s *Session) {
	d.Prepare(s, "Debugger.enable", debugger.NewEnableArgs().SetMaxScriptsCacheSize(10<<20), func(jsonx.Raw) {
		for _, b := range d.breakpoints {
			d.install(s, b)
		}
	})
	s.Send("Debugger.setBlackboxPatterns", debugger.NewSetBlackboxPatternsArgs([]string{"^" + HelperURL + "$"}))
}

// Enabled reports whether the debugger is on.
func (d *State) Enabled() bool { return d.enabled }

// Enable switches the debugger on for good.
func (d *State) Enable() {
	d.borrowed = false
	d.setEnabled(true)
}

// Borrow switches the debugger on until the stop that another debugger caused is over.
func (d *State) Borrow() {
	if !d.enabled {
		d.borrowed = true
	}
	d.setEnabled(true)
}

// Disable switches the debugger off, which lets the page run. Chrome sends no event for the stops that this ends.
func (d *State) Disable() { d.setEnabled(false) }

func (d *State) setEnabled(on bool) {
	if d.enabled == on {
		return
	}
	d.enabled = on
	d.pauseWanted = false
	clear(d.scripts)
	for _, s := range d.sessions {
		if on {
			d.enableIn(s)
		} else {
			s.Send("Debugger.disable", nil)
		}
	}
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

// ParsedScript is Chrome's announcement of a script.
type ParsedScript struct {
	ScriptID    string `json:"scriptId"`
	URL         string `json:"url"`
	StartLine   int    `json:"startLine"`
	StartColumn int    `json:"startColumn"`
	EndLine     int    `json:"endLine"`
	ContextID   int    `json:"executionContextId"`
	MapURL      string `json:"sourceMapURL"`
}

// ScriptParsed takes Debugger.scriptParsed.
func (d *State) ScriptParsed(from *Session, event *ParsedScript) {
	if script := from.maps.announce(event); script != nil && len(d.breakpoints) > 0 {
		d.wantMap(from, script)
		d.installThroughMap(from, script, d.breakpoints...)
	}
	if event.URL == "" || event.URL == HelperURL || len(d.scripts) >= maxScripts {
		return
	}
	d.scriptsFound++
	d.scripts[scriptKey{from.ID, event.ScriptID}] = &Script{
		ScriptID:  event.ScriptID,
		URL:       d.config.ShowURL(event.URL),
		LineCount: event.EndLine - event.StartLine + 1,
		startLine: event.StartLine,
		contextID: event.ContextID,
		order:     d.scriptsFound,
	}
}

// ForgetScripts drops a session's scripts: those of one context, or all if contextID is 0.
func (d *State) ForgetScripts(of *Session, contextID int) {
	maps.DeleteFunc(d.scripts, func(key scriptKey, script *Script) bool {
		return key.session == of.ID && (contextID == 0 || script.contextID == contextID)
	})
}

// NewDocument drops a session's scripts and maps, since those of its next document may have been built anew.
// Console messages up to lastMessage are of the old ones.
func (d *State) NewDocument(in *Session, lastMessage time.Time) {
	d.ForgetScripts(in, 0)
	in.maps = newMapTable(lastMessage, d.config.ShowURL)
	for _, b := range d.breakpoints {
		b.uninstallMapped(in)
	}
}

// Scripts lists the scripts of the present page, in the order of their loading.
func (d *State) Scripts() []*Script {
	return slices.SortedFunc(maps.Values(d.scripts), func(a, b *Script) int { return a.order - b.order })
}
