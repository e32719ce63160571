package daemon

import (
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

const (
	maxEvents     = 500
	maxEventBytes = 16 << 20
	// tapIdle is how long events are kept for a socket that gets no request.
	tapIdle = 15 * time.Minute
)

type event struct {
	Method  string    `json:"method"`
	Params  jsonx.Raw `json:"params"`
	Session *string   `json:"session_id"`
}

// feed keeps the latest raw events of the browser, the lane's tab and the sessions that clients attached.
type feed struct {
	mu       sync.Mutex
	conn     *cdpconn.Conn
	untap    func() // Nil while the socket is not in use.
	idle     *time.Timer
	tab      *target.Tab
	current  string
	attached map[string]bool
	events   []cdpconn.Event
	bytes    int
}

// tap takes events from conn, for the next tapIdle.
func (f *feed) tap(conn *cdpconn.Conn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.conn != conn {
		f.rest()
		f.conn, f.attached = conn, map[string]bool{}
	}
	if f.untap != nil {
		f.idle.Reset(tapIdle)
		return
	}
	f.untap, f.idle = conn.Tap(f.receive), time.AfterFunc(tapIdle, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.rest()
	})
}

func (f *feed) rest() {
	if f.untap != nil {
		f.untap()
		f.idle.Stop()
	}
	f.untap, f.events, f.bytes = nil, nil, 0
}

// close also ends the clients' sessions.
func (f *feed) close() {
	f.mu.Lock()
	conn, attached := f.conn, f.attached
	f.rest()
	f.conn, f.attached = nil, nil
	f.mu.Unlock()
	for id := range attached {
		conn.Session("").Send("Target.detachFromTarget", cdpconn.Args{"sessionId": id})
	}
}

func (f *feed) follow(tab *target.Tab, sessionID string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tab, f.current = tab, sessionID
}

func (f *feed) adopt(sessionID string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.attached != nil {
		f.attached[sessionID] = true
	}
}

// has reports whether a client attached this session, and it has not ended.
func (f *feed) has(sessionID string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.attached[sessionID]
}

// receive runs on the connection's reader.
func (f *feed) receive(e cdpconn.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.untap == nil || e.Session != "" && e.Session != f.current && !f.attached[e.Session] {
		return
	}
	if attaches := e.Method == "Target.attachedToTarget" && f.attached[e.Session]; attaches || e.Method == "Target.detachedFromTarget" {
		var about struct{ SessionID string }
		_ = jsonx.Unmarshal(e.Params, &about)
		if f.attached[about.SessionID] = true; !attaches {
			delete(f.attached, about.SessionID)
		}
	}
	if f.tab != nil && f.tab.Status().Private() {
		return
	}
	f.events, f.bytes = append(f.events, e), f.bytes+len(e.Params)
	for len(f.events) > maxEvents || f.bytes > maxEventBytes && len(f.events) > 1 {
		f.bytes -= len(f.events[0].Params)
		f.events[0], f.events = cdpconn.Event{}, f.events[1:]
	}
}

func (f *feed) drain() []event {
	f.mu.Lock()
	defer f.mu.Unlock()
	drained := make([]event, len(f.events))
	for i, e := range f.events {
		if drained[i] = (event{Method: e.Method, Params: e.Params}); e.Session != "" {
			drained[i].Session = &e.Session
		}
	}
	f.events, f.bytes = nil, 0
	return drained
}
