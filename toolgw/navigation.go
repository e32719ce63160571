package toolgw

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/settings"
)

const (
	defaultLoadWait = 10 * time.Second
	defaultEvaluate = 15 * time.Second
	// setupTime is what a call gets, beyond a wait that it asks for, to start Chrome and open a tab.
	setupTime = 30 * time.Second
)

func navigationTools() []*Tool {
	const group = "navigation"
	return []*Tool{
		define(Tool{Name: "chrome_navigate", Group: group, Timeout: 90 * time.Second,
			Description: "Open a URL in Chrome, or go back, forward or reload, and wait for the load. Each lane (task) has its own tab: any chrome_ tool takes lane to use another, or targetId for one tab."}, navigate),
		define(Tool{Name: "chrome_evaluate", Group: group, Timeout: 45 * time.Second,
			Description: "Run JavaScript in the page and return its value. Top-level await works. While paused, it runs in the top call frame."}, evaluate),
		define(Tool{Name: "chrome_list_targets", Group: group, Timeout: setupTime, Observes: true,
			Description: "List Chrome's tabs and workers, with their ids and lanes. isDefault marks your current tab."}, listTargets),
		define(Tool{Name: "chrome_tab", Group: group, Timeout: 90 * time.Second,
			Description: "Open a new Chrome tab, select one as your current tab, close one, or show one to the person."}, manageTab),
	}
}

type navigateArgs struct {
	URL    string `json:"url,omitempty"`
	Action string `json:"action,omitempty" enum:"back|forward|reload"`
	WaitMs int    `json:"waitMs,omitempty" range:"0..570000" doc:"Default 10000"`
	place
}

func (a *navigateArgs) check() error {
	if (a.URL == "") == (a.Action == "") {
		return invalid("give either url or action", "url opens a page; action goes back, forward or reloads")
	}
	return nil
}

func (a *navigateArgs) timeout(*settings.Settings) time.Duration {
	return cmp.Or(milliseconds(a.WaitMs), defaultLoadWait) + setupTime
}

type arrivalResult struct {
	*target.Arrival
	Hint string `json:"hint,omitempty"`
}

func navigate(ctx context.Context, c *Call, args *navigateArgs) (*arrivalResult, error) {
	intent := lane.Use
	if args.URL != "" {
		if err := target.CheckURL(c.settings, c.files(), args.URL); err != nil {
			return nil, err
		}
		intent = lane.Visit
	}
	tab, err := c.page(ctx, intent)
	if err != nil && (tab == nil || !fault.Is(err, fault.Asleep)) {
		return nil, err
	}
	return c.visit(ctx, tab, args)
}

// confineFiles keeps a tab that is about to open a file: URL within the call's roots.
func (c *Call) confineFiles(ctx context.Context, tab *target.Tab, url string) error {
	if !strings.HasPrefix(strings.ToLower(strings.TrimSpace(url)), "file:") {
		return nil
	}
	return c.lane.ConfineFiles(ctx, tab, c.files().Roots)
}

// visit navigates to a URL that has been checked.
func (c *Call) visit(ctx context.Context, tab *target.Tab, args *navigateArgs) (*arrivalResult, error) {
	if err := c.confineFiles(ctx, tab, args.URL); err != nil {
		return nil, err
	}
	arrival, err := tab.Navigate(ctx, args.URL, args.Action, cmp.Or(milliseconds(args.WaitMs), defaultLoadWait))
	result := &arrivalResult{Arrival: arrival}
	switch {
	case err != nil && arrival.URL == "":
		return nil, err
	case err != nil:
	case arrival.ErrorText != "":
		result.Hint = "the page did not load; check the URL and that its server is up"
	case tab.Status().Dialog != nil:
		result.Hint = "a dialog holds up the load; answer it with chrome_dialog"
	case tab.Status().Pause != nil:
		result.Hint = "the page paused as it loaded; use chrome_debug"
	case arrival.Reached != "":
		result.Hint = "the page is usable but still loading; chrome_network shows what is pending"
	}
	return result, err
}

type evaluateArgs struct {
	Expression   string `json:"expression" private:""`
	AwaitPromise *bool  `json:"awaitPromise,omitempty"`
	TimeoutMs    int    `json:"timeoutMs,omitempty" range:"0..570000" doc:"Default 15000"`
	place
}

func (a *evaluateArgs) timeout(*settings.Settings) time.Duration {
	return cmp.Or(milliseconds(a.TimeoutMs), defaultEvaluate) + setupTime
}

type valueResult struct {
	*target.Value
	Effects *target.Effects `json:"effects,omitempty"`
}

func (c *Call) valueResult(value *target.Value, effects *target.Effects) *valueResult {
	if value != nil {
		value.Value, value.ExceptionDetails = c.trim(value.Value), events.Cut(value.ExceptionDetails, events.MaxText)
	}
	return &valueResult{value, effects}
}

