package tools

import (
	"context"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/toolgw"
)

// Call is the gateway's call, with the tab that it works in.
type Call struct {
	*toolgw.Call
	// Tab is set by Page and Use.
	Tab *target.Tab

	set *Set
}

// begin does what comes before every handler.
func (c *Call) begin(ctx context.Context) (context.Context, error) {
	if err := c.checkOwnTarget(ctx, c.Place.TargetID); err != nil {
		return ctx, err
	}
	c.Defer(func() {
		if c.Lane != nil {
			c.Lane.Touch(c.Tab)
		}
	})
	if !c.HasOwnTurn() {
		return ctx, nil
	}
	c.Elements = map[string]events.Element{}
	return page.Describing(ctx, c.Elements), nil
}

// end does what comes after every handler.
func (c *Call) end(ctx context.Context, err error) error {
	c.addNotice(ctx)
	return c.unstick(ctx, err)
}

// addNotice tells the caller what has happened to the lane since its last call.
// A script's own calls leave that to the script's result.
func (c *Call) addNotice(ctx context.Context) {
	if c.Lane == nil || c.Internal || c.Request.Turn != "" {
		return
	}
	// A lane that has closed has nothing to tell.
	if notice, err := c.Lane.TakeNotice(ctx); err == nil && notice != "" {
		c.AddToResult(&struct {
			Notice string `json:"notice"`
		}{notice})
	}
}

// unstick leaves the tab usable for the next call, if this one was stopped while the page's script ran.
func (c *Call) unstick(ctx context.Context, err error) error {
	// Only the call that has the turn may stop the page's script.
	if err == nil || ctx.Err() == nil || c.Tab == nil || !c.Queues || fault.Is(err, fault.Busy) {
		return err
	}
	if fault.Is(err, fault.Timeout) {
		return c.Tab.Unstick()
	}
	if !c.ReadOnly { // One that only reads has started no script.
		_ = c.Tab.Unstick() // It describes a timeout, which this was not.
	}
	return err
}

// Browser is the node's connection to Chrome.
func (c *Call) Browser() *browser.Browser { return c.Gateway.Lanes.Browser }

// Page returns the tab that the call means, ready for use. With some errors, such as asleep, it returns the tab too.
func (c *Call) Page(ctx context.Context, intent lane.Intent) (*target.Tab, error) {
	l, err := c.OpenLane()
	if err != nil {
		return nil, err
	}
	tab, err := l.Tab(ctx, c.Place.TargetID, intent)
	if err != nil {
		return nil, err
	}
	c.Use(tab)
	if intent == lane.Visit { // Navigating is a way to wake a tab.
		return tab, nil
	}
	return tab, tab.Ready(ctx)
}

// Use names a tab in the result and, unless the call only looks on, names the call in that tab's events.
func (c *Call) Use(tab *target.Tab) {
	c.Tab = tab
	c.TargetID = tab.ID
	if c.Queues || c.Acts {
		c.Defer(tab.Attribute(c.Request.ID))
	}
}

// Report adds what an action caused to the call's result, whether or not the call succeeds. effects may be nil.
func (c *Call) Report(effects *target.Effects) {
	if effects == nil {
		return
	}
	delivered := *effects
	delivered.Downloads = slices.Clone(effects.Downloads)
	for i, download := range delivered.Downloads {
		if download.Path != "" {
			delivered.Downloads[i].Path = c.Deliver(files.Downloads, download.Path)
		}
	}
	c.AddToResult(&struct {
		Effects *target.Effects `json:"effects"`
	}{&delivered})
}

// writeOutput makes a file in the home's output folder, named as for files.Create, and gives the path for the result.
func (c *Call) writeOutput(pattern string, content []byte) (string, error) {
	path, err := files.Write(c.Settings, pattern, content)
	if err != nil {
		return "", err
	}
	return c.Deliver(files.Output, path), nil
}

func countTrue(conditions ...bool) int {
	count := 0
	for _, holds := range conditions {
		if holds {
			count++
		}
	}
	return count
}

func milliseconds(n int) time.Duration { return time.Duration(n) * time.Millisecond }

// valueOr reads an optional argument.
func valueOr[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}
