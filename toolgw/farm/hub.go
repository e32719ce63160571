package farm

import (
	"context"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/roster"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// Hub places lanes on workers, and routes their calls. It is its node's toolgw.Backend.
type Hub struct {
	*server
	roster     *roster.Roster
	disconnect func(connection uint64)
	placements *placements
	controls   map[string]*toolgw.Tool // They answer for the whole farm, in place of the node's own.
	order      order
	mirrors    *buffers.Mirrors
}

// StartHub takes the hub's part. disconnect drops a revoked member's link.
func StartHub(ctx context.Context, config Config, members *roster.Roster, disconnect func(connection uint64)) (*Hub, error) {
	in, err := openInbox(config.Conn, roster.Hub)
	if err != nil {
		return nil, err
	}
	h := &Hub{server: newServer(config), roster: members, disconnect: disconnect}
	h.controls = h.defineControls()
	h.placements, err = openPlacements(ctx, config.Local.State, members, in)
	if err != nil {
		return nil, err
	}
	if err := h.openMirrors(ctx); err != nil {
		return nil, err
	}
	if _, err := config.Conn.Subscribe(helloPrefix+"*", h.takeHello); err != nil {
		return nil, err
	}
	if _, err := config.Conn.Subscribe(guestPrefix+"*.>", h.takeGuestMessage); err != nil {
		return nil, err
	}
	h.countSelf()
	h.every(h.countSelf)
	h.every(func() {
		said, _ := jsonx.Marshal(hello{Lease: h.lease(), Version: h.Version})
		_ = h.Conn.Publish(hubSubject, said)
	})
	return h, nil
}

// countSelf makes a hub that has a browser one of its own workers.
func (h *Hub) countSelf() {
	if !h.Settings.Get().NoBrowser {
		h.placements.heardSelf(h.Name, h.hello())
	}
}

func (h *Hub) roleOf(name string) string { return h.roster.All()[name].Role }

func (h *Hub) takeHello(message *nats.Msg) {
	var said hello
	name := strings.TrimPrefix(message.Subject, helloPrefix)
	if h.roleOf(name) != roster.Worker || jsonx.Unmarshal(message.Data, &said) != nil || said.Version != h.Version {
		return
	}
	h.mirrors.Heard(name, said.Origin)
	w, orphans := h.placements.heard(name, said)
	if len(orphans) > 0 {
		h.spawn(func() { h.closeOrphans(w, orphans) })
	}
}

// closeOrphans closes, on a worker that is back, the lanes that were opened elsewhere while it was lost.
func (h *Hub) closeOrphans(w *worker, orphans []string) {
	var closed []string
	for _, lane := range orphans {
		code := w.peer.control(h.ctx, wire.Request{Tool: wire.ControlRelease, Lane: lane}).Code()
		if code == "" || code == fault.NotFound {
			closed = append(closed, lane)
		}
	}
	h.placements.orphansClosed(w, closed)
}

func (h *Hub) takeGuestMessage(message *nats.Msg) {
	name, verb, _ := strings.Cut(strings.TrimPrefix(message.Subject, guestPrefix), ".")
	role := h.roleOf(name)
	movesFile := verb == verbPut || verb == verbGet
	if role != roster.Client && (role != roster.Observer || movesFile) {
		return
	}
	tenant := ""
	if role == roster.Client {
		tenant = name
	}
	if api, asksHistory := strings.CutPrefix(verb, verbHistory); asksHistory {
		if strings.HasPrefix(message.Reply, guestInbox(name)) {
			h.spawn(func() { h.relayHistory(tenant, api, message) })
		}
		return
	}
	begin := func(ctx context.Context, request wire.Request) func() wire.Result {
		request.Caller = name + ":" + request.Caller
		// Who a guest is, and which lane it gets, is for the hub to say.
		request.Relay = wire.Relay{Guest: true, Tenant: tenant, Delivery: request.Relay.Delivery}
		return h.Begin(ctx, request)
	}
	h.handle(service{inbox: guestInbox(name), begin: begin}, verb, message)
}

// guestInbox starts the reply subjects of a client or an observer.
func guestInbox(name string) string { return "_INBOX_" + name + "." }

// Begin implements toolgw.Backend. A call's traits say where it runs.
func (h *Hub) Begin(ctx context.Context, request wire.Request) func() wire.Result {
	tool, err := h.toolFor(request)
	if err != nil {
		return toolgw.Refuse(err)
	}
	if err := checkGuest(tool, request.Relay); err != nil {
		return toolgw.Refuse(err)
	}
	parsed, err := tool.Parse(h.Settings.Get(), request)
	switch {
	case err != nil:
		return toolgw.Refuse(err)
	case parsed.ListsLanes:
		return func() wire.Result { return h.listLanes(request.Relay.Tenant) }
	case parsed.Scope == toolgw.OnLane:
		return h.beginOnLane(ctx, parsed, request)
	case parsed.Scope == toolgw.OnTab:
		if node := h.placements.nodeOfTab(parsed.Place.TargetID); h.roleOf(node) == roster.Worker {
			return func() wire.Result { return h.placements.peer(node).call(ctx, request, func() {}) }
		}
	}
	return h.Local.BeginTool(ctx, tool, request)
}

func (h *Hub) toolFor(request wire.Request) (*toolgw.Tool, error) {
	if own := h.controls[request.Tool]; own != nil && request.Internal {
		return own, nil
	}
	return h.Local.Catalog.ToolFor(request)
}

// checkGuest refuses what the role of a client or an observer does not allow.
func checkGuest(tool *toolgw.Tool, relay wire.Relay) error {
	switch {
	case !relay.Guest:
		return nil
	case relay.Tenant == "" && !tool.ForObservers:
		return fault.New(fault.Blocked, "an observer may only read events and the status").Next("ask for a code with --role client")
	case tool.Scope == toolgw.OnHubForOperator || tool.Scope == toolgw.OnCaller:
		return fault.New(fault.Blocked, "%s is for the hub's own operator", tool.Name).Next("do it on the hub")
	}
	return nil
}
