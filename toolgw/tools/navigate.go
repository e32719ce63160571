package tools

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	Register(toolgw.Tool{
		Name: "chrome_navigate", Group: groupNavigation, Position: 1, Timeout: 90 * time.Second, Traits: ActsInTurn,
		Description: "Open a URL in Chrome, or go back, forward or reload, and wait for the load. " +
			"Each lane (task) has its own tab: any chrome_ tool takes lane to use another, or targetId for one tab.",
	}, navigate)
}

const defaultLoadWait = 10 * time.Second

type navigateArgs struct {
	URL    string `json:"url,omitempty"`
	Action string `json:"action,omitempty" enum:"back|forward|reload"`
	Resend bool   `json:"resend,omitempty" doc:"Lets reload repeat a form"`
	WaitMs int    `json:"waitMs,omitempty" range:"0..570000" doc:"Default 10000"`
	wire.Place
}

func (a *navigateArgs) CheckArgs() error {
	if (a.URL == "") == (a.Action == "") {
		return toolgw.Invalid("give either url or action", "url opens a page; action goes back, forward or reloads")
	}
	if a.Resend && a.Action != page.Reload {
		return toolgw.Invalid("only reload takes resend", "leave it out")
	}
	return nil
}

func (a *navigateArgs) loadWait() time.Duration {
	return cmp.Or(milliseconds(a.WaitMs), defaultLoadWait)
}

func (a *navigateArgs) Timeout(*settings.Settings) time.Duration {
	return a.loadWait() + wire.SetupTime
}

func (a *navigateArgs) Refine(traits *toolgw.Traits) { traits.OpensLane = a.URL != "" }

type arrivalResult struct {
	*page.Arrival
	Hint string `json:"hint,omitempty"`
}

func navigate(ctx context.Context, c *Call, args *navigateArgs) (*arrivalResult, error) {
	intent := lane.Use
	if args.URL != "" {
		if err := c.CheckURL(args.URL); err != nil {
			return nil, err
		}
		intent = lane.Visit
	}
	tab, err := c.Page(ctx, intent)
	canWake := tab != nil && fault.Is(err, fault.Asleep)
	if err != nil && !canWake {
		return nil, err
	}
	return c.visit(ctx, tab, args)
}

// CheckURL refuses a URL that the settings, or the caller's file roots, do not allow.
func (c *Call) CheckURL(url string) error { return target.CheckURL(c.Settings, c.Files(), url) }

// ConfineFiles keeps a tab that is about to open a file: URL within the call's roots.
func (c *Call) ConfineFiles(ctx context.Context, tab *target.Tab, url string) error {
	if !strings.HasPrefix(strings.ToLower(strings.TrimSpace(url)), "file:") {
		return nil
	}
	return c.Lane.ConfineFiles(ctx, tab, c.Files().Roots)
}

// Reload loads a tab's page again, as chrome_navigate would.
func (c *Call) Reload(ctx context.Context, tab *target.Tab) error {
	_, err := c.visit(ctx, tab, &navigateArgs{Action: "reload"})
	return err
}

// visit navigates to a URL that has been checked.
func (c *Call) visit(ctx context.Context, tab *target.Tab, args *navigateArgs) (*arrivalResult, error) {
	if err := c.ConfineFiles(ctx, tab, args.URL); err != nil {
		return nil, err
	}
	to := page.Destination{URL: args.URL, Move: args.Action, Discard: c.Lane.MayDiscard(tab.ID), Resend: args.Resend}
	arrival, err := page.Navigate(ctx, tab, to, args.loadWait())
	if err != nil && arrival.URL == "" {
		return nil, err
	}
	effects := arrival.Effects
	c.Report(effects)
	arrival.Effects = nil
	if err != nil {
		return &arrivalResult{Arrival: arrival}, err
	}
	if effects != nil && effects.Prompt != nil { // It has the hint.
		return &arrivalResult{Arrival: arrival}, nil
	}
	return &arrivalResult{Arrival: arrival, Hint: arrivalHint(arrival, tab.Status())}, nil
}

func arrivalHint(arrival *page.Arrival, status *target.Status) string {
	switch {
	case arrival.ErrorText != "":
		return "the page did not load; check the URL and that its server is up"
	case status.Dialog != nil:
		return "a dialog holds up the load; answer it with chrome_dialog"
	case status.Pause != nil:
		return "the page paused as it loaded; use chrome_debug"
	case arrival.Reached != "":
		return "the page is usable but still loading; chrome_network shows what is pending"
	}
	return ""
}
