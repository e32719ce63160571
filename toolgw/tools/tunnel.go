package tools

import (
	"context"
	"slices"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// This file has the controls behind a lane's DevTools WebSocket.

func init() {
	open := control(wire.TunnelOpen, toolgw.OnLane)
	open.Group = groupRaw
	open.Timeout = wire.TunnelLimit
	Register(open, openTunnel)

	send := control(wire.TunnelSend, toolgw.OnLane)
	send.Group = groupRaw
	Register(send, sendToTunnel)
}

// tunnelPiece is the most of Chrome's messages that goes out at a time.
const tunnelPiece = 512 << 10

func openTunnel(ctx context.Context, c *Call, _ *none) (*none, error) {
	l := c.Gateway.Lanes.Find(c.Place.Lane)
	if l == nil || !l.Record().Isolated {
		return nil, fault.New(fault.Blocked, "there is no isolated lane %q", c.LaneName()).
			Next("open one first: browser_lane action=open isolated=true")
	}
	setup, stop := context.WithTimeout(ctx, wire.SetupTime)
	defer stop()
	if _, err := l.Tab(setup, "", lane.Visit); err != nil {
		return nil, err
	}
	tunnel, err := c.Browser().OpenTunnel(setup, l.Record().ContextID)
	if err != nil {
		return nil, err
	}
	defer tunnel.Close()
	c.set.tunnels.Store(tunnelKey{l.Name, c.Request.ID}, tunnel)
	defer c.set.tunnels.Delete(tunnelKey{l.Name, c.Request.ID})

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-l.Done():
			cancel(nil)
		case <-ctx.Done():
		}
	}()
	out := c.Writer(ctx, "cdp", cancel)
	for messages := []byte("\n"); messages != nil; messages = tunnel.Next(ctx) {
		for piece := range slices.Chunk(messages, tunnelPiece) {
			_, _ = out.Write(piece) // It never fails.
		}
	}
	return nil, nil
}

// tunnelKey has the lane, so that a farm's client cannot send to another's tunnel.
type tunnelKey struct{ lane, callID string }

type tunnelArgs struct {
	Tunnel  string    `json:"tunnel"`
	Message jsonx.Raw `json:"message"`
}

func sendToTunnel(_ context.Context, c *Call, args *tunnelArgs) (*none, error) {
	c.Lane = c.Gateway.Lanes.Find(c.Place.Lane) // A command counts as a use of the lane.
	tunnel, isOpen := c.set.tunnels.Load(tunnelKey{c.Place.Lane, args.Tunnel})
	if !isOpen {
		return nil, fault.New(fault.NotFound, "the tunnel has closed").Next("connect again")
	}
	return nil, tunnel.(*browser.Tunnel).Send(args.Message)
}
