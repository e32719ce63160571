package toolgw

import (
	"context"
	"os"
	"time"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// statusLimit bounds the gathering of a node's status.
const statusLimit = 2 * time.Second

// Status describes the nodes that a gateway serves.
type Status struct {
	Nodes  []NodeStatus `json:"nodes"`
	Guests []Guest      `json:"guests,omitempty"`
}

// Guest is a client or an observer of a farm.
type Guest struct {
	Name string `json:"name" mask:"-"`
	Role string `json:"role" mask:"-"`
}

// NodeStatus describes one node.
type NodeStatus struct {
	Name      string         `json:"name" mask:"-"`
	Version   string         `json:"version" mask:"-"`
	Pid       int            `json:"pid"`
	Home      string         `json:"home" mask:"-"`
	StartedAt time.Time      `json:"startedAt"`
	Mode      string         `json:"mode" mask:"-"` // dedicated, system, or attached for a cdp-url.
	Browser   browser.Status `json:"browser"`
	Targets   int            `json:"targets"`
	Lanes     []LaneStatus   `json:"lanes"`
	Store     buffers.Health `json:"store"`

	// In a farm:
	Role     string   `json:"role,omitempty" mask:"-"`
	Health   string   `json:"health,omitempty" mask:"-"` // up, draining, lost or invited.
	Load     int      `json:"load,omitempty"`            // The lanes of all clients.
	MaxLanes int      `json:"maxLanes,omitempty"`
	Labels   []string `json:"labels,omitempty" mask:"-"`
}

// LaneStatus describes a lane.
type LaneStatus = lane.Status

// Occupancy names the lanes that count against max-lanes.
type Occupancy = lane.Occupancy

// Status describes this node, with all of its lanes.
func (g *Gateway) Status(ctx context.Context) NodeStatus {
	s := g.Settings.Get()
	ctx, cancel := context.WithTimeout(ctx, statusLimit)
	defer cancel()
	status := NodeStatus{
		Name:      g.Log.Node(),
		Version:   g.Version,
		Pid:       os.Getpid(),
		Home:      string(s.Home),
		StartedAt: g.started.UTC(),
		Mode:      s.Mode,
		Browser:   g.Lanes.Browser.Status(),
		Targets:   len(g.Lanes.Browser.Known()),
		Lanes:     g.Lanes.Statuses(ctx),
		Store:     g.Log.Health(ctx),
	}
	if s.Endpoint() != "" {
		status.Mode = "attached"
	}
	return status
}

// LanesOf keeps the lanes of a farm's client, under its names for them. With no tenant, it keeps all.
func LanesOf(tenant string, lanes []LaneStatus) []LaneStatus {
	own := []LaneStatus{}
	for _, status := range lanes {
		if name, isOwn := wire.ShownLane(tenant, status.Name); isOwn {
			status.Name = name
			own = append(own, status)
		}
	}
	return own
}

// LaneClosed is the result of closing a lane.
type LaneClosed struct {
	Lane       string `json:"lane" mask:"-"`
	Closed     bool   `json:"closed"`
	ClosedTabs int    `json:"closedTabs"`
	Hint       string `json:"hint,omitempty"`
}
