package farm

import (
	"cmp"
	"context"
	"maps"
	"net"
	"os"
	"slices"
	"sync"

	"github.com/cdp-node/cdp-node/internal/roster"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// defineControls gives the internal tools that answer for the whole farm, by name.
func (h *Hub) defineControls() map[string]*toolgw.Tool {
	forAll := toolgw.Traits{Internal: true, Scope: toolgw.OnHub, ForObservers: true}
	forClients := toolgw.Traits{Internal: true, Scope: toolgw.OnHub}
	forOperator := toolgw.Traits{Internal: true, Scope: toolgw.OnHubForOperator, Unmasked: true}
	byName := map[string]*toolgw.Tool{}
	for _, tool := range []*toolgw.Tool{
		toolgw.Define(toolgw.Tool{Name: wire.ControlStatus, Traits: forAll}, h.status),
		toolgw.Define(toolgw.Tool{Name: wire.ControlSync, Traits: forAll}, h.sync),
		toolgw.Define(toolgw.Tool{Name: wire.ControlWatch, Traits: forClients}, h.watch),
		toolgw.Define(toolgw.Tool{Name: wire.ControlUnwatch, Traits: forClients}, h.unwatch),
		toolgw.Define(toolgw.Tool{Name: wire.ControlInvite, Traits: forOperator}, h.invite),
		toolgw.Define(toolgw.Tool{Name: wire.ControlRevoke, Traits: forOperator}, h.revoke),
		toolgw.Define(toolgw.Tool{Name: wire.ControlDrain, Traits: forOperator}, h.drain),
	} {
		byName[tool.Name] = tool
	}
	return byName
}

func (h *Hub) invite(_ context.Context, c *toolgw.Call, args *wire.MemberArgs) (*wire.Invitation, error) {
	code, err := h.roster.Invite(args.Name, cmp.Or(args.Role, roster.Worker), cmp.Or(args.Address, dialAddress(c.Settings.Hub)))
	if err != nil {
		return nil, err
	}
	if code.Role == roster.Worker {
		h.placements.peer(code.Name).forget() // No lane is to wait for its first hello.
	}
	return &wire.Invitation{Code: code.String()}, nil
}

// dialAddress is where members reach a hub that listens at an address.
func dialAddress(listen string) string {
	host, port, err := net.SplitHostPort(listen)
	if err != nil || roster.IsCluster(listen) || host != "" && !net.ParseIP(host).IsUnspecified() {
		return listen
	}
	host, _ = os.Hostname()
	return net.JoinHostPort(host, port)
}

func (h *Hub) drain(_ context.Context, _ *toolgw.Call, args *wire.MemberArgs) (*struct{}, error) {
	return nil, h.roster.Drain(args.Name, !args.Undo)
}

func (h *Hub) revoke(_ context.Context, _ *toolgw.Call, args *wire.MemberArgs) (*struct{}, error) {
	wasWorker := h.roleOf(args.Name) == roster.Worker
	links, err := h.roster.Revoke(args.Name)
	for _, link := range links {
		h.disconnect(link)
	}
	h.cancelAll(guestInbox(args.Name))
	if wasWorker {
		h.placements.peer(args.Name).forget()
	}
	return nil, err
}

// status lists the hub first, then the workers.
func (h *Hub) status(ctx context.Context, c *toolgw.Call, _ *struct{}) (*toolgw.Status, error) {
	self := h.Local.Status(ctx)
	self.Health = Up
	self.Lanes = []toolgw.LaneStatus{}
	status := &toolgw.Status{Nodes: []toolgw.NodeStatus{self}}
	for _, node := range h.workersFor(c.Request.Relay.Tenant) {
		if node.Name == h.Name {
			status.Nodes[0] = node
		} else {
			status.Nodes = append(status.Nodes, node)
		}
	}
	status.Nodes[0].Role = roster.Hub
	if c.Request.Relay.Guest {
		return status, nil
	}
	members := h.roster.All()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if role := members[name].Role; role != roster.Worker {
			status.Guests = append(status.Guests, toolgw.Guest{Name: name, Role: role})
		}
	}
	return status, nil
}

// eachWorker runs ask for all of the nodes that are up, but for the hub, at once, and waits.
func (h *Hub) eachWorker(nodes []toolgw.NodeStatus, ask func(index int, p *peer)) {
	var all sync.WaitGroup
	for i, node := range nodes {
		if node.Name != h.Name && (node.Health == Up || node.Health == Draining) {
			all.Go(func() { ask(i, h.placements.peer(node.Name)) })
		}
	}
	all.Wait()
}
