// Package farm joins nodes behind one gateway. A client's node passes calls to
// the hub, and the hub to the worker that has the call's lane; both hops are
// the same protocol, between a peer (the calling end) and a server. Calls and
// results are written as package wire writes them on one node; a link adds a lease.
//
// A call runs at most once. It is sent again only if it is known not to have
// arrived. While it runs its caller polls it; when either end has not heard the
// other for lostAfter, the server cancels the call and the caller reports node_lost.
package farm

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

const (
	// beat is how often a node says hello, and a waiting caller polls.
	beat      = 500 * time.Millisecond
	lostAfter = 4 * time.Second
)

// What a link adds to the subjects and headers of package wire.
const (
	verbPoll = "poll." // And the call's id: the caller is still there.
	verbAck  = "ack."  // And the call's id: the caller has taken a piece of output.
	verbPut  = "put"
	verbGet  = "get"

	headerLease   = "Cdp-Lease"
	headerRefused = "Cdp-Refused" // The call came too late, and did not run.
	headerParked  = "Cdp-Parked"  // The result is too large for a message, and the body names the file that has it.
)

// lease is a moment in the life of a server's process. A call carries the last
// one that its caller heard, which proves that it was not held up on the way
// until after the caller gave up. It needs no agreement between clocks.
type lease struct {
	Boot  string        `json:"boot"`
	Clock time.Duration `json:"clock"`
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
	p.lease = l
	p.heardAt = time.Now()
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

// forget makes the peer count as lost at once.
func (p *peer) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heardAt = time.Time{}
}

// errNotDelivered says that a call is known not to have been admitted.
var errNotDelivered = errors.New("not delivered")

func (p *peer) unreachable() wire.Result {
	return wire.Refusal(fault.New(fault.NodeLost, "node %s cannot be reached; the call did not run", p.name).
		Next("call again when it is back; cdp-node status shows the farm"))
}

func (p *peer) errLost() error {
	return fault.New(fault.NodeLost, "node %s was lost during the call, which may or may not have acted and is not run again", p.name).
		Next("check what it did before repeating it; cdp-node status shows the farm")
}

func noResponders(reply *nats.Msg) bool {
	return len(reply.Data) == 0 && reply.Header.Get("Status") == "503"
}

// call makes one call of the peer. sent runs once it is on its way, or has failed to be.
func (p *peer) call(ctx context.Context, request wire.Request, sent func()) wire.Result {
	defer sent()
	subject, replies, forget := p.inbox.expect(p.name)
	defer forget()
	request.OutputInbox = ""
	if request.Output != nil {
		request.OutputInbox = subject
	}
	message := request.Message(p.prefix)
	message.Reply = subject
	for !p.lost() {
		if ctx.Err() != nil {
			return wire.Refusal(context.Cause(ctx))
		}
		last, heardAt := p.lastHeard()
		if last.Boot != "" {
			header, _ := jsonx.Marshal(last)
			message.Header.Set(headerLease, string(header))
			if err := p.inbox.conn.PublishMsg(message); err != nil {
				return wire.Refusal(err)
			}
			sent()
			reply, err := p.await(ctx, request, replies, heardAt)
			if err == nil {
				return p.readResult(ctx, reply)
			}
			if !errors.Is(err, errNotDelivered) {
				return wire.Failure(err)
			}
		}
		select { // The link or the node may be coming back.
		case <-time.After(beat / 10):
		case <-ctx.Done():
		}
	}
	return p.unreachable()
}

// await polls a call that was sent, and passes its output on, until its answer comes or the peer is lost.
func (p *peer) await(ctx context.Context, request wire.Request, replies chan *nats.Msg, heardAt time.Time) (*nats.Msg, error) {
	pollSubject, polls, forget := p.inbox.expect(p.name)
	defer forget()
	tell := func(verb string) { _ = p.inbox.conn.PublishRequest(p.prefix+verb+request.ID, pollSubject, nil) }
	giveUp := time.NewTimer(time.Until(heardAt.Add(lostAfter)))
	defer giveUp.Stop()
	poll := time.NewTicker(beat)
	defer poll.Stop()
	// Output is passed on apart, so that a slow reader does not stop the polling.
	var passing sync.WaitGroup
	defer passing.Wait()
	reading, stopReading := context.WithTimeout(ctx, max(request.Timeout, 2*wire.MaxWork))
	defer stopReading()
	cancelled := ctx.Done()
	for {
		select {
		case reply := <-replies:
			if noResponders(reply) || reply.Header.Get(headerRefused) != "" {
				return nil, errNotDelivered
			}
			stream := reply.Header.Get(wire.HeaderStream)
			if stream == "" || request.Output == nil {
				return reply, nil
			}
			passing.Go(func() {
				if request.Output(reading, stream, reply.Data) != nil {
					tell(wire.CancelVerb)
				}
				tell(verbAck)
			})
		case answer := <-polls:
			if string(answer.Data) == request.ID {
				giveUp.Reset(lostAfter)
			}
		case <-poll.C:
			tell(verbPoll)
		case <-cancelled: // Its own answer says how far it got.
			cancelled = nil
			tell(wire.CancelVerb)
		case <-giveUp.C:
			return nil, p.errLost()
		}
	}
}

// control makes a request of the hub's own of a worker.
func (p *peer) control(ctx context.Context, request wire.Request) wire.Result {
	request.Internal = true
	request.ID = rand.Text()
	return p.call(ctx, request, func() {})
}
