package toolgw

import (
	"context"
)

func harnessTools() []*Tool {
	const group = "harness"
	return []*Tool{
		define(Tool{Name: "browser_lane", Group: group, Timeout: setupTime, Observes: true,
			Description: "Open, list or close browser lanes. Each has its own tab, and they run in parallel. They share logins unless opened isolated."}, manageLane),
	}
}

type laneArgs struct {
	Action   string `json:"action" enum:"open|list|close"`
	Lane     string `json:"lane,omitempty"`
	Isolated bool   `json:"isolated,omitempty"`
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
	l, err := c.gateway.Lanes.Open(name, args.Isolated)
	if err != nil {
		return nil, err
	}
	c.lane, c.targetID = l, l.Record().Current
	return map[string]any{"lane": name, "isolated": l.Record().Isolated}, nil
}
