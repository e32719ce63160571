package tools

import (
	"cmp"
	"context"
	"net/url"
	"strconv"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/target/takeover"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// This file has the controls by which a panel watches a node.

func init() {
	Register(control(wire.ControlWatch, toolgw.OnHub), watch)
	Register(control(wire.ControlUnwatch, toolgw.OnHub), unwatch)
}

func watch(ctx context.Context, c *Call, args *wire.WatchArgs) (*toolgw.Overview, error) {
	c.set.panels.Renew(args.Panel)
	tab := c.Browser().Recorded(args.Live)
	if tab != nil && events.IsToken(args.View) && c.checkOwnTarget(ctx, tab.ID) == nil {
		gateway := c.Gateway
		subject := wire.LiveSubject(gateway.Log.Node(), c.tenant(), args.View)
		c.set.panels.Watch(ctx, args.View, tab, func(picture *takeover.Picture) {
			data, _ := jsonx.Marshal(picture)
			_ = gateway.Conn.Publish(subject, data)
		})
	}
	return c.overview(ctx), nil
}

func unwatch(_ context.Context, c *Call, args *wire.WatchArgs) (*none, error) {
	c.set.panels.Unwatch(args.View)
	return nil, nil
}

func (c *Call) overview(ctx context.Context) *toolgw.Overview {
	view := &toolgw.Overview{
		Name:     c.Gateway.Log.Node(),
		Version:  c.Gateway.Version,
		Browser:  c.Browser().Status(),
		Lanes:    []toolgw.LaneView{},
		Targets:  []toolgw.TargetView{},
		Settings: toolgw.SettingsView{Secrets: map[string][]string{}},
	}
	if c.tenant() == "" {
		view.Settings = viewSettings(c.Settings)
	}
	for _, status := range toolgw.LanesOf(c.tenant(), c.Gateway.Lanes.Statuses(ctx)) {
		view.Lanes = append(view.Lanes, toolgw.ViewOfLane(status))
	}
	if view.Browser.Phase != browser.Connected {
		return view // Looking must not start a Chrome.
	}
	ctx, cancel := context.WithTimeout(ctx, wire.WatchEvery/2)
	defer cancel()
	targets, _ := c.Browser().Targets(ctx) // From a slow Chrome, they come with the titles last heard.
	for _, listed := range targets {
		if c.sees(listed) {
			view.Targets = append(view.Targets, c.viewTarget(listed))
		}
	}
	return view
}

func (c *Call) viewTarget(listed browser.Listed) toolgw.TargetView {
	view := toolgw.TargetView{TargetListing: c.listing(listed), Recorded: listed.Tab != nil, Opener: listed.OpenerID}
	if listed.Tab == nil {
		return view
	}
	status := listed.Tab.Status()
	view.Asking = status.Dialog
	if status.Hold != nil {
		view.Holder = status.Hold.Owner()
	}
	if help := status.Help; help != nil {
		name, _ := c.shownLane(help.Lane)
		view.Help = &toolgw.HelpView{Lane: name, Message: help.Message, Awaited: help.Awaited}
	}
	return view
}

func viewSettings(s *settings.Settings) toolgw.SettingsView {
	typesafe, textModel := s.AutopilotKeys()
	view := toolgw.SettingsView{
		Source:                s.Mode,
		Host:                  "127.0.0.1",
		Port:                  9222,
		AutoReconnect:         s.AutoReconnect,
		ReconnectDelaySeconds: s.ReconnectDelaySeconds,
		TypesafeKey:           typesafe != "",
		TextModelKey:          textModel != "",
		Secrets:               map[string][]string{},
	}
	if endpoint, err := url.Parse(s.Endpoint()); err == nil && endpoint.Host != "" {
		port, _ := strconv.Atoi(endpoint.Port())
		view.Source = "attached"
		view.Host = endpoint.Hostname()
		view.Port = cmp.Or(port, view.Port)
	}
	for name, secret := range s.Secrets {
		view.Secrets[name] = secret.Hosts
	}
	return view
}
