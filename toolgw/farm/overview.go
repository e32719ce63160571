package farm

import (
	"context"
	"crypto/rand"

	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// askEveryNode passes a panel's control to the hub's own gateway, and to each of nodes that is up.
// The result of a node that is not up is zero.
func (h *Hub) askEveryNode(ctx context.Context, request wire.Request, nodes []toolgw.NodeStatus) (own wire.Result, all []wire.Result) {
	request.ID = rand.Text()
	own = h.Local.Begin(ctx, request)()
	all = make([]wire.Result, len(nodes))
	h.eachWorker(nodes, func(i int, p *peer) { all[i] = p.control(ctx, request) })
	for i, node := range nodes {
		if node.Name == h.Name {
			all[i] = own
		}
	}
	return own, all
}

func (h *Hub) unwatch(ctx context.Context, c *toolgw.Call, _ *wire.WatchArgs) (*struct{}, error) {
	own, _ := h.askEveryNode(ctx, c.Request, h.placements.statuses()) // A view that is not ended lapses.
	return nil, own.Decode(new(struct{}))
}

// watch tells every node that a panel is there, and joins their overviews. The node that has the panel's tab sends it the pictures.
func (h *Hub) watch(ctx context.Context, c *toolgw.Call, _ *wire.WatchArgs) (*toolgw.Overview, error) {
	relay := c.Request.Relay
	nodes := h.workersFor(relay.Tenant)
	own, results := h.askEveryNode(ctx, c.Request, nodes)
	whole := &toolgw.Overview{}
	if err := own.Decode(whole); err != nil {
		return nil, err
	}
	whole.Lanes = []toolgw.LaneView{}
	whole.Targets = []toolgw.TargetView{}
	whole.Guest = relay.Guest
	whole.Routes = relay.Guest || c.Settings.NoBrowser
	for i, node := range nodes {
		var view toolgw.Overview
		if results[i].Decode(&view) != nil || view.Name == "" { // It did not answer, and its lanes can still be closed.
			view = overviewOfSilent(node)
		}
		h.placements.noteTabs(node.Name, view.Targets)
		addNode(whole, node, view)
	}
	return whole, nil
}

func overviewOfSilent(node toolgw.NodeStatus) (view toolgw.Overview) {
	for _, lane := range node.Lanes {
		view.Lanes = append(view.Lanes, toolgw.LaneView{Name: lane.Name, Isolated: lane.Isolated, Calls: lane.Calls})
	}
	return view
}

func addNode(whole *toolgw.Overview, node toolgw.NodeStatus, view toolgw.Overview) {
	whole.Nodes = append(whole.Nodes, toolgw.NodeView{
		Name:     node.Name,
		Health:   node.Health,
		Load:     node.Load,
		MaxLanes: node.MaxLanes,
		Labels:   node.Labels,
		Error:    view.Browser.Error,
	})
	for _, lane := range view.Lanes {
		lane.Node = node.Name
		whole.Lanes = append(whole.Lanes, lane)
	}
	for _, target := range view.Targets {
		target.Node = node.Name
		whole.Targets = append(whole.Targets, target)
	}
}
