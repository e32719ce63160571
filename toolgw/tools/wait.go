package tools

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	Register(toolgw.Tool{
		Name: "chrome_wait", Group: groupInteraction, Position: 6, Timeout: 45 * time.Second,
		Traits: toolgw.Traits{Acts: true, Queues: true, ReadOnly: true},
		Description: "Wait for one thing in the page: text to appear or go, a selector to show, part of the URL, the network to go idle, " +
			"or a person to log in or help: human is your message to them, shown in cdp-node panel.",
	}, wait)
}

const (
	defaultWait = 10 * time.Second
	humanWait   = 5 * time.Minute
	// maxMessage bounds what a person is shown.
	maxMessage = 2000
	// networkCalm is how long no request may be under way for the network to count as idle.
	networkCalm = 500 * time.Millisecond
)

type waitArgs struct {
	Text        string `json:"text,omitempty"`
	TextGone    string `json:"textGone,omitempty"`
	Selector    string `json:"selector,omitempty"`
	URL         string `json:"url,omitempty"`
	NetworkIdle bool   `json:"networkIdle,omitempty"`
	Human       string `json:"human,omitempty"`
	TimeoutMs   int    `json:"timeoutMs,omitempty" range:"0..570000" doc:"Default 10000; human 300000"`
	wire.Place
}

func (a *waitArgs) CheckArgs() error {
	if countTrue(a.Text != "", a.TextGone != "", a.Selector != "", a.URL != "", a.NetworkIdle, a.Human != "") != 1 {
		return toolgw.Invalid("give exactly one thing to wait for", "one of text, textGone, selector, url, networkIdle and human")
	}
	return nil
}

func (a *waitArgs) limit() time.Duration {
	if a.Human != "" {
		return cmp.Or(milliseconds(a.TimeoutMs), humanWait)
	}
	return cmp.Or(milliseconds(a.TimeoutMs), defaultWait)
}

func (a *waitArgs) Timeout(*settings.Settings) time.Duration { return a.limit() + wire.SetupTime }

func (a *waitArgs) condition(tab *target.Tab) (what string, wait func(context.Context) error) {
	switch {
	case a.Text != "":
		return fmt.Sprintf("the text %q", a.Text), func(ctx context.Context) error { return page.WaitText(ctx, tab, a.Text, true) }
	case a.TextGone != "":
		return fmt.Sprintf("the text %q to go", a.TextGone), func(ctx context.Context) error { return page.WaitText(ctx, tab, a.TextGone, false) }
	case a.Selector != "":
		return fmt.Sprintf("selector %q to show", a.Selector), func(ctx context.Context) error { return page.WaitSelector(ctx, tab, a.Selector, true) }
	case a.URL != "":
		return fmt.Sprintf("a URL with %q", a.URL), func(ctx context.Context) error { return page.WaitURL(ctx, tab, page.URLMatcher(a.URL)) }
	}
	return "the network to go idle", func(ctx context.Context) error { return page.WaitNetworkIdle(ctx, tab, networkCalm) }
}

type waitResult struct {
	Met      bool   `json:"met"`
	WaitedMs int64  `json:"waitedMs"`
	URL      string `json:"url"`
}

func wait(ctx context.Context, c *Call, args *waitArgs) (*waitResult, error) {
	tab, err := c.Page(ctx, lane.Use)
	if err != nil && !fault.Is(err, fault.Held) {
		return nil, err
	}
	began := time.Now()
	var effects *target.Effects
	if args.Human != "" {
		effects, err = awaitPerson(ctx, c, tab, args)
	} else {
		effects, err = awaitPage(ctx, tab, args)
	}
	c.Report(effects)
	if args.NetworkIdle && fault.Is(err, fault.Timeout) {
		err = explainBusyNetwork(ctx, tab, err)
	}
	if err != nil {
		return nil, err
	}
	return &waitResult{Met: true, WaitedMs: time.Since(began).Milliseconds(), URL: tab.ShownURL()}, nil
}

// explainBusyNetwork adds to a time-out the requests that caused it.
func explainBusyNetwork(ctx context.Context, tab *target.Tab, timeout error) error {
	reason, err := tab.Network().WhyBusy(ctx)
	if err != nil || reason == "" {
		return timeout
	}
	return fault.New(fault.Timeout, "%s: %s", fault.From(timeout).Message, reason).
		Next("a page that polls never goes idle: wait for text or a selector instead, or raise timeoutMs for a slow request")
}

// awaitPage sits out the time for which a person holds the tab.
func awaitPage(ctx context.Context, tab *target.Tab, args *waitArgs) (*target.Effects, error) {
	what, condition := args.condition(tab)
	patience, cancel := context.WithTimeout(ctx, args.limit())
	defer cancel()
	for limit := args.limit(); ; {
		effects, err := page.Observe(ctx, tab, limit, what, condition)
		if !fault.Is(err, fault.Held) || tab.Person().AwaitRelease(patience) != nil {
			return effects, err
		}
		end, _ := patience.Deadline()
		limit = max(time.Until(end), time.Second).Round(time.Millisecond)
	}
}

func awaitPerson(ctx context.Context, c *Call, tab *target.Tab, args *waitArgs) (*target.Effects, error) {
	if err := c.Lane.Raise(ctx, tab); err != nil {
		return nil, err
	}
	patience, cancel := context.WithTimeout(ctx, args.limit())
	defer cancel()
	before := tab.Status().URL
	err := tab.Person().AwaitHelp(patience, c.Lane.Name, events.Cut(args.Human, maxMessage))
	if fault.Is(err, fault.Timeout) && ctx.Err() == nil {
		err = fault.New(fault.Timeout, "no person said within %v that they were done", args.limit()).
			Next("do not assume that it was done; ask the user to open the panel (cdp-node panel), and wait again")
	}
	if tab.Status().URL != before {
		return &target.Effects{Navigated: &target.Navigated{URL: tab.ShownURL()}}, err
	}
	return nil, err
}
