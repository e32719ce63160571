package toolgw

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"time"

	"github.com/cdp-node/cdp-node/actors"
	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/settings"
)

// Call is one tool call under way, as its handler sees it.
type Call struct {
	Request
	gateway  *Gateway
	settings *settings.Settings
	tool     *Tool
	args     any
	plain    map[string]any // The arguments for the journal; nil if they were refused.
	place    place          // With the lane filled in.

	lane     *lane.Lane
	turn     *lane.Turn
	tab      *target.Tab
	targetID string                    // Named in the result.
	mirrorOf string                    // Set if the call reads the hub's copy of a lost node's log.
	elements map[string]events.Element // What its refs stood for.
	cleanups []func()
}

// Begin admits a call without blocking: it checks the arguments and takes a
// place in the lane's queue. The returned function runs it, and must be called.
func (g *Gateway) Begin(ctx context.Context, request Request) func() Result {
	g.Settings.Refresh()
	c := &Call{Request: request, gateway: g, settings: g.Settings.Get()}
	ctx, cancel := context.WithCancelCause(ctx)
	c.cleanups = append(c.cleanups, func() { cancel(nil) }, g.track(request.ID, cancel))
	began := time.Now()
	refusal := c.admit(cancel)
	return func() Result {
		var out any
		err := refusal
		if err == nil {
			if panicked := actors.Contain(c.Tool, func() { out, err = c.run(ctx) }); panicked != nil {
				err = panicked
			}
		}
		result := c.render(out, err)
		c.finish(began, result)
		return result
	}
}

// parse finds the call's tool, and reads its arguments.
func (c *Call) parse() (err error) {
	if c.tool, err = c.lookup(); err != nil {
		return err
	}
	if !c.settings.Groups.Callable(c.tool.Group) {
		return fault.New(fault.Blocked, "%s is in the group %s, which is switched off", c.Tool, c.tool.Group).Next("ask the user to change the groups setting")
	}
	args, plain, err := c.tool.decode(c.Args)
	if err != nil {
		c.place.Lane, _ = plain["lane"].(string) // For the journal.
		return err
	}
	c.args, c.plain = args, plain
	if p, placed := args.(placer); placed {
		c.place = p.where()
	}
	c.place.Lane = cmp.Or(c.place.Lane, c.Lane, lane.Default)
	return nil
}

func (c *Call) admit(abort func(error)) error {
	err := c.parse()
	if _, placed := c.args.(placer); err != nil || c.tool.Observes || !placed {
		return err
	}
	if c.lane, err = c.gateway.Lanes.Get(c.place.Lane); err != nil {
		return err
	}
	if leave := c.lane.Join(c.Turn, abort); leave != nil {
		c.cleanups = append(c.cleanups, leave)
	} else {
		c.turn = c.lane.Enqueue(c.ID, c.Tool, abort)
	}
	return nil
}

