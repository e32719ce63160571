// Package cdpconn carries the DevTools protocol over one connection, with flat
// sessions. Commands and replies are the types of github.com/mafredri/cdp.
//
// Guarantees: commands reach Chrome in the order of Send, which never blocks;
// events are handed over in Chrome's order, each before any later reply; every
// command is answered, by Chrome or by the end of its session or connection.
package cdpconn

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/mafredri/cdp/protocol/target"
	"github.com/segmentio/encoding/json"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

const (
	// maxUnsent bounds the commands that wait for a link that has stalled.
	maxUnsent = 16384
	// unknownSession is Chrome's error code for a session that has ended.
	unknownSession = -32001
)

var (
	// ErrClosed answers the commands of a connection that has ended.
	ErrClosed = fault.New(fault.NotConnected, "the connection to Chrome was lost").
			Next("call again to reconnect; an action that was under way may or may not have happened")
	// ErrDetached answers the commands of a session that has ended.
	ErrDetached = fault.New(fault.TabClosed, "the tab or frame went away during the call").
			Next("see what is open with chrome_list_targets")

	errStalled = fault.New(fault.Busy, "Chrome has not taken the last %d commands", maxUnsent).Next("wait, then try again")
)

// Transport moves whole messages. One goroutine reads and one writes.
type Transport interface {
	Read() ([]byte, error)
	Write(message []byte) error
	Close() error
}

// Event is a notification from Chrome. Session is empty for the browser's own.
type Event struct {
	Session string
	Method  string
	Params  jsonx.Raw
}

// Handler takes events on the connection's only reader, so it must not block.
type Handler func(Event)

// Conn is a connection to a browser.
type Conn struct {
	transport Transport
	fallback  Handler
	unsent    chan []byte
	received  atomic.Uint64
	taps      atomic.Pointer[[]*Handler] // Replaced, under mu, and never changed.
	done      chan struct{}
	loops     sync.WaitGroup

	mu       sync.Mutex // Guards the fields below, and the order of unsent.
	lastID   int64
	pending  map[int64]*Pending
	handlers map[string]Handler
	err      error
}

// New starts a connection. fallback gets the browser's events, and those of
// sessions that have no handler of their own.
func New(transport Transport, fallback Handler) *Conn {
	c := &Conn{
		transport: transport,
		fallback:  fallback,
		unsent:    make(chan []byte, maxUnsent),
		done:      make(chan struct{}),
		pending:   map[int64]*Pending{},
		handlers:  map[string]Handler{},
	}
	c.loops.Go(c.readLoop)
	c.loops.Go(c.writeLoop)
	return c
}

// Session addresses one session; the empty id is the browser itself.
func (c *Conn) Session(id string) Session { return Session{conn: c, ID: id} }

// Tap shows every event to handler as well, until untap is called.
func (c *Conn) Tap(handler Handler) (untap func()) {
	tap := &handler
	c.editTaps(func(taps []*Handler) []*Handler { return append(taps, tap) })
	return func() {
		c.editTaps(func(taps []*Handler) []*Handler {
			return slices.DeleteFunc(taps, func(other *Handler) bool { return other == tap })
		})
	}
}

// editTaps replaces the taps by what edit makes of a copy, so that the reader needs no lock for them.
func (c *Conn) editTaps(edit func([]*Handler) []*Handler) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var taps []*Handler
	if present := c.taps.Load(); present != nil {
		taps = slices.Clone(*present)
	}
	c.taps.Store(new(edit(taps)))
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Received counts the messages read so far, as a sign of life.
func (c *Conn) Received() uint64 { return c.received.Load() }

// Err says why the connection ended, or nil while it lasts.
func (c *Conn) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// Close ends the connection and waits for its goroutines.
func (c *Conn) Close() {
	c.Abort(errors.New("closed by the node"))
	c.loops.Wait()
}

// Abort ends the connection for the given reason and fails waiting commands.
func (c *Conn) Abort(reason error) {
	c.mu.Lock()
	first := c.err == nil
	if first {
		c.err = reason
	}
	c.mu.Unlock()
	if first {
		_ = c.transport.Close()
		close(c.done)
		c.fail(ErrClosed, func(*Pending) bool { return true })
	}
}

