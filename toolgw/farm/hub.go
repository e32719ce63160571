package farm

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/roster"
	"github.com/cdp-node/cdp-node/toolgw"
)

// Hub places lanes on workers, and routes their calls. It is its node's toolgw.Backend.
type Hub struct {
	*server
	roster     *roster.Roster
	disconnect func(connection uint64)
	table      *table
	order      order
	mirrors    *mirrors
}

// StartHub takes the hub's part. disconnect drops a revoked member's link.
func StartHub(ctx context.Context, config Config, members *roster.Roster, disconnect func(connection uint64)) (*Hub, error) {
	in, err := openInbox(config.Conn, roster.Hub)
	if err != nil {
		return nil, err
	}
	h := &Hub{server: newServer(config), roster: members, disconnect: disconnect}
	h.mirrors = &mirrors{server: h.server, origins: map[string]buffers.Origin{}}
	if h.table, err = openTable(ctx, config.Local.State, members, in); err != nil {
		return nil, err
	}
	_, helloErr := config.Conn.Subscribe(helloPrefix+"*", h.takeHello)
	_, clientErr := config.Conn.Subscribe("cdp.client.*.>", h.takeClientMessage)
	if err := cmp.Or(helloErr, clientErr); err != nil {
		return nil, err
	}
	countSelf := func() {
		if !h.Settings.Get().NoBrowser {
			h.table.heard(h.Name, h.hello(), true)
		}
	}
	countSelf()
	h.every(countSelf)
	h.every(func() {
		said, _ := jsonx.Marshal(hello{Lease: h.lease(), Version: h.Version})
		_ = h.Conn.Publish(hubSubject, said)
	})
	return h, nil
}

func (h *Hub) takeHello(message *nats.Msg) {
	var said hello
	name := strings.TrimPrefix(message.Subject, helloPrefix)
	if h.roster.All()[name].Role != roster.Worker || jsonx.Unmarshal(message.Data, &said) != nil || said.Version != h.Version {
		return
	}
	h.mirrors.ensure(name, said.Origin)
	if w, orphans := h.table.heard(name, said, false); len(orphans) > 0 {
		h.spawn(func() {
			h.table.fenced(w, slices.DeleteFunc(orphans, func(lane string) bool {
				name, _ := jsonx.Marshal(lane)
				code := w.peer.control(h.ctx, toolgw.ControlRelease, name).Code
				return code != "" && code != fault.NotFound
			}))
		})
	}
}

var errObserver = fault.New(fault.Blocked, "an observer may only read events and the status").Next("ask for a code with --role client")

func (h *Hub) takeClientMessage(message *nats.Msg) {
	name, verb, _ := strings.Cut(strings.TrimPrefix(message.Subject, "cdp.client."), ".")
	role := h.roster.All()[name].Role
	if role != roster.Client && (role != roster.Observer || verb == verbPut || verb == verbGet) {
		return
	}
	h.handle(service{
		inbox: "_INBOX_" + name + ".",
		begin: func(ctx context.Context, _ call, request toolgw.Request) func() toolgw.Result {
			if request.Caller = name + ":" + request.Caller; role != roster.Client {
				return refuse(errObserver)
			}
			return h.beginFor(ctx, name, request)
		},
		control: func(ctx context.Context, control string, data []byte) toolgw.Result {
			if role != roster.Client && control != toolgw.ControlStatus && control != toolgw.ControlSync {
				return toolgw.Failure(errObserver)
			}
			return h.controlFor(ctx, name, control, data)
		},
	}, verb, message)
}

// Begin implements toolgw.Backend.
func (h *Hub) Begin(ctx context.Context, request toolgw.Request) func() toolgw.Result {
	return h.beginFor(ctx, "", request)
}

// qualify gives a client's lane a name that no other client's has.
func qualify(tenant, lane string) string { return strings.TrimPrefix(tenant+"/", "/") + lane }

// beginFor admits a call of one client, or of the hub's own callers if tenant is empty.
func (h *Hub) beginFor(ctx context.Context, tenant string, request toolgw.Request) func() toolgw.Result {
	route, err := toolgw.RouteOf(h.Settings.Get(), request)
	if err != nil {
		return refuse(err)
	}
	if route.Lists {
		return func() toolgw.Result { return h.listLanes(tenant) }
	}
	route.Lane = qualify(tenant, route.Lane)
	wait, sent := h.order.take(route.Lane)
	return func() toolgw.Result {
		defer sent()
		wait(ctx)
		result := h.route(ctx, tenant, route, request, sent)
		if tenant != "" {
			result.JSON = bytes.ReplaceAll(result.JSON, []byte(`"lane":"`+tenant+`/`), []byte(`"lane":"`))
		}
		return result
	}
}

