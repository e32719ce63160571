package cdpconn

import (
	"context"
	"fmt"
	"strings"

	"github.com/mafredri/cdp/rpcc"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// Args are parameters that mafredri/cdp has no type for.
type Args = map[string]any

// Session sends commands to one target, or to the browser if ID is empty.
type Session struct {
	conn *Conn
	ID   string
}

// Sibling addresses another session of the same connection.
func (s Session) Sibling(id string) Session { return s.conn.Session(id) }

// Handle sends the session's events to handler until the session ends.
func (s Session) Handle(handler Handler) {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	s.conn.handlers[s.ID] = handler
}

// End drops the session's handler and fails its waiting commands.
func (s Session) End() {
	s.conn.mu.Lock()
	delete(s.conn.handlers, s.ID)
	s.conn.mu.Unlock()
	s.conn.fail(ErrDetached, func(p *Pending) bool { return p.session == s.ID })
}

// Send queues a command and returns at once. The reply may be ignored.
func (s Session) Send(method string, params any) *Pending { return s.SendThen(method, params, nil) }

// SendThen is Send with a callback, which runs in order with the events and so
// must not block. It runs before any waiter wakes.
func (s Session) SendThen(method string, params any, then func(result jsonx.Raw, err error)) *Pending {
	p := &Pending{conn: s.conn, session: s.ID, method: method, then: then, done: make(chan struct{})}
	s.conn.send(p, params)
	return p
}

// Call sends a command and decodes its result into reply, which may be nil.
func (s Session) Call(ctx context.Context, method string, params, reply any) error {
	return s.Send(method, params).Wait(ctx, reply)
}

// Pending is a command that was sent.
type Pending struct {
	conn    *Conn
	id      int64
	session string
	method  string
	then    func(jsonx.Raw, error)
	done    chan struct{}
	result  jsonx.Raw
	err     error
}

func (p *Pending) finish(result jsonx.Raw, err error) {
	p.result, p.err = result, err
	if p.then != nil {
		p.then(result, err)
	}
	close(p.done)
}

// Done is closed once the command has its answer.
func (p *Pending) Done() <-chan struct{} { return p.done }

// Session is the id of the session that the command went to.
func (p *Pending) Session() string { return p.session }

// Answered reports whether Done is closed.
func (p *Pending) Answered() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Abandon frees a command whose answer nobody will wait for.
func (p *Pending) Abandon() { p.conn.take(p.id) }

// Wait blocks for the answer, and abandons the command if ctx ends first.
func (p *Pending) Wait(ctx context.Context, reply any) error {
	select {
	case <-p.done:
		return p.Result(reply)
	case <-ctx.Done():
		p.Abandon()
		return context.Cause(ctx)
	}
}

// Result decodes the answer into reply. Done must be closed.
func (p *Pending) Result(reply any) error {
	if p.err != nil || reply == nil {
		return p.err
	}
	if raw, ok := reply.(*jsonx.Raw); ok {
		*raw = p.result
		return nil
	}
	if err := jsonx.Unmarshal(p.result, reply); err != nil {
		return fmt.Errorf("reading the reply to %s: %w", p.method, err)
	}
	return nil
}

// Error is Chrome's refusal of a command.
type Error struct {
	rpcc.ResponseError
	Method string `json:"-"`
}

func (e *Error) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", e.Method, e.Message, e.Data), ": ")
}

// UnknownMethod reports whether the session has no such command.
func (e *Error) UnknownMethod() bool { return e.Code == -32601 }

// Fault gives the refusal a code.
func (e *Error) Fault() *fault.Error {
	if e.UnknownMethod() || e.Code == -32602 {
		return fault.New(fault.InvalidArgument, "%v", e).Next("check the method and its parameters against the DevTools protocol")
	}
	return fault.New(fault.Protocol, "%v", e).Next("Chrome refused the command; check that what it names still exists")
}
