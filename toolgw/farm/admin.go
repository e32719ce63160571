package farm

import (
	"cmp"
	"context"
	"maps"
	"net"
	"os"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/roster"
	"github.com/cdp-node/cdp-node/toolgw"
)

// MemberArgs are the arguments of the invite, revoke and drain control requests.
type MemberArgs struct {
	Name string `json:"name"`
	Role string `json:"role,omitempty"`
	// Address is where the member is to dial, if not where the hub listens.
	Address string `json:"address,omitempty"`
	Undo    bool   `json:"undo,omitempty"` // Of a drain.
}

// Invitation answers an invite.
type Invitation struct {
	Code string `json:"code"`
}

// Control implements toolgw.Backend.
func (h *Hub) Control(ctx context.Context, name string, data []byte) toolgw.Result {
	return h.controlFor(ctx, "", name, data)
}

func (h *Hub) controlFor(ctx context.Context, tenant, name string, data []byte) toolgw.Result {
	switch name {
	case toolgw.ControlStatus:
		return answer(h.status(ctx, tenant), nil)
	case toolgw.ControlSync:
		if err := h.sync(ctx, gjson.GetBytes(data, "whole").Bool()); err != nil {
			return toolgw.Failure(err)
		}
		return h.Local.Control(ctx, name, data)
	case toolgw.ControlRelease:
		args, _ := jsonx.Marshal(map[string]string{"action": "close", "lane": gjson.ParseBytes(data).Str})
		return h.beginFor(ctx, tenant, toolgw.Request{Tool: "browser_lane", Args: args, ID: uuid.NewString()})()
	case toolgw.ControlWatch, toolgw.ControlUnwatch:
		return h.watch(ctx, tenant, name, data)
	case toolgw.ControlTimeline:
		var args toolgw.TimelineArgs
		_ = jsonx.Unmarshal(data, &args)
		args.Lane = qualify(tenant, args.Lane)
		data, _ = jsonx.Marshal(args)
		fallthrough
	case toolgw.ControlRecord, toolgw.ControlTake, toolgw.ControlInput, toolgw.ControlHandBack, toolgw.ControlBody:
		if node, _ := h.table.nodeOf(gjson.GetBytes(data, "targetId").Str, ""); h.roster.All()[node].Role == roster.Worker {
			return h.table.peer(node).control(ctx, name, data)
		}
		return h.Local.Control(ctx, name, data)
	case toolgw.ControlHealth:
		return h.beginFor(ctx, tenant, toolgw.Request{Tool: "browser_status", ID: uuid.NewString()})()
	}
	if tenant != "" {
		return toolgw.Failure(fault.New(fault.Blocked, "%.100s is for the hub's own operator", name).Next("do it on the hub"))
	}
	if name == toolgw.ControlInvite || name == toolgw.ControlRevoke || name == toolgw.ControlDrain {
		var args MemberArgs
		_ = jsonx.Unmarshal(data, &args)
		return answer(h.changeMember(name, args))
	}
	return h.Local.Control(ctx, name, data)
}

func (t *table) peer(name string) *peer {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.worker(name).peer
}

func (h *Hub) changeMember(change string, args MemberArgs) (any, error) {
	switch change {
	case toolgw.ControlInvite:
		code, err := h.roster.Invite(args.Name, cmp.Or(args.Role, roster.Worker), cmp.Or(args.Address, dialAddress(h.Settings.Get().Hub)))
		if err == nil && code.Role == roster.Worker {
			h.table.peer(code.Name).forget()
		}
		return Invitation{code.String()}, err
	case toolgw.ControlDrain:
		return struct{}{}, h.roster.Drain(args.Name, !args.Undo)
	}
	wasWorker := h.roster.All()[args.Name].Role == roster.Worker
	links, err := h.roster.Revoke(args.Name)
	for _, link := range links {
		h.disconnect(link)
	}
	if h.cancelAll("_INBOX_" + args.Name + "."); wasWorker {
		h.table.peer(args.Name).forget()
	}
	return struct{}{}, err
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

// status lists the hub first, then the workers.
func (h *Hub) status(ctx context.Context, tenant string) toolgw.Status {
	self := h.Local.Status(ctx)
	self.Role, self.Health, self.Lanes = roster.Hub, Up, self.Lanes[:0]
	status := toolgw.Status{Nodes: []toolgw.NodeStatus{self}}
	for _, node := range h.statusFor(tenant) {
		if node.Name == h.Name {
			status.Nodes[0] = node
			status.Nodes[0].Role = roster.Hub
		} else {
			status.Nodes = append(status.Nodes, node)
		}
	}
	members := h.roster.All()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if tenant == "" && members[name].Role != roster.Worker {
			status.Guests = append(status.Guests, toolgw.Guest{Name: name, Role: members[name].Role})
		}
	}
	return status
}

// resumeLimit is how long JetStream may take to resume a mirror, after either end has restarted.
const resumeLimit = 40 * time.Second

// sync waits for the mirror of each worker that is up to have all that this has stored. See toolgw.SyncArgs.
func (h *Hub) sync(ctx context.Context, whole bool) error {
	ctx, cancel := context.WithTimeout(ctx, map[bool]time.Duration{false: lostAfter / 2, true: resumeLimit}[whole])
	defer cancel()
	nodes := h.table.statuses()
	behind := make([]error, len(nodes))
	h.eachWorker(func(i int, p *peer) {
		var status toolgw.Status
		if p.control(ctx, toolgw.ControlSync, nil); p.control(ctx, toolgw.ControlStatus, nil).Decode(&status) != nil || len(status.Nodes) == 0 {
			return
		}
		if !h.Local.Log.AwaitMirror(ctx, p.name, status.Nodes[0].Store.LastSeq) && whole {
			behind[i] = fault.New(fault.Timeout, "the hub does not have the newest events of %s yet", p.name).Next("try again in a minute, or read them on that node")
		}
	}, nodes)
	return cmp.Or(behind...)
}