func (c *Call) run(ctx context.Context) (any, error) {
	limit := c.tool.Timeout
	if t, ok := c.args.(timer); ok {
		limit = cmp.Or(t.timeout(c.settings), limit)
	}
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	if c.turn != nil {
		if err := c.turn.Wait(ctx, max(limit, c.tool.Timeout)); err != nil {
			return nil, err
		}
		c.journal(events.TypeStarted, &events.Call{})
		c.elements = map[string]events.Element{}
		ctx = target.Describing(ctx, c.elements)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	out, err := c.tool.run(ctx, c, c.args)
	if err == nil || ctx.Err() == nil {
		return out, err
	}
	// Only the call that acts may stop the page's script, and it leaves the tab usable for the next.
	if timedOut := fault.Is(err, fault.Timeout); c.tab != nil && !c.tool.Observes && !fault.Is(err, fault.Busy) && (timedOut || !c.tool.Passive) {
		if why := c.tab.Unstick(); timedOut {
			return out, why
		}
	}
	if cause := context.Cause(ctx); !errors.Is(cause, context.DeadlineExceeded) {
		err = cause
	}
	return out, err
}

// ownLane returns the call's lane, opening it if need be.
func (c *Call) ownLane() (l *lane.Lane, err error) {
	if c.lane == nil {
		c.lane, err = c.gateway.Lanes.Get(c.place.Lane)
	}
	return c.lane, err
}

// page returns the tab that the call means, ready for use.
func (c *Call) page(ctx context.Context, intent lane.Intent) (*target.Tab, error) {
	l, err := c.ownLane()
	if err != nil {
		return nil, err
	}
	tab, err := l.Tab(ctx, c.place.TargetID, intent)
	if err != nil {
		return nil, err
	}
	if c.use(tab); intent == lane.Visit { // Navigating is a way to wake a tab.
		return tab, nil
	}
	return tab, tab.Ready(ctx)
}

// use names a tab in the result and, if the call acts, the call in that tab's events.
func (c *Call) use(tab *target.Tab) {
	if c.tab, c.targetID = tab, tab.ID; !c.tool.Observes {
		c.cleanups = append(c.cleanups, tab.Attribute(c.ID))
	}
}

func (c *Call) files() files.Policy { return files.For(c.settings, c.WorkDir) }

func (c *Call) render(out any, err error) Result {
	var result Result
	secrets := &c.gateway.Log.Secrets
	out = secrets.Value(out)
	if l, ok := out.(lister); ok && c.ForModel {
		out, result.Text = l.forModel()
		result.Text = secrets.Text(result.Text)
	}
	body := []byte("{}")
	if out != nil {
		var encodeErr error
		if body, encodeErr = jsonx.Marshal(out); encodeErr != nil {
			return Failure(encodeErr)
		}
	}
	if err != nil {
		failure := Failure(secrets.Value(fault.From(err)).(*fault.Error))
		body, result.Code = jsonx.Merge(failure.JSON, body), failure.Code
	}
	if c.targetID != "" {
		named, _ := jsonx.Marshal(place{TargetID: c.targetID})
		body = jsonx.Merge(body, named)
	}
	result.JSON = body
	if p, ok := out.(pictured); ok {
		if data, mimeType := p.image(); data != nil && c.ForModel {
			result.Image, result.ImageType = data, mimeType
		} else if data != nil {
			result.JSON = jsonx.Merge(result.JSON, append(base64.StdEncoding.AppendEncode([]byte(`{"data":"`), data), `"}`...))
		}
	}
	return result
}

func (c *Call) finish(began time.Time, result Result) {
	entry := &events.Call{DurationMs: float64(time.Since(began).Microseconds()) / 1000, Outcome: cmp.Or(string(result.Code), "ok")}
	if len(c.plain) > 0 {
		entry.Args, _ = jsonx.Marshal(c.tool.Schema().journaled(c.plain, c.settings.RecordInputs))
		if len(entry.Args) > 4*events.MaxText {
			entry.Args, _ = jsonx.Marshal(map[string]int{"length": len(entry.Args)})
		}
	}
	entry.Elements = c.elements
	c.journal(events.TypeFinished, entry)
	c.measure(began, entry.Outcome)
	for _, cleanup := range c.cleanups {
		cleanup()
	}
	if c.lane != nil {
		c.lane.Touch(c.tab)
	}
	if c.turn != nil {
		c.turn.Release()
	}
}

func (c *Call) journal(eventType string, entry *events.Call) {
	if c.tool != nil && c.tool.Internal {
		return
	}
	if c.turn == nil && events.IsToken(c.Turn) {
		entry.Within = c.Turn
	}
	entry.Tool, entry.Caller = events.Cut(c.Tool, 100), events.Cut(c.Caller, 200)
	event := events.Event{Kind: events.KindCall, Type: eventType, CallID: c.ID, TargetID: c.targetID, Data: entry}
	event.Lane = events.Cut(cmp.Or(c.place.Lane, c.Lane, lane.Default), 200)
	if c.lane != nil {
		if event.Lane = c.lane.Name; eventType == events.TypeStarted && c.place.TargetID == "" {
			event.TargetID = c.lane.Record().Current
		}
	}
	c.gateway.Log.Append(event)
}
