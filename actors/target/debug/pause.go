package debug

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/jsvalue"
	"github.com/cdp-node/cdp-node/internal/sourcemap"
)

const maxCallFrames = 10

// Pause is a stop of the debugger. A value never changes.
type Pause struct {
	Reason         string      `json:"reason" mask:"-"`
	CallFrames     []CallFrame `json:"callFrames"`
	HitBreakpoints []string    `json:"hitBreakpoints,omitempty"`
	At             time.Time   `json:"at"`

	session *Session
	// The rest is of the top frame.
	scopes     []string          // Object ids, innermost first.
	scriptLine int               // Within its script.
	source     *sourcemap.Source // If a map gave it.
	fetcher    fetcher
}

// CallFrame is one call on a paused page's stack.
type CallFrame struct {
	CallFrameID  string `json:"callFrameId" mask:"-"`
	FunctionName string `json:"functionName,omitempty"`
	Line         int    `json:"line"`
	Column       int    `json:"column"`
	ScriptID     string `json:"scriptId" mask:"-"`
	ScriptURL    string `json:"scriptUrl,omitempty"`
	Generated    string `json:"generated,omitempty"` // As in events.Frame.
}

// Session is the page, frame or worker that stopped.
func (p *Pause) Session() cdpconn.Session { return p.session.Session }

// Place gives the file and line of the stop.
func (p *Pause) Place() string {
	top := p.CallFrames[0]
	return fmt.Sprintf("%s:%d", cmp.Or(top.ScriptURL, "<anonymous>"), top.Line)
}

// PausedEvent is Debugger.paused.
type PausedEvent struct {
	Reason         string        `json:"reason" mask:"-"`
	HitBreakpoints []string      `json:"hitBreakpoints"`
	Data           jsvalue.Place `json:"data"`
	CallFrames     []struct {
		ID       string        `json:"callFrameId"`
		Function string        `json:"functionName"`
		Location jsvalue.Place `json:"location"`
		Scopes   []struct {
			Type   string         `json:"type"`
			Object jsvalue.Object `json:"object"`
		} `json:"scopeChain"`
	} `json:"callFrames"`
}

// Paused takes a stop. It gives nil for one that is no caller's concern, and which it ends by itself.
func (d *State) Paused(from *Session, event *PausedEvent) *Pause {
	if event.Reason == "instrumentation" {
		d.resumeOnceMapped(from, event.Data.ScriptID)
		return nil
	}
	if len(event.CallFrames) == 0 || d.isStrayStep(event) {
		from.Send("Debugger.resume", nil)
		return nil
	}
	pause := d.Mapping(0).Pause(d.newPause(from, event))
	d.pauseWanted = false
	d.steppedFrom = ""
	d.stops = append(d.stops, pause)
	return pause
}

// isStrayStep recognises a step off the end of a task. It stops at whatever runs next, such as the caller's next evaluation.
func (d *State) isStrayStep(event *PausedEvent) bool {
	return event.Reason == "step" && d.steppedFrom != "" && d.steppedFrom != event.CallFrames[0].Location.ScriptID
}

func (d *State) newPause(from *Session, event *PausedEvent) *Pause {
	pause := &Pause{Reason: event.Reason, At: time.Now().UTC(), session: from, HitBreakpoints: d.breakpointIDs(from, event.HitBreakpoints)}
	if len(pause.HitBreakpoints) > 0 {
		pause.Reason = "breakpoint"
	}
	for i, frame := range event.CallFrames[:min(len(event.CallFrames), maxCallFrames)] {
		at := frame.Location
		script := cmp.Or(d.scripts[scriptKey{from.ID, at.ScriptID}], &Script{})
		pause.CallFrames = append(pause.CallFrames, CallFrame{
			CallFrameID:  frame.ID,
			FunctionName: frame.Function,
			Line:         at.Line + 1,
			Column:       at.Column + 1,
			ScriptID:     at.ScriptID,
			ScriptURL:    script.URL,
		})
		if i == 0 {
			pause.scriptLine = at.Line - script.startLine
		}
	}
	for _, scope := range event.CallFrames[0].Scopes {
		if scope.Type != "global" {
			pause.scopes = append(pause.scopes, scope.Object.ObjectID)
		}
	}
	return pause
}

// Resumed ends a session's stop, and reports whether it had one.
func (d *State) Resumed(sessionID string) bool {
	before := len(d.stops)
	d.stops = slices.DeleteFunc(d.stops, func(p *Pause) bool { return p.session.ID == sessionID })
	if len(d.stops) == before {
		return false
	}
	if d.borrowed && len(d.stops) == 0 {
		d.Disable()
	}
	return true
}

// Stops counts the stops: the page, its frames and its workers each stop on their own.
func (d *State) Stops() int { return len(d.stops) }

// FirstStop is the stop that callers are shown, or nil.
func (d *State) FirstStop() *Pause {
	if len(d.stops) == 0 {
		return nil
	}
	return d.stops[0]
}

// WantPause notes that Debugger.pause is about to be sent.
func (d *State) WantPause() {
	d.pauseWanted = true
	d.steppedFrom = ""
}

// CancelPause calls off a pause that has not happened yet, and reports whether there was one.
func (d *State) CancelPause() bool {
	if !d.pauseWanted {
		return false
	}
	// Chrome has no command for it, but forgets the wish when the debugger is switched off.
	d.setEnabled(false)
	d.setEnabled(true)
	return true
}

// StepRanOff notes that a step from a stop has not led to another in time.
func (d *State) StepRanOff(from *Pause) {
	if len(d.stops) == 0 {
		d.steppedFrom = from.CallFrames[0].ScriptID
	}
}
