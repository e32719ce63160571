package toolgw

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go/micro"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/settings"
)

// What Client.Control can ask of a node. None waits behind a lane.
const (
	ControlCatalog    = "catalog"    // CatalogArgs gives a Catalog.
	ControlStatus     = "status"     // Gives a Status. It needs no browser.
	ControlSettings   = "settings"   // Applies a client's settings.Given, or refuses them by name.
	ControlConnect    = "connect"    // Lifts a disconnect, connects, and gives a Status.
	ControlDisconnect = "disconnect" // Gives a Status. Tools answer not_connected until a connect.
	ControlRelease    = "release"    // Closes the lane of a caller that is leaving, given its name.
	ControlSync       = "sync"       // Answers once all that has been recorded is in the stream. It takes SyncArgs.
	ControlHealth     = "health"     // Gives a Health, as browser_status does, even with that tool switched off.
	ControlStop       = "stop"
)

// CatalogArgs asks for the catalog.
type CatalogArgs struct {
	// All adds the tools that can be called but are not shown to models.
	All bool `json:"all,omitempty"`
}

// SyncArgs asks for a sync.
type SyncArgs struct {
	// Whole makes a hub wait for a mirror that is behind its worker, or else fail. Otherwise it waits only a moment.
	Whole bool `json:"whole,omitempty"`
}

// Status describes the nodes that a gateway serves.
type Status struct {
	Nodes  []NodeStatus `json:"nodes"`
	Guests []Guest      `json:"guests,omitempty"`
}

// Guest is a client or an observer of a farm.
type Guest struct {
	Name string `json:"name"`
	Role string `json:"role"`
}

// NodeStatus describes one node.
type NodeStatus struct {
	Name      string         `json:"name"`
	Version   string         `json:"version"`
	Pid       int            `json:"pid"`
	Home      string         `json:"home"`
	StartedAt time.Time      `json:"startedAt"`
	Mode      string         `json:"mode"` // dedicated, system, or attached for a cdp-url.
	Browser   browser.Status `json:"browser"`
	Targets   int            `json:"targets"`
	Lanes     []lane.Status  `json:"lanes"`
	Store     buffers.Health `json:"store"`

	// In a farm:
	Role     string   `json:"role,omitempty"`
	Health   string   `json:"health,omitempty"` // up, draining, lost or invited.
	Load     int      `json:"load,omitempty"`   // The lanes of all clients.
	MaxLanes int      `json:"maxLanes,omitempty"`
	Labels   []string `json:"labels,omitempty"`
}

func (g *Gateway) control(request micro.Request) {
	if !g.forged(request) {
		g.handOff(request, func() Result {
			return cmp.Or(g.farm, Backend(g)).Control(g.ctx, strings.TrimPrefix(request.Subject(), controlPrefix), request.Data())
		})
	}
}

// Control answers a control request on this node.
func (g *Gateway) Control(ctx context.Context, name string, args []byte) Result {
	ctx, cancel := context.WithTimeout(ctx, controlLimit)
	defer cancel()
	g.Settings.Refresh()
	out, err := g.controlled(ctx, name, args)
	if err != nil {
		return Failure(err)
	}
	data, _ := jsonx.Marshal(out)
	return Result{JSON: data}
}

// ErrNoControl refuses a control request that this node does not have.
func ErrNoControl(name string) error {
	if name == ControlInvite || name == ControlRevoke || name == ControlDrain {
		return fault.New(fault.NotFound, "this node is not the hub of a farm").Next("start the hub with cdp-node serve --hub ADDRESS")
	}
	return fault.New(fault.NotFound, "there is no control request %.100q", name).Next("see docs/calling.md")
}

func (g *Gateway) controlled(ctx context.Context, name string, data []byte) (any, error) {
	if run := panelControls[name]; run != nil {
		return run(g, ctx, data)
	}
	var err error
	switch chrome := g.Lanes.Browser; name {
	case ControlCatalog:
		var args CatalogArgs
		_ = jsonx.Unmarshal(data, &args)
		return CatalogFor(g.Settings.Get(), args.All), nil
	case ControlSettings:
		var given settings.Given
		if jsonx.Unmarshal(data, &given) != nil {
			return nil, invalid("the settings are not a JSON object", `send them like {"max-lanes": 8}`)
		}
		phase := chrome.Status().Phase
		return struct{}{}, g.Settings.Apply(given, phase == browser.Connected || phase == browser.Connecting)
	case ControlRelease:
		var name string
		_ = jsonx.Unmarshal(data, &name)
		_, err = g.Lanes.Close(ctx, name)
		return struct{}{}, err
	case ControlSync:
		return struct{}{}, g.Log.Sync(ctx)
	case ControlHealth:
		return checkHealth(ctx, &Call{gateway: g, settings: g.Settings.Get(), place: place{Lane: lane.Default}}, nil)
	case ControlMetrics:
		return g.metricsText(ctx), nil
	case ControlStop:
		g.Stop()
		return struct{}{}, nil
	case ControlConnect:
		err = chrome.Connect(ctx)
	case ControlDisconnect:
		chrome.Disconnect()
	case ControlStatus:
	default:
		return nil, ErrNoControl(name)
	}
	return &Status{Nodes: []NodeStatus{g.Status(ctx)}}, err
}

// Status describes this node.
func (g *Gateway) Status(ctx context.Context) NodeStatus {
	s := g.Settings.Get()
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	status := NodeStatus{
		Name: g.Log.Node(), Version: g.Version, Pid: os.Getpid(), Home: string(s.Home), StartedAt: g.started.UTC(), Mode: s.Mode,
		Browser: g.Lanes.Browser.Status(), Targets: len(g.Lanes.Browser.Known()), Lanes: g.laneStatuses(), Store: g.Log.Health(ctx),
	}
	if s.Endpoint() != "" {
		status.Mode = "attached"
	}
	return status
}

func (g *Gateway) laneStatuses() []lane.Status {
	statuses := []lane.Status{}
	for _, l := range g.Lanes.All() {
		statuses = append(statuses, l.Status())
	}
	return statuses
}
