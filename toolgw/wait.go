package toolgw

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/settings"
)

type waitArgs struct {
	Text        string `json:"text,omitempty"`
	TextGone    string `json:"textGone,omitempty"`
	Selector    string `json:"selector,omitempty"`
	URL         string `json:"url,omitempty"`
	NetworkIdle bool   `json:"networkIdle,omitempty"`
	Human       string `json:"human,omitempty"`
	TimeoutMs   int    `json:"timeoutMs,omitempty" range:"0..570000" doc:"Default 10000; human 300000"`
	place
}

func (a *waitArgs) check() error {
	if countTrue(a.Text != "", a.TextGone != "", a.Selector != "", a.URL != "", a.NetworkIdle, a.Human != "") != 1 {
		return invalid("give exactly one thing to wait for", "one of text, textGone, selector, url, networkIdle and human")
	}
	return nil
}

func (a *waitArgs) limit() time.Duration {
	if a.Human != "" {
		return cmp.Or(milliseconds(a.TimeoutMs), humanWait)
	}
	return cmp.Or(milliseconds(a.TimeoutMs), defaultWait)
}

func (a *waitArgs) timeout(*settings.Settings) time.Duration { return a.limit() + setupTime }

func (a *waitArgs) condition(tab *target.Tab) (what string, wait func(context.Context) error) {
	switch {
	case a.Text != "":
		return fmt.Sprintf("the text %q", a.Text), func(ctx context.Context) error { return tab.WaitText(ctx, a.Text, true) }
	case a.TextGone != "":
		return fmt.Sprintf("the text %q to go", a.TextGone), func(ctx context.Context) error { return tab.WaitText(ctx, a.TextGone, false) }
	case a.Selector != "":
		return fmt.Sprintf("selector %q to show", a.Selector), func(ctx context.Context) error { return tab.WaitSelector(ctx, a.Selector, true) }
	case a.URL != "":
		return fmt.Sprintf("a URL with %q", a.URL), func(ctx context.Context) error { return tab.WaitURL(ctx, target.URLMatcher(a.URL)) }
	}
	return "the network to go idle", func(ctx context.Context) error { return tab.WaitNetworkIdle(ctx, networkCalm) }
}

func wait(ctx context.Context, c *Call, args *waitArgs) (any, error) {
	tab, err := c.page(ctx, lane.Use)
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
	return acted(&struct {
		Met      bool   `json:"met"`
		WaitedMs int64  `json:"waitedMs"`
		URL      string `json:"url"`
		effectsOnly
	}{true, time.Since(began).Milliseconds(), tab.ShownURL(), effectsOnly{effects}}, effects, err)
}

// awaitPage sits out the time for which a person holds the tab.
func awaitPage(ctx context.Context, tab *target.Tab, args *waitArgs) (*target.Effects, error) {
	what, condition := args.condition(tab)
	patience, cancel := context.WithTimeout(ctx, args.limit())
	defer cancel()
	for limit := args.limit(); ; {
		effects, err := tab.Observe(ctx, limit, what, condition)
		if !fault.Is(err, fault.Held) || tab.AwaitRelease(patience) != nil {
			return effects, err
		}
		end, _ := patience.Deadline()
		limit = max(time.Until(end), time.Second).Round(time.Millisecond)
	}
}

func awaitPerson(ctx context.Context, c *Call, tab *target.Tab, args *waitArgs) (*target.Effects, error) {
	if err := c.lane.Raise(ctx, tab); err != nil {
		return nil, err
	}
	patience, cancel := context.WithTimeout(ctx, args.limit())
	defer cancel()
	before := tab.Status().URL
	err := tab.AwaitHelp(patience, c.lane.Name, events.Cut(args.Human, maxMessage))
	if fault.Is(err, fault.Timeout) && ctx.Err() == nil {
		err = fault.New(fault.Timeout, "no person said within %v that they were done", args.limit()).
			Next("do not assume that it was done; ask the user to open the panel (cdp-node panel), and wait again")
	}
	if tab.Status().URL != before {
		return &target.Effects{Navigated: &target.Navigated{URL: tab.ShownURL()}}, err
	}
	return nil, err
}
