// Package node wires a node together, and finds or starts the one in a home.
package node

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/bus"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/panel"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/harness"
	"github.com/cdp-node/cdp-node/toolgw/httpapi"
	"github.com/cdp-node/cdp-node/toolgw/mcp"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// Version is the version of this build, in semantic form. A release sets it when linking.
var Version = "0.1.0"

// stepLimit bounds each of starting and stopping.
const stepLimit = time.Minute

// Options describe a node.
type Options struct {
	Given settings.Given
	// IdleExit, if set, stops the node once nobody has needed it for this long.
	IdleExit time.Duration
	// Heartbeat is passed on to the browser actor.
	Heartbeat time.Duration
	// EvictAfter is passed on to the lanes.
	EvictAfter time.Duration
}

// Node is a running node.
type Node struct {
	Address Address
	// Client calls the node from within its process.
	Client  *wire.Client
	Lanes   *lane.Registry
	Gateway *toolgw.Gateway

	settings *settings.Store
	lock     *flock.Flock
	bus      *bus.Bus
	log      *buffers.Log
	requests activity

	membership membership
	failure    atomic.Pointer[fault.Error] // Why it stopped unasked.

	stopping chan struct{}
	stop     func()
	closers  []func() // In the order of starting.
}

// Start returns once the node takes calls. The caller must Close it.
func Start(ctx context.Context, options Options) (_ *Node, err error) {
	n := &Node{stopping: make(chan struct{})}
	n.stop = sync.OnceFunc(func() { close(n.stopping) })
	defer func() {
		if err != nil {
			n.Close()
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, stepLimit)
	defer cancel()
	if n.settings, err = settings.Open(options.Given); err != nil {
		return nil, err
	}
	s := n.settings.Get()
	if n.lock, err = lockHome(ctx, string(s.Home)); err != nil {
		return nil, err
	}
	n.onClose(func() { _ = n.lock.Unlock() })
	if n.membership.code, err = joinCode(s); err != nil {
		return nil, err
	}
	self, err := loadIdentity(s, cmp.Or(n.membership.code.Name, s.Name))
	if err != nil {
		return nil, err
	}
	n.Address = Address{Pid: os.Getpid(), Version: Version, Name: self.Name, Token: self.Token}
	if err := n.startActors(ctx, s, options); err != nil {
		return nil, err
	}
	if err := n.listen(s); err != nil {
		return nil, err
	}
	if err := writeJSON(s.InHome(addressFile), n.Address); err != nil {
		return nil, err
	}
	n.onClose(func() { _ = os.Remove(s.InHome(addressFile)) })
	var chores sync.WaitGroup
	chores.Go(func() { n.doChores(options.IdleExit) })
	n.onClose(chores.Wait)
	return n, nil
}

func (n *Node) onClose(closer func()) { n.closers = append(n.closers, closer) }

// connect opens a connection for one part, so that a flood of events never queues ahead of a call.
func (n *Node) connect(name string) (*nats.Conn, error) {
	conn, err := n.bus.Connect(name)
	if err == nil {
		n.onClose(conn.Close)
	}
	return conn, err
}

func (n *Node) startActors(ctx context.Context, s *settings.Settings, options Options) (err error) {
	config := bus.Config{Name: n.Address.Name, Listen: s.NATS, Token: n.Address.Token, StoreDir: s.InHome("store")}
	if err := n.link(ctx, s, &config); err != nil {
		return err
	}
	if n.bus, err = bus.Start(config); err != nil {
		return fault.New(fault.Conflict, "cannot start NATS: %v", err).Next("choose another nats or hub address")
	}
	n.onClose(n.bus.Close)
	n.Address.NATS = n.bus.URL()
	callsConn, err := n.connect("gateway")
	if err != nil {
		return err
	}
	n.Client = &wire.Client{Conn: callsConn}

	state, err := n.openStore(ctx, s, callsConn)
	if err != nil {
		return err
	}
	n.bus.WatchStore(func(failure error) {
		n.log.SetOutage(failure)
		state.SetOutage(failure)
	})
	n.log.Secrets.Keep(s.SecretValues()...)
	n.log.Append(events.Event{Kind: events.KindNode, Type: events.TypeStarted, Data: &events.Node{Version: Version}})
	n.onClose(func() {
		n.log.Append(events.Event{Kind: events.KindNode, Type: events.TypeStopped, Data: &events.Node{}})
	})

	n.Lanes, err = lane.Start(ctx, lane.Config{
		Log:        n.log,
		State:      state,
		Settings:   n.settings,
		Heartbeat:  options.Heartbeat,
		EvictAfter: options.EvictAfter,
	})
	if err != nil {
		return err
	}
	n.onClose(func() {
		ctx, cancel := context.WithTimeout(context.Background(), stepLimit)
		defer cancel()
		n.Lanes.Stop(ctx)
	})
	tools := harness.New()
	n.onClose(tools.Close)
	n.Gateway, err = toolgw.Serve(toolgw.Config{
		Conn:     callsConn,
		Version:  Version,
		Catalog:  tools.Catalog,
		Settings: n.settings,
		Log:      n.log,
		State:    state,
		Lanes:    n.Lanes,
		Stop:     n.stop,
		JoinFarm: func(local *toolgw.Gateway) (toolgw.Backend, error) { return n.joinFarm(ctx, local) },
	})
	if err == nil {
		n.onClose(n.Gateway.Close)
	}
	return err
}

// openStore opens the log and the state.
func (n *Node) openStore(ctx context.Context, s *settings.Settings, callsConn *nats.Conn) (*buffers.State, error) {
	name := n.Address.Name
	storeConn, err := n.connect("store")
	if err != nil {
		return nil, err
	}
	// Each stream waits for the disk as it is created, so they are opened together.
	var state *buffers.State
	var stateErr error
	var opening sync.WaitGroup
	opening.Go(func() { state, stateErr = buffers.OpenState(ctx, callsConn, name) })
	retention := buffers.Retention{Bytes: int64(s.RetainBytes), Age: time.Duration(s.RetainAge), PerSubject: s.RetainPerSubject}
	n.log, err = buffers.OpenLog(ctx, storeConn, buffers.Config{Node: name, Dir: s.InHome("store"), Retention: retention})
	opening.Wait()
	if err != nil {
		return nil, err
	}
	n.onClose(n.log.Close)
	return state, stateErr
}

func (n *Node) listen(s *settings.Settings) error {
	feedsConn, err := n.connect("feeds")
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", s.HTTP) //nolint:noctx // Binding a loopback address does not wait.
	if err != nil {
		return fault.New(fault.Conflict, "cannot listen for HTTP: %v", err).Next("choose another http address, or leave it unset")
	}
	n.Address.HTTP = "http://" + listener.Addr().String()
	api := httpapi.New(n.Client, n.Address.Token)
	api.ServeEvents(feedsConn, Version)
	panel.Serve(api, n.Client, feedsConn)
	own := func() (*wire.Client, error) { return n.Client, nil }
	tools := mcp.New(mcp.Config{
		Version:      Version,
		Instructions: harness.Prompt(s),
		Marks:        s.InHome(MCPMarks),
		Running:      own,
		Client:       func(context.Context) (*wire.Client, error) { return own() },
	})
	api.Private.Handle("/mcp", tools.Handler(time.Duration(s.LaneIdle)))

	server := &http.Server{Handler: n.requests.count(api), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute}
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("HTTP stopped", "error", err)
			n.stop()
		}
	})
	n.onClose(func() {
		n.Gateway.Close() // First, so that the calls under way get their answers.
		tools.Close()
		ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
		serving.Wait()
	})
	return nil
}

// Stopping is closed when the node has been asked to stop, or has gone idle.
func (n *Node) Stopping() <-chan struct{} { return n.stopping }

// fail stops the node for a reason of its own.
func (n *Node) fail(reason error) {
	n.failure.CompareAndSwap(nil, fault.From(reason))
	n.stop()
}

// Err says why the node is stopping unasked: a farm has put it out, or it has lost its home.
func (n *Node) Err() error {
	if reason := n.failure.Load(); reason != nil {
		return reason
	}
	return nil
}

// Close stops the node, and returns when all that it started has ended.
func (n *Node) Close() {
	n.stop()
	for _, closer := range slices.Backward(n.closers) {
		closer()
	}
	n.closers = nil
}
