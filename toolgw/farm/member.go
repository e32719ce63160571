package farm

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/roster"
	"github.com/cdp-node/cdp-node/toolgw"
)

const (
	hubSubject  = "cdp.hub"    // The hub's hello.
	helloPrefix = "cdp.hello." // A worker's. It gets no reply.
	// probeEvery is how often a member that hears no hub finds out why.
	probeEvery = 5 * time.Second
)

// hello is what a node says at each beat. The hub's has only the lease and the version.
type hello struct {
	Lease    lease             `json:"lease"`
	Status   toolgw.NodeStatus `json:"status,omitzero"`
	Version  string            `json:"version"`
	Origin   buffers.Origin    `json:"origin,omitzero"`
	MaxLanes int               `json:"maxLanes,omitempty"`
}

func (s *server) hello() hello {
	current := s.Settings.Get()
	status := s.Local.Status(s.ctx)
	status.Labels = current.Label
	return hello{Lease: s.lease(), Version: s.Version, Status: status, Origin: s.Local.Log.Origin(), MaxLanes: current.MaxLanes}
}

// beginHere runs a call of the farm's on this node.
func (s *server) beginHere(ctx context.Context, c call, request toolgw.Request) func() toolgw.Result {
	if c.Tenant != "" || c.Isolated {
		if _, err := s.Local.Lanes.OpenFor(c.Lane, c.Tenant, c.Isolated); err != nil {
			return refuse(err)
		}
	}
	return s.Local.Begin(ctx, request)
}

// Member is a node's part in a farm that it has joined. As a Backend it is a
// worker's own gateway, or passes a client's calls to the hub.
type Member struct {
	*server
	role   string
	hub    *peer
	order  order
	linked atomic.Bool
}

// Join takes part in the farm. probe says why the hub does not answer; if that
// is for good, as after a revocation, expel is called with the reason.
func Join(config Config, role string, probe func(context.Context) error, expel func(error)) (*Member, error) {
	in, err := openInbox(config.Conn, config.Name)
	if err != nil {
		return nil, err
	}
	m := &Member{server: newServer(config), role: role, hub: newPeer(roster.Hub, "cdp.client."+config.Name+".", in)}
	_, err = config.Conn.Subscribe(hubSubject, func(message *nats.Msg) {
		var said hello
		if jsonx.Unmarshal(message.Data, &said) != nil {
			return
		}
		if said.Version != m.Version {
			expel(fault.New(fault.Conflict, "the hub runs version %s, and this node %s", said.Version, m.Version).Next("install the same version on both"))
			return
		}
		m.hub.heard(said.Lease)
		m.linked.Store(true)
	})
	if err == nil && role == roster.Worker {
		err = m.work()
	}
	var probed time.Time
	m.every(func() {
		if m.hub.lost() && time.Since(probed) > probeEvery {
			if err := probe(m.ctx); err != nil && !fault.Is(err, fault.NotConnected) {
				expel(err)
			}
			probed = time.Now()
		}
	})
	return m, err
}

func (m *Member) work() error {
	prefix := "cdp.node." + m.Name + "."
	offered := service{inbox: "_INBOX_hub." + m.Name + ".", begin: m.beginHere, control: m.Local.Control}
	_, err := m.Conn.Subscribe(prefix+">", func(message *nats.Msg) { m.handle(offered, strings.TrimPrefix(message.Subject, prefix), message) })
	m.every(func() {
		said, _ := jsonx.Marshal(m.hello())
		_ = m.Conn.Publish(helloPrefix+m.Name, said)
	})
	return err
}

// Begin implements toolgw.Backend. A call made on a worker stays there.
func (m *Member) Begin(ctx context.Context, request toolgw.Request) func() toolgw.Result {
	if m.role == roster.Worker {
		return m.Local.Begin(ctx, request)
	}
	current := m.Settings.Get()
	route, err := toolgw.RouteOf(current, request)
	if err != nil {
		return refuse(err)
	}
	wait, sent := m.order.take(route.Lane)
	return func() toolgw.Result {
		wait(ctx)
		return m.hub.forward(ctx, current, call{Lane: route.Lane}, request, sent)
	}
}

// ownControls are about a client's own node, not the farm.
var ownControls = []string{toolgw.ControlCatalog, toolgw.ControlSettings, toolgw.ControlStop}

// Control implements toolgw.Backend.
func (m *Member) Control(ctx context.Context, name string, data []byte) toolgw.Result {
	if name == toolgw.ControlStatus && (m.role == roster.Worker || m.hub.lost()) {
		status := m.Local.Status(ctx)
		status.Role, status.Labels, status.Health = m.role, m.Settings.Get().Label, Up
		if !m.linked.Load() || m.hub.lost() {
			status.Health = "cut off from the hub"
		}
		return answer(toolgw.Status{Nodes: []toolgw.NodeStatus{status}}, nil)
	}
	if m.role == roster.Worker || slices.Contains(ownControls, name) {
		return m.Local.Control(ctx, name, data)
	}
	return m.hub.control(ctx, name, data)
}
