package toolgw

import (
	"cmp"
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
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/settings"
)

const (
	// earlyCancel is how long a cancellation waits for the call that it overtook.
	earlyCancel = 10 * time.Second
	// maxUnadmitted has room for a lane's whole queue of the largest calls. NATS drops what is over, unanswered.
	maxUnadmitted = 256 * MaxArguments
)

// Config describes a gateway.
type Config struct {
	Conn     *nats.Conn
	Version  string
	Settings *settings.Store
	Log      *buffers.Log
	State    *buffers.State
	Lanes    *lane.Registry
	// Stop asks the node to shut down. It must not block.
	Stop func()
	// JoinFarm, if set, may give a backend to stand before the gateway.
	JoinFarm func(*Gateway) (Backend, error)
}

// Gateway serves the catalog. One subscription admits calls in the order of
// their arrival, which is the order that a lane keeps; each then runs apart.
type Gateway struct {
	Config
	tunnels sync.Map // Each open *browser.Tunnel, by its call's id.
	farm    Backend
	service micro.Service
	cancels *nats.Subscription
	once    onceTable
	people  people
	scripts scripts
	metrics *metrics.Set
	started time.Time
	ctx     context.Context
	halt    context.CancelCauseFunc
	calls   sync.WaitGroup

	mu       sync.Mutex
	running  map[string]context.CancelCauseFunc // By call id. Nil marks one cancelled before it came.
	lastCall time.Time
}

// Serve starts a gateway. It takes calls when this returns.
func Serve(config Config) (*Gateway, error) {
	g := &Gateway{Config: config, started: time.Now(), lastCall: time.Now(), running: map[string]context.CancelCauseFunc{}}
	g.once.state, g.scripts.begin = config.State, g.Begin
	g.metrics = metrics.NewSet()
	g.ctx, g.halt = context.WithCancelCause(context.Background())
	config.Settings.Watch(func(s *settings.Settings) {
		config.Log.Secrets.Keep(s.SecretValues()...)
		_ = config.Conn.Publish(CatalogChanged, nil)
	})
	var err error
	if config.JoinFarm != nil {
		if g.farm, err = config.JoinFarm(g); err != nil {
			return nil, err
		}
	}
	if g.service, err = micro.AddService(config.Conn, micro.Config{Name: "cdp-node", Version: config.Version, Description: "Tools that drive Chrome"}); err != nil {
		return nil, err
	}
	g.cancels, err = config.Conn.Subscribe(cancelPrefix+"*", func(message *nats.Msg) { g.cancel(strings.TrimPrefix(message.Subject, cancelPrefix)) })
	return g, cmp.Or(err,
		g.service.AddEndpoint("tools", micro.HandlerFunc(g.admit), micro.WithEndpointSubject(toolsPrefix+">"), micro.WithEndpointPendingLimits(nats.DefaultSubPendingMsgsLimit, maxUnadmitted)),
		g.service.AddEndpoint("control", micro.HandlerFunc(g.control), micro.WithEndpointSubject(controlPrefix+"*")),
		config.Conn.Flush())
}

// Close fails the calls under way, and waits until each has its answer.
func (g *Gateway) Close() {
	_ = g.service.Stop()
	_ = g.cancels.Unsubscribe()
	g.mu.Lock()
	g.halt(errNodeLost)
	g.mu.Unlock()
	g.calls.Wait()
	g.scripts.close()
	_ = g.Conn.FlushTimeout(time.Second)
}

// LastCall is when the gateway was last asked for anything.
func (g *Gateway) LastCall() time.Time {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.lastCall
}

// handOff answers a request from a goroutine of its own, since micro handles one at a time.
func (g *Gateway) handOff(request micro.Request, work func() Result) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.lastCall = time.Now(); g.ctx.Err() != nil {
		g.respond(request, Failure(errNodeLost))
		return
	}
	g.calls.Go(func() {
		var result Result
		if err := actors.Contain(request.Subject(), func() { result = work() }); err != nil {
			result = Failure(err)
		}
		g.respond(request, result)
	})
}

func (g *Gateway) respond(request micro.Request, result Result) {
	if request.Reply() == "" {
		return
	}
	header, body := result.Encode()
	if len(body) > maxInline {
		ctx, cancel := context.WithTimeout(context.Background(), controlLimit)
		defer cancel()
		object, err := g.Log.PutObject(ctx, body)
		if err == nil {
			header.Set(headerObject, "true")
			body, _ = jsonx.Marshal(object)
		} else {
			header, body = Failure(fault.New(fault.OutcomeUnknown, "the call ran, but its result of %d bytes could not be handed over: %v", len(body), err).
				Next("see what it did with chrome_timeline; to read again, ask for less")).Encode()
		}
	}
	if err := g.Conn.PublishMsg(&nats.Msg{Subject: request.Reply(), Header: header, Data: body}); err != nil {
		slog.Warn("a reply was not sent", "subject", request.Subject(), "error", err)
	}
}

// sendOutput waits until the caller has taken a piece, and reports false if the caller has gone.
// NATS says so only to a new request, so an empty piece follows each second.
func (g *Gateway) sendOutput(ctx context.Context, inbox, stream string, text []byte) bool {
	for ; ; text = nil {
		round, cancel := context.WithTimeout(ctx, time.Second)
		_, err := g.Conn.RequestMsgWithContext(round, &nats.Msg{Subject: inbox, Header: nats.Header{headerStream: {stream}}, Data: text})
		if cancel(); !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return !errors.Is(err, nats.ErrNoResponders)
		}
	}
}

func (g *Gateway) admit(incoming micro.Request) {
	if g.forged(incoming) {
		return
	}
	request := Request{Tool: strings.TrimPrefix(incoming.Subject(), toolsPrefix), Args: incoming.Data()}
	request.ReadHeaders(incoming.Headers().Get)
	if !events.IsToken(request.ID) {
		request.ID = uuid.NewString()
	}
	work := func() Result { return Failure(fmt.Errorf("%s could not be admitted", request.Tool)) }
	begin := g.Begin
	if g.farm != nil {
		begin = g.beginInFarm
	}
	_ = actors.Contain("gateway", func() { work = g.once.guard(g.ctx, request, begin) })
	g.handOff(incoming, work)
}

// track makes a call cancellable by its id, until the returned function runs.
func (g *Gateway) track(id string, cancel context.CancelCauseFunc) (untrack func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if other, known := g.running[id]; known && other == nil {
		cancel(context.Canceled)
	}
	g.running[id] = cancel
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.running, id)
	}
}

func (g *Gateway) cancel(id string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if cancel := g.running[id]; cancel != nil {
		cancel(context.Canceled)
		return
	}
	g.running[id] = nil
	time.AfterFunc(earlyCancel, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.running[id] == nil {
			delete(g.running, id)
		}
	})
}