func evaluate(ctx context.Context, c *Call, args *evaluateArgs) (*valueResult, error) {
	tab, err := c.page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	bounded, cancel := context.WithTimeout(ctx, cmp.Or(milliseconds(args.TimeoutMs), defaultEvaluate))
	defer cancel()
	value, effects, err := tab.Evaluate(bounded, args.Expression, *cmp.Or(args.AwaitPromise, new(true)))
	if err != nil && bounded.Err() != nil && ctx.Err() == nil && !fault.Is(err, fault.Busy) {
		err = tab.Unstick()
	}
	return c.valueResult(value, effects), err
}

type targetListing struct {
	ID        string `json:"id"`
	Type      string `json:"type"`
	Title     string `json:"title"`
	URL       string `json:"url"`
	IsDefault bool   `json:"isDefault"`
	Paused    bool   `json:"paused"`
	Dialog    bool   `json:"dialog,omitempty"`
	Crashed   bool   `json:"crashed,omitempty"`
	Lane      string `json:"lane,omitempty"`
}

type listTargetsArgs struct {
	Lane string `json:"lane,omitempty"`
}

func (a *listTargetsArgs) where() place { return place{Lane: a.Lane} }

type targetsResult struct {
	Targets []targetListing `json:"targets"`
}

func listTargets(ctx context.Context, c *Call, _ *listTargetsArgs) (*targetsResult, error) {
	lanes := c.gateway.Lanes
	targets, err := lanes.Browser.Targets(ctx)
	if err != nil {
		return nil, err
	}
	current := ""
	if l := lanes.Find(c.place.Lane); l != nil {
		current = l.Record().Current
	}
	result := &targetsResult{Targets: []targetListing{}}
	for _, t := range targets {
		listing := c.gateway.listing(t)
		listing.IsDefault = t.ID == current
		result.Targets = append(result.Targets, listing)
	}
	return result, nil
}

func (g *Gateway) listing(t browser.Listed) targetListing {
	listing := targetListing{ID: t.ID, Type: t.Type, Title: g.Log.Secrets.Text(t.ShownTitle()), URL: events.Cut(g.Log.Secrets.Text(events.MaskURL(t.URL)), 1000), Lane: g.Lanes.Owner(t.ID)}
	if t.Tab != nil {
		status := t.Tab.Status()
		listing.Paused, listing.Dialog, listing.Crashed = status.Pause != nil, status.Dialog != nil, status.Crashed
	}
	return listing
}

type tabArgs struct {
	Action string `json:"action" enum:"new|select|close|show"`
	URL    string `json:"url,omitempty" doc:"For new"`
	place
}

func (a *tabArgs) check() error {
	switch {
	case a.Action == "select" && a.TargetID == "":
		return invalid("select needs a targetId", "take one from chrome_list_targets")
	case a.Action == "new" && a.TargetID != "", a.Action != "new" && a.URL != "":
		return invalid("url goes with new, and targetId with the other actions", "leave out the one that does not apply")
	}
	return nil
}

type tabResult struct {
	*target.Arrival
	URL    string `json:"url"`
	Closed bool   `json:"closed,omitempty"`
	Shown  bool   `json:"shown,omitempty"`
	Hint   string `json:"hint,omitempty"`
}

func manageTab(ctx context.Context, c *Call, args *tabArgs) (*tabResult, error) {
	if args.URL != "" {
		if err := target.CheckURL(c.settings, c.files(), args.URL); err != nil {
			return nil, err
		}
	}
	var tab *target.Tab
	var err error
	switch args.Action {
	case "new":
		tab, err = c.lane.NewTab(ctx)
	case "select":
		tab, err = c.lane.Select(ctx, args.TargetID)
	default:
		// Closing must not first take over the page that a person has in front.
		if args.Action == "close" && args.TargetID == "" && c.lane.Record().Current == "" {
			return nil, fault.New(fault.NotFound, "the lane has no tab to close").Next("give a targetId from chrome_list_targets")
		}
		tab, err = c.lane.Tab(ctx, args.TargetID, lane.Use)
	}
	if err != nil {
		return nil, err
	}
	c.use(tab)
	result := &tabResult{URL: tab.ShownURL()}
	switch {
	case args.URL != "":
		arrived, err := c.visit(ctx, tab, &navigateArgs{URL: args.URL})
		if arrived != nil {
			result.Arrival, result.URL, result.Hint = arrived.Arrival, arrived.URL, arrived.Hint
		}
		return result, err
	case args.Action == "close":
		err = c.gateway.Lanes.Browser.CloseTab(ctx, tab.ID)
		result.Closed = err == nil
	case args.Action == "show":
		err = c.lane.Show(ctx, tab)
		result.Shown = err == nil
	}
	return result, err
}
