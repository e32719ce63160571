package toolgw

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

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
		shown.Title, shown.URL = g.secrets.Text(shown.Title), g.secrets.Text(shown.URL)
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

// savable are the settings that the panel may change. None of them names a program or a file.
var savable = []string{"mode", "cdp-url", "host", "port", "auto-reconnect", "reconnect-delay-seconds", "typesafe-key", "text-model-key"}

func (g *Gateway) save(_ context.Context, patch *settings.Given) (any, error) {
	for name := range *patch {
		if !slices.Contains(savable, name) {
			return nil, invalid("the panel cannot set "+strconv.Quote(events.Cut(name, 100)), "it sets "+strings.Join(savable, ", ")+"; edit config.json for the rest")
		}
	}
	return nil, g.Settings.Save(*patch)
}

// SecretArgs sets a named secret, or removes it. Its hosts cannot change without its value.
type SecretArgs struct {
	Name string `json:"name"`
	settings.Secret
	Remove bool `json:"remove,omitempty"`
}

func (g *Gateway) saveSecret(_ context.Context, args *SecretArgs) (any, error) {
	name := strings.TrimSpace(args.Name)
	if name == "" || !args.Remove && (args.Value == "" || len(args.Hosts) == 0) {
		return nil, invalid("a secret needs a name, a value and a host", "give the hosts on which it may be typed, such as example.com")
	}
	g.people.saving.Lock()
	defer g.people.saving.Unlock()
	secrets := map[string]settings.Secret{}
	maps.Copy(secrets, g.Settings.Get().Secrets)
	if secrets[name] = args.Secret; args.Remove {
		delete(secrets, name)
	}
	data, _ := json.Marshal(secrets)
	return nil, g.Settings.Save(settings.Given{"secrets": data})
}

// launch starts the node's own Chrome in place of the one that the settings name. The file stays as it is.
func (g *Gateway) launch(ctx context.Context, _ *struct{}) (any, error) {
	if !g.Settings.Get().Launches() {
		g.Lanes.Browser.Disconnect()
		own := settings.Given{"mode": []byte(`"dedicated"`), "cdp-url": []byte(`""`), "host": []byte(`""`), "port": []byte(`0`)}
		if err := g.Settings.Apply(own, false); err != nil {
			return nil, err
		}
	}
	return nil, g.Lanes.Browser.Connect(ctx)
}
