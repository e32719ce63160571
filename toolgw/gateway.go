package toolgw

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/VictoriaMetrics/metrics"
	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/cdp-node/cdp-node/actors"
	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// maxUnadmitted has room for a lane's whole queue of the largest calls. NATS drops what is over, unanswered.
const maxUnadmitted = 256 * wire.MaxArguments

// Backend is what stands behind a node's subjects: its own Gateway, or its part in a farm.
type Backend interface {
	// Begin admits a call without blocking. The returned function runs it, and must be called.
	// If ctx has ended by then, the call does not run.
	Begin(context.Context, wire.Request) func() wire.Result
}

// Refuse is what a Backend returns for a call that it does not admit.
func Refuse(err error) func() wire.Result {
	return func() wire.Result { return wire.Refusal(err) }
}

// Config describes a gateway.
type Config struct {
	Conn     *nats.Conn
	Version  string
	Catalog  *Catalog
	Settings *settings.Store
	Log      *buffers.Log
	State    *buffers.State
	Lanes    *lane.Registry
	// Stop asks the node to shut down. It must not block.
	Stop func()
	// JoinFarm, if set, may give a backend to stand before the gateway.
	JoinFarm func(*Gateway) (Backend, error)
}

// Gateway serves a catalog. One subscription admits calls in the order of
// their arrival, which is the order that a lane keeps; each then runs apart.
type Gateway struct {
	Config
	farm    Backend
	service micro.Service
	cancels *nats.Subscription
	running runningCalls
	keys    keyedCalls
	metrics *metrics.Set
	started time.Time
	ctx     context.Context
	halt    context.CancelCauseFunc
	calls   sync.WaitGroup

	mu       sync.Mutex // Keeps a call from starting once Close waits.
	lastCall time.Time
}

// Serve starts a gateway. It takes calls when this returns.
func Serve(config Config) (*Gateway, error) {
	g := &Gateway{Config: config, metrics: metrics.NewSet(), started: time.Now(), lastCall: time.Now()}
	g.keys.store = config.State
	g.ctx, g.halt = context.WithCancelCause(context.Background())
	config.Settings.Watch(func(s *settings.Settings) {
		config.Log.Secrets.Keep(s.SecretValues()...)
		_ = config.Conn.Publish(wire.CatalogChanged, nil)
	})
	if config.JoinFarm != nil {
		farm, err := config.JoinFarm(g)
		if err != nil {
			return nil, err
		}
		g.farm = farm
	}
	return g, g.subscribe()
}

func (g *Gateway) subscribe() (err error) {
	g.service, err = micro.AddService(g.Conn, micro.Config{Name: "cdp-node", Version: g.Version, Description: "Tools that drive Chrome"})
	if err != nil {
		return err
	}
	const cancelPrefix = wire.NodePrefix + wire.CancelVerb
	g.cancels, err = g.Conn.Subscribe(cancelPrefix+"*", func(message *nats.Msg) {
		g.running.cancel(strings.TrimPrefix(message.Subject, cancelPrefix))
	})
	if err != nil {
		return err
	}
	err = g.service.AddEndpoint("tools", micro.HandlerFunc(g.admit),
		micro.WithEndpointSubject(wire.NodePrefix+wire.ToolVerb+">"),
		micro.WithEndpointPendingLimits(nats.DefaultSubPendingMsgsLimit, maxUnadmitted))
	if err != nil {
		return err
	}
	// Controls have a subscription of their own, so that none waits behind large calls.
	err = g.service.AddEndpoint("control", micro.HandlerFunc(g.admit), micro.WithEndpointSubject(wire.NodePrefix+wire.ControlVerb+"*"))
	if err != nil {
		return err
	}
	return g.Conn.Flush()
}

// Close fails the calls under way, and waits until each has its answer.
func (g *Gateway) Close() {
	_ = g.service.Stop()
	_ = g.cancels.Unsubscribe()
	g.mu.Lock()
	g.halt(wire.ErrNodeLost)
	g.mu.Unlock()
	g.calls.Wait()
	_ = g.Conn.FlushTimeout(time.Second)
}