func (h *Hub) route(ctx context.Context, tenant string, route toolgw.Route, request toolgw.Request, sent func()) toolgw.Result {
	want := placement{Lane: route.Lane, Tenant: tenant, Isolated: route.Isolated, Labels: route.Labels}
	ofTab, ofLane := h.table.nodeOf(route.TargetID, route.Lane)
	if route.TargetID != "" && ofTab == "" {
		ofTab = h.mirrors.nodeOf(ctx, route.TargetID)
	}
	switch {
	case route.Closes && ofLane == "":
		return toolgw.Failure(fault.New(fault.NotFound, "there is no lane %q", route.Lane).Next("browser_lane list names them"))
	case route.ReadsLane && ofLane == "": // Asking after a closed lane must not open it again, perhaps elsewhere.
		if err := h.sync(ctx, true); err != nil {
			return toolgw.Failure(err)
		}
		request.Lane, request.Args = route.Lane, toolgw.WithoutLane(request.Args)
		return h.mirrors.readLane(ctx, request)
	case ofTab != "" && ofLane != "" && ofTab != ofLane && route.Selects:
		return toolgw.Failure(fault.New(fault.Conflict, "that tab is on node %s, and the lane on %s", ofTab, ofLane).Next("give its targetId with each call, or select it in a new lane"))
	case ofTab != "" && ofLane != "" && ofTab != ofLane:
		want.Lane = qualify(tenant, "guest@"+ofTab) // A lane never has two nodes.
	}
	want.Node = ofTab
	s, err := h.table.take(ctx, want, route.Opens && ofTab == "")
	if err != nil {
		return toolgw.Failure(err)
	}
	request.Lane, request.Args = s.Lane, toolgw.WithoutLane(request.Args)
	result := h.callSeated(ctx, s, route, request, sent)
	h.table.leave(s, gjson.GetBytes(result.JSON, "targetId").Str, route.TargetID == "" || route.Selects, route.Closes && result.Code == "")

	addition := struct {
		Node string     `json:"node"`
		Lost *placement `json:"lost,omitempty"`
	}{Node: s.Node}
	if s.lost != nil {
		addition.Lost = &placement{Lane: s.lost.Lane, Node: s.lost.Node, TargetID: s.lost.TargetID, URL: s.lost.URL}
	}
	added, _ := jsonx.Marshal(addition)
	result.JSON = jsonx.Merge(result.JSON, added)
	return result
}

func (h *Hub) callSeated(ctx context.Context, s *seat, route toolgw.Route, request toolgw.Request, sent func()) toolgw.Result {
	c := call{Lane: s.Lane, Tenant: s.Tenant, Isolated: s.Isolated}
	if s.worker.peer == nil {
		run := h.beginHere(ctx, c, request)
		sent()
		return run()
	}
	result := toolgw.Failure(s.worker.peer.errUnreachable())
	if h.roster.All()[s.Node].Role == roster.Worker {
		result = s.worker.peer.forward(ctx, h.Settings.Get(), c, request, sent)
	} else {
		s.worker.peer.forget()
	}
	switch {
	case result.Code != fault.NodeLost:
		return result
	case route.Closes && s.worker.lost():
		return answer(map[string]any{"lane": s.Lane, "closed": true, "hint": "its node is lost, and closes its tabs when it returns"}, nil)
	case route.ReadsLane:
		return h.Local.ReadMirror(ctx, s.Node, "", request)
	case route.ReadsLog && events.IsToken(cmp.Or(route.TargetID, s.TargetID)):
		return h.Local.ReadMirror(ctx, s.Node, cmp.Or(route.TargetID, s.TargetID), request)
	}
	next := "Wait for the node, or reopen"
	if _, member := h.roster.All()[s.Node]; !member && s.Node != h.Name {
		next = "The node was revoked; reopen"
	}
	return toolgw.Failure(fault.From(result.Decode(nil)).Next(
		"check what it did; its tab was at %s. %s the lane elsewhere, without its tabs and cookies, with chrome_navigate", cmp.Or(s.URL, "about:blank"), next))
}

func (h *Hub) listLanes(tenant string) toolgw.Result {
	type listed struct {
		lane.Status
		Node   string `json:"node"`
		Health string `json:"health"`
	}
	lanes := []listed{}
	for _, node := range h.statusFor(tenant) {
		for _, status := range node.Lanes {
			lanes = append(lanes, listed{status, node.Name, node.Health})
		}
	}
	return answer(map[string]any{"lanes": lanes}, nil)
}

// statusFor describes the workers as a client may see them: with its own lanes, under its names for them.
func (h *Hub) statusFor(tenant string) []toolgw.NodeStatus {
	nodes := h.table.statuses()
	for i := range nodes {
		nodes[i].Load = len(nodes[i].Lanes)
		if h.roster.All()[tenant].Role == roster.Client {
			own := []lane.Status{}
			for _, status := range nodes[i].Lanes {
				if name, isOwn := strings.CutPrefix(status.Name, tenant+"/"); isOwn {
					status.Name = name
					own = append(own, status)
				}
			}
			nodes[i].Lanes = own
		}
	}
	return nodes
}
