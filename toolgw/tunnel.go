package toolgw

import (
	"context"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// The tools behind a lane's DevTools WebSocket. Being tools, they reach a lane wherever it is in a farm.
const (
	// TunnelOpen runs for as long as the connection. Its output is a line end
	// once it is open, and then Chrome's messages, a line each.
	TunnelOpen = "tunnel_open"
	// TunnelSend passes one message to the tunnel that the call with the id tunnel has open.
	TunnelSend = "tunnel_send"
	// TunnelLimit is the longest that a connection lasts.
	TunnelLimit = 24 * time.Hour

	tunnelPiece = 512 << 10
)

func tunnelTools() []*Tool {
	return []*Tool{
		define(Tool{Name: TunnelOpen, Group: "raw", Timeout: TunnelLimit, Observes: true, Internal: true}, openTunnel),
		define(Tool{Name: TunnelSend, Group: "raw", Timeout: setupTime, Observes: true, Internal: true}, sendToTunnel),
	}
}

func openTunnel(ctx context.Context, c *Call, _ *listTargetsArgs) (*struct{}, error) {
	l := c.gateway.Lanes.Find(c.place.Lane)
	if l == nil || !l.Record().Isolated {
		return nil, fault.New(fault.Blocked, "there is no isolated lane %q", c.place.Lane).Next("open one first: browser_lane action=open isolated=true")
	}
	setup, stop := context.WithTimeout(ctx, setupTime)
	defer stop()
	if _, err := l.Tab(setup, "", lane.Visit); err != nil {
		return nil, err
	}
	tunnel, err := c.gateway.Lanes.Browser.OpenTunnel(setup, l.Record().ContextID)
	if err != nil {
		return nil, err
	}
	defer tunnel.Close()
	c.gateway.tunnels.Store(c.ID, tunnel)
	defer c.gateway.tunnels.Delete(c.ID)

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-l.Done():
			cancel(nil)
		case <-ctx.Done():
		}
	}()
	out := &streamer{ctx: ctx, call: c, stream: "cdp", stop: cancel}
	for messages := []byte("\n"); messages != nil; messages = tunnel.Next(ctx) {
		for piece := range slices.Chunk(messages, tunnelPiece) {
			_, _ = out.Write(piece)
		}
	}
	return &struct{}{}, nil
}

type tunnelArgs struct {
	Tunnel  string    `json:"tunnel"`
	Message jsonx.Raw `json:"message" type:"object"`
	place
}

func sendToTunnel(_ context.Context, c *Call, args *tunnelArgs) (*struct{}, error) {
	tunnel, open := c.gateway.tunnels.Load(args.Tunnel)
	if c.lane = c.gateway.Lanes.Find(c.place.Lane); !open {
		return nil, fault.New(fault.NotFound, "the tunnel has closed").Next("connect again")
	}
	return &struct{}{}, tunnel.(*browser.Tunnel).Send(args.Message)
}