// LastCall is when the gateway was last asked for anything.
func (g *Gateway) LastCall() time.Time {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.lastCall
}

func (g *Gateway) admit(incoming micro.Request) {
	// In a farm, a message with no inbox may be an answer that a member has steered here: permissions do not cover reply subjects.
	if g.farm != nil && !isInbox(incoming.Reply()) {
		return
	}
	verb := strings.TrimPrefix(incoming.Subject(), wire.NodePrefix)
	request := wire.ReadRequest(verb, nats.Header(incoming.Headers()), incoming.Data())
	if !events.IsToken(request.ID) {
		request.ID = uuid.NewString()
	}
	if isInbox(request.OutputInbox) {
		request.Output = g.outputTo(request.OutputInbox)
	}
	var run func() wire.Result
	if err := actors.Contain("gateway", func() { run = g.keys.begin(g.ctx, request, g.beginAnywhere) }); err != nil {
		run = Refuse(fmt.Errorf("%s could not be admitted: %w", request.Tool, err))
	}
	answer := func() {
		var result wire.Result
		if err := actors.Contain(incoming.Subject(), func() { result = run() }); err != nil {
			result = wire.Failure(err)
		}
		g.respond(incoming, result)
	}
	if !g.spawn(answer) {
		answer() // Its context has ended, so this is quick.
	}
}

func isInbox(subject string) bool { return strings.HasPrefix(subject, "_INBOX") }

// spawn starts work that Close waits for, and reports false if it is too late.
func (g *Gateway) spawn(work func()) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lastCall = time.Now()
	if g.ctx.Err() != nil {
		return false
	}
	g.calls.Go(work)
	return true
}

// beginAnywhere admits a call on this node, or hands it to the farm. Either way, its id cancels it.
func (g *Gateway) beginAnywhere(ctx context.Context, request wire.Request) func() wire.Result {
	if g.farm == nil {
		return g.Begin(ctx, request)
	}
	ctx, _, done := g.running.add(ctx, request.ID)
	run := g.farm.Begin(ctx, request)
	return func() wire.Result {
		defer done()
		return run()
	}
}

func (g *Gateway) respond(request micro.Request, result wire.Result) {
	if request.Reply() == "" {
		return
	}
	header, body := result.Encode()
	if len(body) > wire.MaxInline {
		header, body = g.park(header, body)
	}
	if err := g.Conn.PublishMsg(&nats.Msg{Subject: request.Reply(), Header: header, Data: body}); err != nil {
		slog.Warn("a reply was not sent", "subject", request.Subject(), "error", err)
	}
}

// park gives a message that points to a body which is too large to send.
func (g *Gateway) park(header nats.Header, body []byte) (nats.Header, []byte) {
	ctx, cancel := context.WithTimeout(context.Background(), wire.ControlLimit)
	defer cancel()
	pointer, err := wire.PutObject(ctx, g.Conn, g.Log.Node(), body)
	if err != nil {
		failure := fault.New(fault.OutcomeUnknown, "the call ran, but its result of %d bytes could not be handed over: %v", len(body), err).
			Next("see what it did with chrome_timeline; to read again, ask for less")
		return wire.Failure(failure).Encode()
	}
	header.Set(wire.HeaderObject, "true")
	return header, pointer
}

// outputTo sends each piece of output to a caller's inbox, and waits until the caller has taken it.
func (g *Gateway) outputTo(inbox string) wire.Output {
	return func(ctx context.Context, stream string, text []byte) error {
		piece := &nats.Msg{Subject: inbox, Header: nats.Header{wire.HeaderStream: {stream}}, Data: text}
		for {
			round, cancel := context.WithTimeout(ctx, time.Second)
			_, err := g.Conn.RequestMsgWithContext(round, piece)
			cancel()
			if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
				return err
			}
			// NATS tells only a new request that the caller has gone, so an empty piece follows each second.
			piece.Data = nil
		}
	}
}
