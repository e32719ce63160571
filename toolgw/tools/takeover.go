package tools

import (
	"context"
	"time"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// This file has the controls by which a person uses a tab through the panel.

func init() {
	register(control(wire.ControlRecord, toolgw.OnTab), startRecordingTab)
	register(control(wire.ControlTake, toolgw.OnTab), takeOver)
	register(control(wire.ControlInput, toolgw.OnTab), perform)
	register(control(wire.ControlHandBack, toolgw.OnTab), handBack)
}

// inputLimit bounds a person's gestures on a page that does not answer.
const inputLimit = 5 * time.Second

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
	secrets := &c.Gateway.Log.Secrets
	hold, err := tab.TakeOver(args.Panel, func(value string, secret bool) {
		if secret {
			secrets.Learn(value)
		}
	})
	if err != nil {
		return nil, err
	}
	c.set.people.keep(hold)
	return nil, c.Gateway.Lanes.Keep(ctx, tab.ID)
}

type gesturesArgs struct {
	wire.TabArgs
	Gestures []target.Gesture `json:"gestures"`
}

type gesturesResult struct {
	// Menu is the drop-down list that is now open.
	Menu []target.Option `json:"menu,omitempty"`
}

func perform(ctx context.Context, c *Call, args *gesturesArgs) (*gesturesResult, error) {
	tab, err := c.recordedTab()
	if err != nil {
		return nil, err
	}
	hold := tab.Status().Hold
	if hold == nil || hold.Owner() != args.Panel {
		return nil, target.ErrNotHeld
	}
	// The site's service workers see its requests, and so what is typed.
	for _, worker := range c.Browser().Workers(tab) {
		hold.Extend(worker.Tab)
	}
	ctx, cancel := context.WithTimeout(ctx, inputLimit)
	defer cancel()
	menu, err := hold.Perform(ctx, tab, args.Gestures)
	if fault.Is(err, fault.Timeout) {
		return nil, fault.New(fault.Timeout, "the page is not taking input").Next("wait for it, or reload it")
	}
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
	hold := tab.Status().Hold
	if hold != nil && hold.Owner() != args.Panel {
		return nil, target.ErrNotHeld
	}
	if hold == nil || args.Decline {
		tab.AnswerHelp(!args.Decline)
	}
	if hold != nil {
		c.set.people.endHold(ctx, hold, true)
	}
	return nil, nil
}
