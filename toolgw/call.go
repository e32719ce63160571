package toolgw

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/actors"
	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// Call is one call under way, as its handler sees it. Only the gateway makes one.
type Call struct {
	Request wire.Request
	Parsed
	Gateway  *Gateway
	Settings *settings.Settings // As they were when the call came.
	// MirrorOf is set if the call reads the hub's copy of that node's log, in place of this node's own.
	MirrorOf string

	// Lane is set from the start for a call that queues. Others get it from OpenLane.
	Lane *lane.Lane
	// TargetID is the tab that the result and the journal name.
	TargetID string
	// Elements says, for the journal, what the refs in the arguments stood for.
	Elements map[string]events.Element

	began    time.Time
	turn     *lane.Turn
	ran      bool // The handler was called.
	parts    []any
	files    []wire.File
	cleanups []func()
}

// Begin implements Backend. It checks the arguments, and takes a place in the lane's queue.
func (g *Gateway) Begin(ctx context.Context, request wire.Request) func() wire.Result {
	return g.begin(ctx, request, g.Catalog.Parse)
}

// BeginTool is Begin for a tool that is not in the catalog.
func (g *Gateway) BeginTool(ctx context.Context, tool *Tool, request wire.Request) func() wire.Result {
	return g.begin(ctx, request, tool.Parse)
}

type parser func(*settings.Settings, wire.Request) (Parsed, error)

func (g *Gateway) newCall(request wire.Request, parse parser) (*Call, error) {
	g.Settings.Refresh()
	c := &Call{Request: request, Gateway: g, Settings: g.Settings.Get(), began: time.Now()}
	parsed, err := parse(c.Settings, request)
	c.Parsed = parsed
	return c, err
}

func (g *Gateway) begin(ctx context.Context, request wire.Request, parse parser) func() wire.Result {
	c, refusal := g.newCall(request, parse)
	ctx, abort, done := g.running.add(ctx, request.ID)
	c.Defer(done)
	if refusal == nil {
		refusal = c.enqueue(ctx, abort)
	}
	return func() wire.Result {
		defer c.cleanUp()
		result := c.answer(ctx, refusal)
		if !c.Internal {
			outcome := cmp.Or(string(result.Code()), "ok")
			c.journalFinished(ctx, outcome)
			c.measure(outcome)
		}
		return result
	}
}

// ReadMirror answers a read of the log from the hub's copy of a node's. With no node, it reads the hub's own.
// It needs no lane, and is not journaled.
func (g *Gateway) ReadMirror(ctx context.Context, node, targetID string, request wire.Request) wire.Result {
	c, refusal := g.newCall(request, g.Catalog.Parse)
	c.MirrorOf = node
	c.TargetID = targetID
	defer c.cleanUp()
	return c.answer(ctx, refusal)
}

// enqueue opens the lane that the hub placed the call in, and takes a place in its queue if the call needs one.
func (c *Call) enqueue(ctx context.Context, abort func(error)) error {
	relay := c.Request.Relay
	placedApart := relay.Lane != "" && (relay.Tenant != "" || relay.Isolated)
	if placedApart && !c.ClosesLane {
		if _, err := c.Gateway.Lanes.OpenFor(c.Place.Lane, relay.Tenant, relay.Isolated); err != nil {
			return err
		}
	}
	if !c.Queues {
		return nil
	}
	l, err := c.OpenLane()
	if err != nil {
		return err
	}
	leave, err := l.Join(ctx, c.Request.Turn, abort)
	if err != nil {
		return err
	}
	if leave != nil {
		c.Defer(leave)
		return nil
	}
	c.turn = l.Enqueue(c.Request.ID, c.Request.Tool, abort)
	c.Defer(c.turn.Release)
	return nil
}

// answer runs the call unless it was refused. A panic in its tool, or in writing its result, is its failure.
func (c *Call) answer(ctx context.Context, refusal error) (result wire.Result) {
	panicked := actors.Contain(c.Request.Tool, func() {
		if refusal != nil {
			result = c.render(nil, refusal)
		} else {
			result = c.render(c.run(ctx))
		}
	})
	if panicked != nil {
		result = c.render(nil, panicked)
	}
	result.NotRun = !c.ran
	return result
}

func (c *Call) run(ctx context.Context) (any, error) {
	limit := c.Tool.Timeout
	if timer, ok := c.args.(Timer); ok {
		limit = cmp.Or(timer.Timeout(c.Settings), limit)
	}
	if c.Request.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Request.Timeout)
		defer cancel()
	}
	if c.turn != nil && ctx.Err() == nil {
		if err := c.turn.Wait(ctx, max(limit, c.Tool.Timeout)); err != nil {
			return nil, err
		}
		c.journalStarted()
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	c.ran = true
	out, err := c.Tool.run(ctx, c, c.args)
	// A call that was stopped reports why, not how its tool happened to fail.
	if cause := context.Cause(ctx); err != nil && cause != nil && !errors.Is(cause, context.DeadlineExceeded) {
		err = cause
	}
	return out, err
}

// Defer runs cleanup once the call is journaled, and before its lane's next call starts. The last one added runs first.
func (c *Call) Defer(cleanup func()) { c.cleanups = append(c.cleanups, cleanup) }

// cleanUp runs every cleanup even if one panics, since one of them gives up the lane's turn.
func (c *Call) cleanUp() {
	for _, cleanup := range slices.Backward(c.cleanups) {
		_ = actors.Contain(c.Request.Tool, cleanup) // It has logged the panic, and the call has its result.
	}
}

// OpenLane returns the call's lane, opening it if need be.
func (c *Call) OpenLane() (*lane.Lane, error) {
	if c.Lane != nil {
		return c.Lane, nil
	}
	l, err := c.Gateway.Lanes.OpenFor(c.Place.Lane, c.Request.Relay.Tenant, false)
	c.Lane = l
	return l, err
}

// LaneName is the name by which the caller knows the call's lane.
func (c *Call) LaneName() string {
	name, _ := wire.ShownLane(c.Request.Relay.Tenant, c.Place.Lane)
	return name
}

// HasOwnTurn reports whether the call has a turn of its own, and does not run in that of the script that made it.
func (c *Call) HasOwnTurn() bool { return c.turn != nil }

// TurnID names the turn that the call runs in. A call that gives it as its Turn runs in it too.
func (c *Call) TurnID() string {
	if c.HasOwnTurn() {
		return c.Request.ID
	}
	return c.Request.Turn
}

// Writer passes what is written to the caller as a stream of the call's output. It calls gone if the caller has.
func (c *Call) Writer(ctx context.Context, stream string, gone context.CancelCauseFunc) *OutputWriter {
	return &OutputWriter{ctx: ctx, output: c.Request.Output, stream: stream, gone: gone}
}

// OutputWriter sends output a piece at a time, as fast as the caller takes it. It never fails.
type OutputWriter struct {
	ctx    context.Context
	output wire.Output
	stream string
	gone   context.CancelCauseFunc
}

func (w *OutputWriter) Write(text []byte) (int, error) {
	if w.output == nil {
		return len(text), nil
	}
	if err := w.output(w.ctx, w.stream, text); err != nil && w.ctx.Err() == nil {
		w.gone(context.Canceled) // As a broken pipe would.
	}
	return len(text), nil
}
