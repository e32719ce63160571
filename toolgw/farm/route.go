package farm

import (
	"cmp"
	"context"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/roster"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// laneCall is a call on its way to the worker that has its lane.
type laneCall struct {
	toolgw.Parsed
	request wire.Request
	// sent lets the lane's next call go.
	sent func()
}

func (h *Hub) beginOnLane(ctx context.Context, parsed toolgw.Parsed, request wire.Request) func() wire.Result {
	wait, sent := h.order.take(parsed.Place.Lane)
	return func() wire.Result {
		defer sent()
		wait(ctx)
		return h.route(ctx, laneCall{Parsed: parsed, request: request, sent: sent})
	}
}

func (h *Hub) route(ctx context.Context, c laneCall) wire.Result {
	tenant := c.request.Relay.Tenant
	shownLane, _ := wire.ShownLane(tenant, c.Place.Lane)
	ofLane := h.placements.nodeOfLane(c.Place.Lane)
	ofTab := h.nodeOfTab(ctx, c.Place.TargetID)
	if result, answered := h.readFromCopies(ctx, c, ofLane, ofTab); answered {
		return result
	}
	want := placement{Lane: c.Place.Lane, Node: ofTab, Tenant: tenant, Isolated: c.LaneOptions.Isolated, Labels: c.LaneOptions.Labels}
	tabIsElsewhere := ofTab != "" && ofLane != "" && ofTab != ofLane
	switch {
	case c.ClosesLane && ofLane == "":
		return wire.Refusal(fault.New(fault.NotFound, "there is no lane %q", shownLane).Next("browser_lane list names them"))
	case tabIsElsewhere && c.SelectsTab:
		return wire.Refusal(fault.New(fault.Conflict, "that tab is on node %s, and the lane on %s", ofTab, ofLane).
			Next("give its targetId with each call, or select it in a new lane"))
	case tabIsElsewhere:
		want.Lane = wire.StoredLane(tenant, "guest@"+ofTab) // A lane never has two nodes.
	}
	placed, err := h.placements.take(ctx, want, c.OpensLane && ofTab == "")
	if err != nil {
		return wire.Refusal(err)
	}
	c.request.Relay.Lane = placed.Lane
	c.request.Relay.Isolated = placed.Isolated
	result := h.callWorker(ctx, placed, c)
	h.placements.release(placed, outcome{
		tab:       result.TargetID,
		isCurrent: c.Place.TargetID == "" || c.SelectsTab,
		closed:    c.ClosesLane && result.Failure == nil,
	})
	result.Node = placed.Node
	if lost := placed.lost; lost != nil {
		result.Lost = &wire.Lost{Lane: shownLane, Node: lost.Node, TargetID: lost.TargetID, URL: lost.URL}
	}
	return result
}

// nodeOfTab also finds a tab that has closed. It is empty if no tab is named, or none is known.
func (h *Hub) nodeOfTab(ctx context.Context, targetID string) string {
	if node := h.placements.nodeOfTab(targetID); node != "" {
		return node
	}
	return h.nodeOfClosedTab(ctx, targetID)
}

func (h *Hub) callWorker(ctx context.Context, placed *placedCall, c laneCall) wire.Result {
	link := placed.worker.peer
	if link == nil { // The lane is on the hub itself.
		run := h.beginHere(ctx, c.request)
		c.sent()
		return run()
	}
	if h.roleOf(placed.Node) != roster.Worker {
		link.forget()
		return h.answerForLost(ctx, placed, c, link.unreachable())
	}
	result := link.forward(ctx, h.Settings.Get(), c.Parsed, c.request, c.sent)
	if result.Code() == fault.NodeLost {
		return h.answerForLost(ctx, placed, c, result)
	}
	return result
}

// answerForLost does what the hub can for a call whose worker is lost. failure is the result if that is nothing.
func (h *Hub) answerForLost(ctx context.Context, placed *placedCall, c laneCall, failure wire.Result) wire.Result {
	tab := cmp.Or(c.Place.TargetID, placed.TargetID)
	switch {
	case c.ClosesLane && placed.worker.lost():
		name, _ := wire.ShownLane(placed.Tenant, placed.Lane)
		return wire.Answer(toolgw.LaneClosed{Lane: name, Closed: true, Hint: "its node is lost, and closes its tabs when it returns"})
	case c.ReadsLog == toolgw.LaneLog:
		return h.Local.ReadMirror(ctx, placed.Node, "", c.request)
	case c.ReadsLog == toolgw.TabLog && events.IsToken(tab):
		return h.Local.ReadMirror(ctx, placed.Node, tab, c.request)
	}
	next := "Wait for the node, or reopen"
	if h.roleOf(placed.Node) == "" && placed.Node != h.Name {
		next = "The node was revoked; reopen"
	}
	failure.Failure = failure.Failure.Next(
		"check what it did; its tab was at %s. %s the lane elsewhere, without its tabs and cookies, with chrome_navigate",
		cmp.Or(placed.URL, "about:blank"), next)
	return failure
}

// placedLane is a lane in the farm's list.
type placedLane struct {
	toolgw.LaneStatus
	Node   string `json:"node"`
	Health string `json:"health"`
}

func (h *Hub) listLanes(tenant string) wire.Result {
	lanes := []placedLane{}
	for _, node := range h.workersFor(tenant) {
		for _, status := range node.Lanes {
			lanes = append(lanes, placedLane{status, node.Name, node.Health})
		}
	}
	return wire.Answer(map[string]any{"lanes": lanes})
}

// workersFor describes the workers as a client may see them: with its own lanes, under its names for them.
func (h *Hub) workersFor(tenant string) []toolgw.NodeStatus {
	nodes := h.placements.statuses()
	for i := range nodes {
		nodes[i].Lanes = toolgw.LanesOf(tenant, nodes[i].Lanes)
	}
	return nodes
}
