package farm

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/roster"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

const (
	hubSubject  = "cdp.hub"     // The hub's hello.
	helloPrefix = "cdp.hello."  // A worker's. It gets no reply.
	guestPrefix = "cdp.client." // With a guest's name, it starts the subjects on which that calls the hub.
	// probeEvery is how often a member that hears no hub finds out why.
	probeEvery = 5 * time.Second
)

// workerPrefix starts the subjects on which the hub calls a worker.
func workerPrefix(name string) string { return "cdp.node." + name + "." }

// hello is what a node says at each beat. The hub's has only the lease and the version.
type hello struct {
	Lease     lease             `json:"lease"`
	Status    toolgw.NodeStatus `json:"status,omitzero"`
	Version   string            `json:"version"`
	Origin    buffers.Origin    `json:"origin,omitzero"`
	MaxLanes  int               `json:"maxLanes,omitempty"`
	Occupancy toolgw.Occupancy  `json:"occupancy,omitzero"`
}

func (s *server) hello() hello {
	current := s.Settings.Get()
	status := s.Local.Status(s.ctx)
	status.Labels = current.Label
	return hello{
		Lease:     s.lease(),
		Version:   s.Version,
		Status:    status,
		Origin:    s.Local.Log.Origin(),
		MaxLanes:  current.MaxLanes,
		Occupancy: s.Local.Lanes.Occupancy(),
	}
}

// Member is a node's part in a farm that it has joined. As a Backend it is a
// worker's own gateway, or passes a client's calls to the hub.
type Member struct {
	*server
	role   string
	hub    *peer
	order  order
	status *toolgw.Tool // Answers for this node alone.
	linked atomic.Bool
}

// Join takes part in the farm. probe says why the hub does not answer; if that
// is for good, as after a revocation, expel is called with the reason.
func Join(config Config, role string, probe func(context.Context) error, expel func(error)) (*Member, error) {
	in, err := openInbox(config.Conn, config.Name)
	if err != nil {
		return nil, err
	}
	m := &Member{server: newServer(config), role: role, hub: newPeer(roster.Hub, guestPrefix+config.Name+".", in)}
	m.status = toolgw.Define(toolgw.Tool{Name: wire.ControlStatus, Traits: toolgw.Traits{Internal: true}}, m.ownStatus)
	if _, err := config.Conn.Subscribe(hubSubject, func(message *nats.Msg) { m.hearHub(message, expel) }); err != nil {
		return nil, err
	}
	switch role {
	case roster.Worker:
		err = m.serveHub()
	case roster.Client:
		err = m.receiveEvents()
	}
	if err != nil {
		return nil, err
	}
	var probed time.Time
	m.every(func() {
		if !m.hub.lost() || time.Since(probed) < probeEvery {
			return
		}
		if err := probe(m.ctx); err != nil && !fault.Is(err, fault.NotConnected) {
			expel(err)
		}
		probed = time.Now()
	})
	return m, nil
}

func (m *Member) hearHub(message *nats.Msg, expel func(error)) {
	var said hello
	if jsonx.Unmarshal(message.Data, &said) != nil {
		return
	}
	if said.Version != m.Version {
		expel(fault.New(fault.Conflict, "the hub runs version %s, and this node %s", said.Version, m.Version).
			Next("install the same version on both"))
		return
	}
	m.hub.heard(said.Lease)
	m.linked.Store(true)
}

// serveHub takes the hub's calls, and says hello to it at each beat.
func (m *Member) serveHub() error {
	prefix := workerPrefix(m.Name)
	offered := service{inbox: "_INBOX_hub." + m.Name + ".", begin: m.beginHere}
	_, err := m.Conn.Subscribe(prefix+">", func(message *nats.Msg) {
		m.handle(offered, strings.TrimPrefix(message.Subject, prefix), message)
	})
	if err != nil {
		return err
	}
	m.every(func() {
		said, _ := jsonx.Marshal(m.hello())
		_ = m.Conn.Publish(helloPrefix+m.Name, said)
	})
	return nil
}

// Begin implements toolgw.Backend. A call made on a worker stays there.
func (m *Member) Begin(ctx context.Context, request wire.Request) func() wire.Result {
	asksStatus := request.Internal && request.Tool == m.status.Name
	if asksStatus && (m.role == roster.Worker || m.hub.lost()) {
		return m.Local.BeginTool(ctx, m.status, request)
	}
	if m.role == roster.Worker {
		return m.Local.Begin(ctx, request)
	}
	current := m.Settings.Get()
	parsed, err := m.Local.Catalog.Parse(current, request)
	switch {
	case err != nil:
		return toolgw.Refuse(err)
	case parsed.Scope == toolgw.OnCaller:
		return m.Local.Begin(ctx, request)
	case parsed.Scope != toolgw.OnLane:
		return func() wire.Result { return m.hub.call(ctx, request, func() {}) }
	}
	wait, sent := m.order.take(parsed.Place.Lane)
	return func() wire.Result {
		wait(ctx)
		return m.hub.forward(ctx, current, parsed, request, sent)
	}
}

func (m *Member) ownStatus(ctx context.Context, c *toolgw.Call, _ *struct{}) (*toolgw.Status, error) {
	status := m.Local.Status(ctx)
	status.Role = m.role
	status.Labels = c.Settings.Label
	status.Health = Up
	if !m.linked.Load() || m.hub.lost() {
		status.Health = "cut off from the hub"
	}
	return &toolgw.Status{Nodes: []toolgw.NodeStatus{status}}, nil
}
