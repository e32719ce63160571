package daemon

import (
	"sync"
	"time"

	"github.com/tidwall/gjson"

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

// rawEvents keeps the latest raw events of the browser, the lane's tab and the sessions that clients attached.
type rawEvents struct {
	mu       sync.Mutex
	conn     *cdpconn.Conn
	untap    func() // Nil while the socket is not in use.
	idle     *time.Timer
	tab      *target.Tab
	current  string
	attached map[string]bool
	kept     []cdpconn.Event
	bytes    int
}

// tap takes events from conn, for the next tapIdle.
func (r *rawEvents) tap(conn *cdpconn.Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.conn != conn {
		r.stop()
		r.conn = conn
		r.attached = map[string]bool{}
	}
	if r.untap != nil {
		r.idle.Reset(tapIdle)
		return
	}
	r.untap = conn.Tap(r.receive)
	r.idle = time.AfterFunc(tapIdle, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.stop()
	})
}

func (r *rawEvents) stop() {
	if r.untap != nil {
		r.untap()
		r.idle.Stop()
	}
	r.untap = nil
	r.kept, r.bytes = nil, 0
}

// close also ends the clients' sessions.
func (r *rawEvents) close() {
	r.mu.Lock()
	conn, attached := r.conn, r.attached
	r.stop()
	r.conn, r.attached = nil, nil
	r.mu.Unlock()
	for id := range attached {
		conn.Session("").Send("Target.detachFromTarget", cdpconn.Args{"sessionId": id})
	}
}

func (r *rawEvents) follow(tab *target.Tab, sessionID string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tab, r.current = tab, sessionID
}

func (r *rawEvents) adopt(sessionID string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.attached != nil {
		r.attached[sessionID] = true
	}
}

// has reports whether a client attached this session, and it has not ended.
func (r *rawEvents) has(sessionID string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.attached[sessionID]
}

// receive runs on the connection's reader.
func (r *rawEvents) receive(e cdpconn.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.untap == nil || e.Session != "" && e.Session != r.current && !r.attached[e.Session] {
		return
	}
	switch {
	case e.Method == "Target.attachedToTarget" && r.attached[e.Session]:
		r.attached[gjson.GetBytes(e.Params, "sessionId").Str] = true
	case e.Method == "Target.detachedFromTarget":
		delete(r.attached, gjson.GetBytes(e.Params, "sessionId").Str)
	}
	if r.tab != nil && r.tab.Status().Private() {
		return
	}
	r.kept = append(r.kept, e)
	r.bytes += len(e.Params)
	for len(r.kept) > maxEvents || r.bytes > maxEventBytes && len(r.kept) > 1 {
		r.bytes -= len(r.kept[0].Params)
		r.kept[0] = cdpconn.Event{}
		r.kept = r.kept[1:]
	}
}

func (r *rawEvents) drain() []event {
	r.mu.Lock()
	defer r.mu.Unlock()
	drained := make([]event, len(r.kept))
	for i, e := range r.kept {
		drained[i] = event{Method: e.Method, Params: e.Params}
		if e.Session != "" {
			drained[i].Session = &e.Session
		}
	}
	r.kept, r.bytes = nil, 0
	return drained
}
