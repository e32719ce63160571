package browser

import (
	"cmp"
	"context"
	"errors"
	"sync"

	cdptarget "github.com/mafredri/cdp/protocol/target"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// maxTunnelBacklog bounds the messages that wait for a tunnel's client. Past it the tunnel ends.
const maxTunnelBacklog = 256 << 20

// Tunnel is a DevTools connection that sees one browser context as if it were
// the whole browser. It has sessions of its own, so it cannot disturb the recording.
type Tunnel struct {
	link      *link
	root      cdpconn.Session
	contextID string
	untap     func()
	wake      chan struct{}
	ctx       context.Context // Ends with Close.
	cancel    context.CancelFunc
	waiting   sync.WaitGroup // For the end of a hold.

	forwarding  sync.Mutex                  // Keeps the events in order, and guards corrections.
	corrections map[correctionKey]jsonx.Raw // What a hold has kept from the client.

	mu            sync.Mutex
	sessions      map[string]tunnelSession
	targets       map[string]bool
	downloads     map[string]bool // Those under way that the client was told of.
	policy        downloadPolicy
	policySession string // The session that set the policy, and gets the downloads' events.
	backlog       []byte // Messages, each followed by a line end.
	ended         bool
}

type tunnelSession struct {
	targetType string
	parent     string // The session that attached it.
}

// OpenTunnel starts a tunnel into a context. The caller must Close it.
func (b *Browser) OpenTunnel(ctx context.Context, contextID string) (*Tunnel, error) {
	l, err := b.connected(ctx)
	if err != nil {
		return nil, err
	}
	var attached cdptarget.AttachToBrowserTargetReply
	if err := l.root.Call(ctx, "Target.attachToBrowserTarget", nil, &attached); err != nil {
		return nil, err
	}
	t := &Tunnel{
		link:      l,
		root:      l.conn.Session(string(attached.SessionID)),
		contextID: contextID,
		wake:      make(chan struct{}, 1),
		sessions:  map[string]tunnelSession{},
		targets:   map[string]bool{},
		downloads: map[string]bool{},

		corrections: map[correctionKey]jsonx.Raw{},
	}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	t.root.Handle(t.receive)
	t.untap = l.conn.Tap(t.overhear)
	l.clients.addTunnel(t)
	return t, nil
}

// HasTunnel reports whether a client is connected to a context through a tunnel.
func (b *Browser) HasTunnel(contextID string) bool {
	return fromLink(b, func(l *link) bool { return len(l.clients.tunnelsInto(contextID)) > 0 })
}

// Close detaches all of the tunnel's sessions. The tabs stay.
func (t *Tunnel) Close() {
	t.link.clients.removeTunnel(t)
	t.untap()
	if policy := t.downloadPolicy(); policy.allows() && t.link.passesOn(policy) {
		t.link.setDownloadBehavior(t.contextID)
	}
	t.link.root.Send("Target.detachFromTarget", cdpconn.Args{"sessionId": t.root.ID})
	t.mu.Lock()
	t.ended = true
	t.mu.Unlock()
	t.endSession(t.root.ID)
	t.forwarding.Lock() // No new wait begins after this.
	t.cancel()
	t.forwarding.Unlock()
	t.waiting.Wait()
}

// endSession ends a session and those that it attached, of whose end Chrome says nothing.
func (t *Tunnel) endSession(id string) {
	var children []string
	t.mu.Lock()
	delete(t.sessions, id)
	for child, session := range t.sessions {
		if session.parent == id {
			children = append(children, child)
		}
	}
	t.mu.Unlock()
	for _, child := range children {
		t.endSession(child)
	}
	t.root.Sibling(id).End()
}

// Next waits for messages for the client, each followed by a line end. It gives nil once the tunnel has ended.
func (t *Tunnel) Next(ctx context.Context) []byte {
	for {
		t.mu.Lock()
		messages, ended := t.backlog, t.ended
		t.backlog = nil
		t.mu.Unlock()
		if messages != nil || ended {
			return messages
		}
		select {
		case <-t.wake:
		case <-t.link.conn.Done():
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

type tunnelMessage struct {
	ID      *int64    `json:"id,omitempty"`
	Session string    `json:"sessionId,omitempty"`
	Method  string    `json:"method,omitempty"`
	Params  jsonx.Raw `json:"params,omitempty"`
	Result  jsonx.Raw `json:"result,omitempty"`
	Error   any       `json:"error,omitempty"`
}

func (t *Tunnel) deliver(message tunnelMessage, last bool) {
	data, _ := jsonx.Marshal(message)
	t.mu.Lock()
	if !t.ended {
		t.backlog = append(append(t.backlog, data...), '\n')
		t.ended = last || len(t.backlog) > maxTunnelBacklog
	}
	t.mu.Unlock()
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

// Send takes one message from the client. Its answer comes through Next.
func (t *Tunnel) Send(data []byte) error {
	var command tunnelMessage
	if jsonx.Unmarshal(data, &command) != nil || command.ID == nil {
		return fault.New(fault.InvalidArgument, "that is not a DevTools command").Next("send JSON with an id and a method")
	}
	answer := func(result jsonx.Raw, err error) {
		reply := tunnelMessage{ID: command.ID, Session: command.Session, Result: result}
		if refusal, ok := errors.AsType[*cdpconn.Error](err); ok {
			reply.Error = refusal.ResponseError
		} else if err != nil {
			reply.Error = cdpconn.Args{"code": -32001, "message": err.Error()}
		}
		t.deliver(reply, command.Method == "Browser.close")
	}
	if command.Method == "Browser.close" { // It closes the connection, not the browser.
		answer(jsonx.Raw("{}"), nil)
		return nil
	}
	if err := t.check(command); err != nil {
		answer(nil, err)
		return nil
	}
	if setsDownloadBehavior(command.Method) {
		t.setDownloads(command, answer)
		return nil
	}
	to := t.root.Sibling(cmp.Or(command.Session, t.root.ID))
	to.SendThen(command.Method, t.confine(command), func(result jsonx.Raw, err error) {
		answer(t.filter(to, command.Method, result), err)
	})
	return nil
}
