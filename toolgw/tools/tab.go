package tools

import (
	"context"
	"time"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	Register(toolgw.Tool{
		Name: "chrome_tab", Group: groupNavigation, Position: 4, Timeout: 90 * time.Second, Traits: ActsInTurn,
		Description: "Open a new Chrome tab, select one as your current tab, close one, or show one to the person.",
	}, manageTab)
}

type tabArgs struct {
	Action string `json:"action" enum:"new|select|close|show"`
	URL    string `json:"url,omitempty" doc:"For new"`
	wire.Place
}

func (a *tabArgs) CheckArgs() error {
	switch {
	case a.Action == "select" && a.TargetID == "":
		return toolgw.Invalid("select needs a targetId", "take one from chrome_list_targets")
	case a.Action == "new" && a.TargetID != "", a.Action != "new" && a.URL != "":
		return toolgw.Invalid("url goes with new, and targetId with the other actions", "leave out the one that does not apply")
	}
	return nil
}

func (a *tabArgs) Refine(traits *toolgw.Traits) {
	traits.OpensLane = a.Action == "new"
	traits.SelectsTab = a.Action == "select"
}

type tabResult struct {
	*page.Arrival
	URL    string `json:"url"`
	Closed bool   `json:"closed,omitempty"`
	Shown  bool   `json:"shown,omitempty"`
	Hint   string `json:"hint,omitempty"`
}

func manageTab(ctx context.Context, c *Call, args *tabArgs) (*tabResult, error) {
	if args.URL != "" {
		if err := c.CheckURL(args.URL); err != nil {
			return nil, err
		}
	}
	tab, err := args.tab(ctx, c.Lane)
	if err != nil {
		return nil, err
	}
	c.Use(tab)
	result := &tabResult{URL: tab.ShownURL()}
	switch {
	case args.URL != "":
		arrived, err := c.visit(ctx, tab, &navigateArgs{URL: args.URL})
		if arrived != nil {
			result = &tabResult{Arrival: arrived.Arrival, URL: arrived.URL, Hint: arrived.Hint}
		}
		return result, err
	case args.Action == "close":
		err = c.Browser().CloseTab(ctx, tab.ID)
		result.Closed = err == nil
	case args.Action == "show":
		err = c.Lane.Show(ctx, tab)
		result.Shown = err == nil
	}
	return result, err
}

// tab opens, selects or finds the tab that the action is about.
func (a *tabArgs) tab(ctx context.Context, l *lane.Lane) (*target.Tab, error) {
	switch {
	case a.Action == "new":
		return l.NewTab(ctx)
	case a.Action == "select":
		return l.Select(ctx, a.TargetID)
	case a.Action == "close" && a.TargetID == "" && l.Record().Current == "":
		// Closing must not first take over the page that a person has in front.
		return nil, fault.New(fault.NotFound, "the lane has no tab to close").Next("give a targetId from chrome_list_targets")
	}
	return l.Tab(ctx, a.TargetID, lane.Use)
}
