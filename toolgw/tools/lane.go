package tools

import (
	"context"
	"slices"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	Register(toolgw.Tool{
		Name: "browser_lane", Group: GroupHarness, Position: 4, Timeout: wire.SetupTime,
		Description: "Open, list or close browser lanes. Each has its own tab, and they run in parallel. They share logins unless opened isolated.",
	}, manageLane)

	release := control(wire.ControlRelease, toolgw.OnLane)
	release.ClosesLane = true
	Register(release, func(ctx context.Context, c *Call, _ *InLane) (*toolgw.LaneClosed, error) { return closeLane(ctx, c) })
}

type laneArgs struct {
	Action string `json:"action" enum:"open|list|close"`
	InLane
	Isolated bool     `json:"isolated,omitempty"`
	Labels   []string `json:"labels,omitempty" doc:"Of a farm worker"`
}

func (a *laneArgs) Refine(traits *toolgw.Traits) {
	traits.OpensLane = a.Action == "open"
	traits.ClosesLane = a.Action == "close"
	traits.ListsLanes = a.Action == "list"
}

func (a *laneArgs) LaneOptions() toolgw.LaneOptions {
	return toolgw.LaneOptions{Isolated: a.Isolated, Labels: a.Labels}
}

type lanesResult struct {
	Lanes []toolgw.LaneStatus `json:"lanes"`
}

type laneOpened struct {
	Lane     string `json:"lane" mask:"-"`
	Isolated bool   `json:"isolated"`
}

func manageLane(ctx context.Context, c *Call, args *laneArgs) (any, error) {
	switch args.Action {
	case "list":
		return &lanesResult{toolgw.LanesOf(c.tenant(), c.Gateway.Lanes.Statuses(ctx))}, nil
	case "close":
		return closeLane(ctx, c)
	}
	if slices.ContainsFunc(args.Labels, func(label string) bool { return !slices.Contains(c.Settings.Label, label) }) {
		return nil, fault.New(fault.NotFound, "the lane's node has the labels %q, not %q", c.Settings.Label, args.Labels).
			Next("labels choose among the workers of a farm, when a lane is first opened")
	}
	l, err := c.Gateway.Lanes.OpenFor(c.Place.Lane, c.tenant(), args.Isolated)
	if err != nil {
		return nil, err
	}
	c.Lane = l
	c.TargetID = l.Record().Current
	return &laneOpened{Lane: c.LaneName(), Isolated: l.Record().Isolated}, nil
}

func closeLane(ctx context.Context, c *Call) (*toolgw.LaneClosed, error) {
	l := c.Gateway.Lanes.Find(c.Place.Lane)
	if l == nil {
		return nil, lane.ErrNoLane(c.LaneName())
	}
	closed, err := l.Close(ctx)
	if err != nil {
		return nil, err
	}
	return &toolgw.LaneClosed{Lane: c.LaneName(), Closed: true, ClosedTabs: len(closed)}, nil
}
