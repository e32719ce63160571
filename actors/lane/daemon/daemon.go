package daemon

import (
	"context"
	"crypto/rand"
	"io/fs"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// requestLimit bounds a request that no script's end will.
const requestLimit = 10 * time.Minute

// Daemon is one lane's socket.
type Daemon struct {
	name, dir, token string
	lane             *lane.Lane
	browser          *browser.Browser
	ctx              context.Context
	cancel           context.CancelFunc
	serving          sync.WaitGroup
	events           rawEvents

	// keepSocket alone touches the socket. It answers each of checks, and closes unbound once the socket is gone.
	checks   chan chan error
	unbound  chan struct{}
	listener net.Listener
	file     fs.FileInfo

	mu        sync.Mutex
	runs      []*run // More than one where a script runs another.
	chosen    choice
	closedOwn string // The current tab, if a client closed it.
	recording string
}

// choice is a session that a client attached, and made the current one.
type choice struct{ targetID, sessionID string }

// Caller runs a tool, or the node's side of a function, for a script. It gives the result as JSON, also of a failure.
type Caller func(ctx context.Context, isTool bool, name string, args jsonx.Raw) jsonx.Raw

type run struct {
	turn     string
	ctx      context.Context
	call     Caller
	requests sync.WaitGroup
}

type request struct {
	Meta      string    `json:"meta"`
	Method    string    `json:"method"`
	Params    jsonx.Raw `json:"params"`
	SessionID string    `json:"session_id"`
	TargetID  string    `json:"target_id"`
	Token     string    `json:"token"`
	// Only the node's own Python sends these.
	Turn    string    `json:"turn"`
	Timeout float64   `json:"timeout"`
	Name    string    `json:"name"`
	Args    jsonx.Raw `json:"args"`
	Dir     *string   `json:"dir"`
}

type reply = map[string]any

func newDaemon(name, dir string, l *lane.Lane, chrome *browser.Browser) *Daemon {
	d := &Daemon{
		name:    name,
		dir:     dir,
		token:   rand.Text(),
		lane:    l,
		browser: chrome,
		checks:  make(chan chan error),
		unbound: make(chan struct{}),
	}
	d.ctx, d.cancel = context.WithCancel(context.Background())
	return d
}

// Env gives the variables by which a harness finds the daemon.
func (d *Daemon) Env() map[string]string {
	return map[string]string{"BU_NAME": d.name, "BH_RUNTIME_DIR": d.dir, "BH_RUNTIME_DIR_SHARED": "1"}
}

// Recording is the folder that the lane's scripts record their actions to, if any.
func (d *Daemon) Recording() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.recording
}

// Begin says that a script runs in a turn. end cancels its requests and waits
// for them, so that none acts in the next call's turn.
func (d *Daemon) Begin(ctx context.Context, turn string, call Caller) (end func()) {
	ctx, cancel := context.WithCancel(ctx)
	r := &run{turn: turn, ctx: ctx, call: call}
	endScript := d.lane.BeginScript()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.runs = append(d.runs, r)
	return func() {
		d.mu.Lock()
		d.runs = slices.DeleteFunc(d.runs, func(other *run) bool { return other == r })
		d.mu.Unlock()
		cancel()
		r.requests.Wait()
		endScript()
	}
}

// join counts a request to the script of its turn or, if it names none, to the latest. It may find none.
func (d *Daemon) join(turn string) *run {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range slices.Backward(d.runs) {
		if turn == "" || turn == r.turn {
			r.requests.Add(1)
			return r
		}
	}
	return nil
}

func (d *Daemon) answer(r *request) (any, error) {
	switch r.Meta {
	case "ping":
		return reply{"pong": true, "browser_kind": "cdp"}, nil
	case "shutdown":
		d.reset()
		return reply{"ok": true}, nil
	}
	ctx := d.ctx
	script := d.join(r.Turn)
	calls := r.Meta == "tool" || r.Meta == "function"
	switch {
	case script != nil:
		defer script.requests.Done()
		ctx = script.ctx
	case r.Turn != "" || calls:
		return nil, fault.New(fault.Canceled, "the script that this request belongs to has ended").
			Next("run it with browser_run or cdp-node run")
	default:
		d.lane.Touch(nil) // A lane that a client drives by itself is not idle.
	}
	limit := requestLimit
	if r.Timeout > 0 && r.Timeout < limit.Seconds() {
		limit = time.Duration(r.Timeout * float64(time.Second))
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if calls {
		d.followCurrent(ctx)
		return script.call(ctx, r.Meta == "tool", r.Name, r.Args), nil
	}
	if r.Meta == "" {
		return d.command(ctx, r)
	}
	return d.meta(ctx, r)
}

func (d *Daemon) meta(ctx context.Context, r *request) (any, error) {
	switch r.Meta {
	case "drain_events":
		d.followCurrent(ctx)
		return reply{"events": d.events.drain()}, nil
	case "session":
		_, session, err := d.current(ctx, lane.Script)
		return reply{"session_id": session}, err
	case "current_tab":
		page, _, err := d.describe(ctx)
		return page, err
	case "connection_status":
		page, session, err := d.describe(ctx)
		status := reply{"target_id": page.ID, "session_id": session, "page": nil}
		if !internalURL.MatchString(page.URL) {
			status["page"] = page
		}
		return status, err
	case "set_session":
		session, err := d.choose(ctx, r.TargetID, r.SessionID)
		return reply{"session_id": session}, err
	case "pending_dialog":
		return reply{"dialog": Dialog(d.browser.Recorded(d.lane.Record().Current))}, nil
	case "recording":
		d.mu.Lock()
		defer d.mu.Unlock()
		if r.Dir != nil {
			d.recording = *r.Dir
		}
		return reply{"dir": d.recording}, nil
	}
	return nil, fault.New(fault.InvalidArgument, "there is no meta request %.100q", r.Meta).Next("see docs/python.md")
}

// reset drops what clients have built up. The lane and its tabs stay.
func (d *Daemon) reset() {
	d.mu.Lock()
	d.chosen = choice{}
	d.mu.Unlock()
	d.events.close()
}
