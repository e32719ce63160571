package toolgw

import (
	"cmp"
	"context"
	"net/url"
	"strconv"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/settings"
)

// Overview is all that the panel shows of a node, beside pictures and events.
type Overview struct {
	Name     string         `json:"name"`
	Version  string         `json:"version"`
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
	Name     string   `json:"name"`
	Health   string   `json:"health"`
	Load     int      `json:"load"`
	MaxLanes int      `json:"maxLanes"`
	Labels   []string `json:"labels,omitempty"`
	Error    string   `json:"error,omitempty"` // Why it has no Chrome.
}

// LaneView is a lane, without what changes as time passes.
type LaneView struct {
	Name     string `json:"name"`
	Isolated bool   `json:"isolated,omitempty"`
	TargetID string `json:"targetId,omitempty"`
	Calls    int    `json:"calls"`
	Running  string `json:"running,omitempty"`
	Waiting  int    `json:"waiting,omitempty"`
	Node     string `json:"node,omitempty"`
}

// TargetView is a target. Holder is the panel that has taken it over.
type TargetView struct {
	targetListing
	Recorded bool           `json:"recorded,omitempty"`
	Opener   string         `json:"opener,omitempty"`
	Holder   string         `json:"holder,omitempty"`
	Help     *target.Help   `json:"help,omitempty"`
	Asking   *events.Dialog `json:"asking,omitempty"`
	Node     string         `json:"node,omitempty"`
}

// SettingsView is what the panel may set. Of a secret it tells only that there is one.
type SettingsView struct {
	Source                string              `json:"source"` // dedicated, system or attached.
	Host                  string              `json:"host"`
	Port                  int                 `json:"port"`
	AutoReconnect         bool                `json:"autoReconnect"`
	ReconnectDelaySeconds int                 `json:"reconnectDelaySeconds"`
	TypesafeKey           bool                `json:"typesafeKey"`
	TextModelKey          bool                `json:"textModelKey"`
	Secrets               map[string][]string `json:"secrets"` // The hosts of each.
}

func (g *Gateway) overview(ctx context.Context) *Overview {
	chrome := g.Lanes.Browser
	view := &Overview{Name: g.Log.Node(), Version: g.Version, Browser: chrome.Status(), Lanes: []LaneView{}, Targets: []TargetView{}, Settings: viewSettings(g.Settings.Get())}
	for _, l := range g.laneStatuses() {
		view.Lanes = append(view.Lanes, LaneView{l.Name, l.Isolated, l.TargetID, l.Calls, l.Running, l.Waiting, ""})
	}
	if view.Browser.Phase != browser.Connected {
		return view // Looking must not start a Chrome.
	}
	ctx, cancel := context.WithTimeout(ctx, WatchEvery/2)
	defer cancel()
	targets, _ := chrome.Targets(ctx) // From a slow Chrome, they come with the titles last heard.
	for _, t := range targets {
		shown := TargetView{targetListing: g.listing(t), Recorded: t.Tab != nil, Opener: t.OpenerID}
		shown.Title, shown.URL = g.Log.Secrets.Text(shown.Title), g.Log.Secrets.Text(shown.URL)
		if t.Tab != nil {
			status := t.Tab.Status()
			if shown.Help, shown.Asking = status.Help, status.Dialog; status.Hold != nil {
				shown.Holder = status.Hold.Owner()
			}
		}
		view.Targets = append(view.Targets, shown)
	}
	return view
}

func viewSettings(s *settings.Settings) SettingsView {
	typesafe, textModel := s.AutopilotKeys()
	view := SettingsView{s.Mode, "127.0.0.1", 9222, s.AutoReconnect, s.ReconnectDelaySeconds, typesafe != "", textModel != "", map[string][]string{}}
	if endpoint, err := url.Parse(s.Endpoint()); err == nil && endpoint.Host != "" {
		port, _ := strconv.Atoi(endpoint.Port())
		view.Source, view.Host, view.Port = "attached", endpoint.Hostname(), cmp.Or(port, view.Port)
	}
	for name, secret := range s.Secrets {
		view.Secrets[name] = secret.Hosts
	}
	return view
}
