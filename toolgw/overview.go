package toolgw

import (
	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/events"
)

// Overview is all that the panel shows of a node, beside pictures and events.
type Overview struct {
	Name     string         `json:"name" mask:"-"`
	Version  string         `json:"version" mask:"-"`
	Browser  browser.Status `json:"browser"`
	Lanes    []LaneView     `json:"lanes"`
	Targets  []TargetView   `json:"targets"`
	Settings SettingsView   `json:"settings"`

	// In a farm, the lanes and targets are those of all its nodes.
	Nodes  []NodeView `json:"nodes,omitempty"`
	Routes bool       `json:"routes,omitempty"` // This node has no browser to control.
	Guest  bool       `json:"guest,omitempty"`  // It is a client's, which may change no settings.
}

// NodeView is a worker of a farm.
type NodeView struct {
	Name     string   `json:"name" mask:"-"`
	Health   string   `json:"health" mask:"-"`
	Load     int      `json:"load"`
	MaxLanes int      `json:"maxLanes"`
	Labels   []string `json:"labels,omitempty" mask:"-"`
	Error    string   `json:"error,omitempty"` // Why it has no Chrome.
}

// LaneView is a lane, without what changes as time passes.
type LaneView struct {
	Name     string `json:"name" mask:"-"`
	Isolated bool   `json:"isolated,omitempty"`
	TargetID string `json:"targetId,omitempty" mask:"-"`
	Calls    int    `json:"calls"`
	Running  string `json:"running,omitempty" mask:"-"`
	Waiting  int    `json:"waiting,omitempty"`
	Node     string `json:"node,omitempty" mask:"-"`
}

// ViewOfLane is what the panel shows of a lane's status.
func ViewOfLane(l LaneStatus) LaneView {
	return LaneView{Name: l.Name, Isolated: l.Isolated, TargetID: l.TargetID, Calls: l.Calls, Running: l.Running, Waiting: l.Waiting}
}

// TargetListing is a tab, a frame or a worker.
type TargetListing struct {
	ID        string `json:"id" mask:"-"`
	Type      string `json:"type" mask:"-"`
	Title     string `json:"title"`
	URL       string `json:"url"`
	IsDefault bool   `json:"isDefault"`
	Paused    bool   `json:"paused"`
	Dialog    bool   `json:"dialog,omitempty"`
	Crashed   bool   `json:"crashed,omitempty"`
	Lane      string `json:"lane,omitempty" mask:"-"`
}

// TargetView is a target as the panel shows it.
type TargetView struct {
	TargetListing
	Recorded bool           `json:"recorded,omitempty"`
	Opener   string         `json:"opener,omitempty" mask:"-"`
	Holder   string         `json:"holder,omitempty" mask:"-"` // The panel that has taken it over.
	Help     *HelpView      `json:"help,omitempty"`
	Asking   *events.Dialog `json:"asking,omitempty"`
	Node     string         `json:"node,omitempty" mask:"-"`
}

// HelpView is an agent's request for a person.
type HelpView struct {
	Lane    string `json:"lane" mask:"-"`
	Message string `json:"message,omitempty"`
	Awaited bool   `json:"awaited,omitempty"` // A call waits for the answer.
}

// SettingsView is what the panel may set. Of a secret it tells only that there is one.
type SettingsView struct {
	Source                string              `json:"source" mask:"-"` // dedicated, system or attached.
	Host                  string              `json:"host"`
	Port                  int                 `json:"port"`
	AutoReconnect         bool                `json:"autoReconnect"`
	ReconnectDelaySeconds int                 `json:"reconnectDelaySeconds"`
	TypesafeKey           bool                `json:"typesafeKey"`
	TextModelKey          bool                `json:"textModelKey"`
	Secrets               map[string][]string `json:"secrets"` // The hosts of each.
}