func (c *Conn) fail(err error, which func(*Pending) bool) {
	var failed []*Pending
	c.mu.Lock()
	for id, p := range c.pending {
		if which(p) {
			delete(c.pending, id)
			failed = append(failed, p)
		}
	}
	c.mu.Unlock()
	for _, p := range failed {
		p.finish(nil, err)
	}
}

func (c *Conn) send(p *Pending, params any) {
	body, err := jsonx.Marshal(struct {
		Method  string `json:"method"`
		Session string `json:"sessionId,omitempty"`
		Params  any    `json:"params,omitempty"`
	}{p.method, p.session, params})
	if raw, isRaw := params.(jsonx.Raw); isRaw && err == nil {
		err = checkParams(raw)
	}
	if err == nil {
		err = c.enqueue(p, body)
	}
	if err != nil {
		p.finish(nil, err)
	}
}

func (c *Conn) enqueue(p *Pending, body []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return ErrClosed
	}
	c.lastID++
	p.id = c.lastID
	select {
	case c.unsent <- fmt.Appendf(nil, `{"id":%d,%s`, p.id, body[1:]):
		c.pending[p.id] = p
		return nil
	default:
		return errStalled
	}
}

func (c *Conn) take(id int64) *Pending {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.pending[id]
	delete(c.pending, id)
	return p
}

func (c *Conn) writeLoop() {
	for {
		select {
		case message := <-c.unsent:
			if err := c.transport.Write(message); err != nil {
				c.Abort(err)
			}
		case <-c.done:
			return
		}
	}
}

func (c *Conn) readLoop() {
	for {
		message, err := c.transport.Read()
		if err != nil {
			c.Abort(err)
			return
		}
		c.received.Add(1)
		c.route(message)
	}
}

// route delivers one message. One that cannot be read is passed over: it must
// not end the stream for every tab.
// largeReply is the size from which a reply is not checked by the reader, since whoever asked for it parses it anyway.
const largeReply = 64 << 10

var (
	replyStart = regexp.MustCompile(`^\{"id":(\d{1,15}),"result":`)
	replyEnd   = regexp.MustCompile(`,"sessionId":"\w+"\}$`)
)

// cutLargeReply takes the result out of a large reply on a session, if it is laid out as Chrome writes one.
func cutLargeReply(message []byte) (id int64, result jsonx.Raw, ok bool) {
	const edge = 100
	if len(message) < largeReply {
		return 0, nil, false
	}
	start := replyStart.FindSubmatch(message[:edge])
	end := replyEnd.Find(message[len(message)-edge:])
	if start == nil || end == nil {
		return 0, nil, false
	}
	id, err := strconv.ParseInt(string(start[1]), 10, 64)
	return id, message[len(start[0]) : len(message)-len(end)], err == nil
}

func (c *Conn) route(message []byte) {
	if id, result, ok := cutLargeReply(message); ok {
		if p := c.take(id); p != nil {
			p.finish(result, nil)
		}
		return
	}
	var frame struct {
		ID      int64     `json:"id"`
		Session string    `json:"sessionId"`
		Method  string    `json:"method"`
		Params  jsonx.Raw `json:"params"`
		Result  jsonx.Raw `json:"result"`
		Error   *Error    `json:"error"`
	}
	if _, err := json.Parse(message, &frame, json.DontCopyRawMessage); err != nil {
		return
	}
	if frame.Method != "" {
		c.dispatch(Event{Session: frame.Session, Method: frame.Method, Params: frame.Params})
		return
	}
	switch p := c.take(frame.ID); {
	case p == nil:
	case frame.Error != nil && frame.Error.Code == unknownSession:
		p.finish(nil, ErrDetached)
	case frame.Error != nil:
		frame.Error.Method = p.method
		p.finish(nil, frame.Error)
	default:
		p.finish(frame.Result, nil)
	}
}

func (c *Conn) dispatch(event Event) {
	c.mu.Lock()
	handler := c.handlers[event.Session]
	c.mu.Unlock()
	if handler == nil {
		handler = c.fallback
	}
	if taps := c.taps.Load(); taps != nil {
		for _, tap := range *taps {
			(*tap)(event)
		}
	}
	handler(event)

	// Chrome never answers what was still waiting on a session that detached.
	var gone target.DetachedFromTargetReply
	if event.Method == "Target.detachedFromTarget" && jsonx.Unmarshal(event.Params, &gone) == nil && gone.SessionID != "" {
		c.Session(string(gone.SessionID)).End()
	}
}
