// Package power has the opt-in tools: emulation, request rules, storage, traces, PDF and WebMCP.
// Importing it registers them with package tools.
package power

import (
	"cmp"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/toolgw/tools"
)

// wholeLane returns the lane of a call that sets something for all of its tabs. It needs no tab and no Chrome.
func wholeLane(c *tools.Call) (*lane.Lane, error) {
	l, err := c.OpenLane()
	if err != nil {
		return nil, err
	}
	c.TargetID = cmp.Or(c.Place.TargetID, l.Record().Current)
	owned, has := l.Record().Tabs[c.TargetID]
	if owned.Borrowed || !has && c.Place.TargetID != "" {
		return nil, fault.New(fault.Conflict, "%s holds for a lane's own tabs, and %.100q is not one of lane %q", c.Tool.Name, c.TargetID, c.LaneName()).
			Next("name the lane that has the tab; if none has, select it with chrome_tab")
	}
	return l, nil
}
