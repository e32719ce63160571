// Package farm joins nodes behind one gateway. A client's node passes calls to
// the hub, and the hub to the worker that has the call's lane; both hops are
// the same protocol, between a peer (the calling end) and a server.
//
// A call runs at most once. It is sent again only if it is known not to have
// arrived. While it runs its caller polls it; when either end has not heard the
// other for lostAfter, the server cancels the call and the caller reports node_lost.
package farm

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/toolgw"
)

const (
	// beat is how often a node says hello, and a waiting caller polls.
	beat      = 500 * time.Millisecond
	lostAfter = 4 * time.Second
)

// The last tokens of a server's subjects, and the headers of its messages.
const (
	verbTools   = "tools."
	verbControl = "control."
	verbPoll    = "poll"
	verbAck     = "ack"
	verbCancel  = "cancel"
	verbPut     = "put"
	verbGet     = "get"

	headerCall    = "Cdp-Call"    // The call, less its arguments.
	headerStream  = "Cdp-Stream"  // It is a piece of output, not the result.
	headerRefused = "Cdp-Refused" // The call came too late, and did not run.
	headerFiles   = "Cdp-Files"   // The files that the result names.
	headerParked  = "Cdp-Parked"  // The result is too large for a message, and is in this file.
)

// lease is a moment in the life of a server's process. A call carries the last
// one that its caller heard, which proves that it was not held up on the way
// until after the caller gave up. It needs no agreement between clocks.
type lease struct {
	Boot  string        `json:"boot"`
	Clock time.Duration `json:"clock"`
}

// call is what a server is told beside the arguments.
type call struct {
	ID       string        `json:"id"`
	Lease    lease         `json:"lease"`
	Caller   string        `json:"caller,omitempty"`
	Lane     string        `json:"lane,omitempty"`
	Tenant   string        `json:"tenant,omitempty"`
	Isolated bool          `json:"isolated,omitempty"`
	Timeout  time.Duration `json:"timeout,omitempty"`
	ForModel bool          `json:"forModel,omitempty"`
	Streams  bool          `json:"streams,omitempty"`
}

// inbox takes the replies of all of a node's peers on one subscription.
type inbox struct {
	conn   *nats.Conn
	prefix string

	mu      sync.Mutex
	waiting map[string]chan *nats.Msg
}

func openInbox(conn *nats.Conn, owner string) (*inbox, error) {
	in := &inbox{conn: conn, prefix: "_INBOX_" + owner + ".", waiting: map[string]chan *nats.Msg{}}
	_, err := conn.Subscribe(in.prefix+"*.link.*", func(reply *nats.Msg) {
		in.mu.Lock()
		defer in.mu.Unlock()
		select {
		case in.waiting[reply.Subject] <- reply:
		default: // Nobody waits for it any more.
		}
	})
	return in, err
}

// expect gives a reply subject that only this peer may publish to.
func (in *inbox) expect(peerName string) (subject string, replies chan *nats.Msg, forget func()) {
	subject, replies = in.prefix+peerName+".link."+rand.Text(), make(chan *nats.Msg, 16)
	in.mu.Lock()
	defer in.mu.Unlock()
	in.waiting[subject] = replies
	return subject, replies, func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		delete(in.waiting, subject)
	}
}

// peer is the calling end of a link.
type peer struct {
	name   string
	prefix string // Of its server's subjects.
	inbox  *inbox

	mu      sync.Mutex
	lease   lease
	heardAt time.Time
}

// newPeer gives a peer that has lostAfter to be heard for the first time.
func newPeer(name, prefix string, in *inbox) *peer {
	return &peer{name: name, prefix: prefix, inbox: in, heardAt: time.Now()}
}

func (p *peer) heard(l lease) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lease, p.heardAt = l, time.Now()
}

func (p *peer) lastHeard() (lease, time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.lease, p.heardAt
}

func (p *peer) lost() bool {
	_, at := p.lastHeard()
	return time.Since(at) > lostAfter
}

var errNotDelivered = errors.New("not delivered")

func (p *peer) errUnreachable() *fault.Error {
	return fault.New(fault.NodeLost, "node %s cannot be reached; the call did not run", p.name).Next("call again when it is back; cdp-node status shows the farm")
}

