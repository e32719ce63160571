package toolgw

import (
	"context"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/internal/fault"
)

const harnessGroup = "harness"

func harnessTools() []*Tool {
	const group = harnessGroup
	return []*Tool{
		define(Tool{Name: "browser_run", Group: group, Timeout: 2 * time.Minute,
			Description: "Run Python in your browser tab; print what you need. Pre-imported: goto_url, wait_for_load, page_brief, js, ax_click(role, text), form_fields, fill_field(label, value), show_tab, wait_url_change, cdp, tool(name, **args). Variables end with the call; the tab stays."}, runScript),
		define(Tool{Name: "browser_status", Group: group, Timeout: 2 * setupTime, Observes: true,
			Description: "Check the browser, Python and lanes, with a fix for what fails."}, checkHealth),
		define(Tool{Name: "browser_autopilot", Group: group, Timeout: maxWork, Available: hasAutopilotKey,
			Description: "Have another agent pursue a goal from a URL. It sends page text to outside services; verify its claim of done."}, runAutopilot),
		define(Tool{Name: "browser_lane", Group: group, Timeout: setupTime, Observes: true,
			Description: "Open, list or close browser lanes. Each has its own tab, and they run in parallel. They share logins unless opened isolated."}, manageLane),
	}
}

type laneArgs struct {
	Action   string   `json:"action" enum:"open|list|close"`
	Lane     string   `json:"lane,omitempty"`
	Isolated bool     `json:"isolated,omitempty"`
	Labels   []string `json:"labels,omitempty" doc:"Of a farm worker"`
}

func (a *laneArgs) where() place { return place{Lane: a.Lane} }

func manageLane(ctx context.Context, c *Call, args *laneArgs) (map[string]any, error) {
	name := c.place.Lane
	switch args.Action {
	case "list":
		return map[string]any{"lanes": c.gateway.laneStatuses()}, nil
	case "close":
		closed, err := c.gateway.Lanes.Close(ctx, name)
		if err != nil {
			return nil, err
		}
		return map[string]any{"lane": name, "closed": true, "closedTabs": len(closed)}, nil
	}
	if slices.ContainsFunc(args.Labels, func(label string) bool { return !slices.Contains(c.settings.Label, label) }) {
		return nil, fault.New(fault.NotFound, "the lane's node has the labels %q, not %q", c.settings.Label, args.Labels).Next("labels choose among the workers of a farm, when a lane is first opened")
	}
	l, err := c.gateway.Lanes.Open(name, args.Isolated)
	if err != nil {
		return nil, err
	}
	c.lane, c.targetID = l, l.Record().Current
	return map[string]any{"lane": name, "isolated": l.Record().Isolated}, nil
}
