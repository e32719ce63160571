package tools

import (
	"context"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/takeover"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// This file has the controls by which a person uses a tab through the panel.

func init() {
	Register(control(wire.ControlRecord, toolgw.OnTab), startRecordingTab)
	Register(control(wire.ControlTake, toolgw.OnTab), takeOver)
	Register(control(wire.ControlInput, toolgw.OnTab), perform)
	Register(control(wire.ControlHandBack, toolgw.OnTab), handBack)
}

func startRecordingTab(ctx context.Context, c *Call, args *wire.TabArgs) (*none, error) {
	_, err := c.Browser().Tab(ctx, args.TargetID)
	return nil, err
}

// recordedTab is the tab that a control names. It starts no recording.
func (c *Call) recordedTab() (*target.Tab, error) {
	if tab := c.Browser().Recorded(c.Place.TargetID); tab != nil {
		return tab, nil
	}
	return nil, browser.ErrNoTarget(events.Cut(c.Place.TargetID, 100)).Next("choose another tab")
}

func takeOver(ctx context.Context, c *Call, args *wire.TabArgs) (*none, error) {
	if !events.IsToken(args.Panel) {
		return nil, toolgw.Invalid("the panel has no name", "give panel, a word of your choice, here and with each watch")
	}
	tab, err := c.recordedTab()
	if err != nil {
		return nil, err
	}
	if err := c.set.panels.Take(ctx, args.Panel, tab); err != nil {
		return nil, err
	}
	return nil, c.Gateway.Lanes.Keep(ctx, tab.ID)
}

type gesturesArgs struct {
	wire.TabArgs
	Gestures []takeover.Gesture `json:"gestures"`
}

type gesturesResult struct {
	// Menu is the drop-down list that is now open.
	Menu []takeover.Option `json:"menu,omitempty"`
}

func perform(ctx context.Context, c *Call, args *gesturesArgs) (*gesturesResult, error) {
	tab, err := c.recordedTab()
	if err != nil {
		return nil, err
	}
	var workers []*target.Tab
	for _, worker := range c.Browser().Workers(tab) {
		workers = append(workers, worker.Tab)
	}
	menu, err := c.set.panels.Perform(ctx, args.Panel, tab, workers, args.Gestures)
	if err != nil {
		return nil, err
	}
	return &gesturesResult{Menu: menu}, nil
}

type handBackArgs struct {
	wire.TabArgs
	// Decline tells the agent that the person did not do what it asked.
	Decline bool `json:"decline"`
}

func handBack(ctx context.Context, c *Call, args *handBackArgs) (*none, error) {
	tab, err := c.recordedTab()
	if err != nil {
		return nil, err
	}
	return nil, c.set.panels.HandBack(ctx, args.Panel, tab, args.Decline)
}