func (p *peer) errLost() *fault.Error {
	return fault.New(fault.NodeLost, "node %s was lost during the call, which may or may not have acted and is not run again", p.name).
		Next("check what it did before repeating it; cdp-node status shows the farm")
}

func noResponders(reply *nats.Msg) bool {
	return len(reply.Data) == 0 && reply.Header.Get("Status") == "503"
}

// exchange is one call to a peer. sent runs once it is on its way, or has failed to be.
func (p *peer) exchange(ctx context.Context, verb string, c call, args []byte, output func(string, []byte), sent func()) (*nats.Msg, error) {
	defer sent()
	subject, replies, forget := p.inbox.expect(p.name)
	defer forget()
	c.Streams = output != nil
	for !p.lost() {
		var since time.Time
		c.Lease, since = p.lastHeard()
		if c.Lease.Boot != "" {
			header, _ := jsonx.Marshal(c)
			err := p.inbox.conn.PublishMsg(&nats.Msg{Subject: p.prefix + verb, Reply: subject, Header: nats.Header{headerCall: {string(header)}}, Data: args})
			if err != nil {
				return nil, err
			}
			sent()
			if reply, err := p.await(ctx, c.ID, replies, since, output); !errors.Is(err, errNotDelivered) {
				return reply, err
			}
		}
		select { // The link or the node may be coming back.
		case <-time.After(beat / 10):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return nil, p.errUnreachable()
}

func (p *peer) await(ctx context.Context, id string, replies chan *nats.Msg, since time.Time, output func(string, []byte)) (*nats.Msg, error) {
	pollSubject, polls, forget := p.inbox.expect(p.name)
	defer forget()
	tell := func(verb string) { _ = p.inbox.conn.PublishRequest(p.prefix+verb, pollSubject, []byte(id)) }
	giveUp, poll := time.NewTimer(time.Until(since.Add(lostAfter))), time.NewTicker(beat)
	defer giveUp.Stop()
	defer poll.Stop()
	// Output is passed on apart, so that a slow reader does not stop the polling.
	var passing sync.WaitGroup
	defer passing.Wait()
	for cancelled := ctx.Done(); ; {
		select {
		case reply := <-replies:
			if noResponders(reply) || reply.Header.Get(headerRefused) != "" {
				return nil, errNotDelivered
			}
			stream := reply.Header.Get(headerStream)
			if stream == "" || output == nil {
				return reply, nil
			}
			passing.Go(func() { output(stream, reply.Data); tell(verbAck) })
		case answer := <-polls:
			if string(answer.Data) == id {
				giveUp.Reset(lostAfter)
			}
		case <-poll.C:
			tell(verbPoll)
		case <-cancelled: // Its own answer says how far it got.
			cancelled = nil
			tell(verbCancel)
		case <-giveUp.C:
			return nil, p.errLost()
		}
	}
}

// ask makes one short request that is safe to lose.
func (p *peer) ask(ctx context.Context, verb string, header nats.Header, data []byte) ([]byte, error) {
	subject, replies, forget := p.inbox.expect(p.name)
	defer forget()
	if err := p.inbox.conn.PublishMsg(&nats.Msg{Subject: p.prefix + verb, Reply: subject, Header: header, Data: data}); err != nil {
		return nil, err
	}
	select {
	case reply := <-replies:
		if result := toolgw.DecodeResult(reply.Header, reply.Data); result.Code != "" {
			return nil, result.Decode(nil)
		} else if !noResponders(reply) {
			return reply.Data, nil
		}
	case <-time.After(lostAfter):
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	return nil, fault.New(fault.NodeLost, "node %s was lost while a file was moved", p.name).Next("check what the call did before repeating it")
}

// control makes a control request of the peer.
func (p *peer) control(ctx context.Context, name string, data []byte) toolgw.Result {
	if strings.ContainsAny(name, ". *>") {
		return toolgw.Failure(toolgw.ErrNoControl(name))
	}
	reply, err := p.exchange(ctx, verbControl+name, call{ID: rand.Text()}, data, nil, func() {})
	if err != nil {
		return toolgw.Failure(err)
	}
	return p.result(ctx, reply, nil)
}

// forget makes the peer count as lost at once.
func (p *peer) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heardAt = time.Time{}
}
