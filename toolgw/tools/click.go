package tools

import (
	"context"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target/page/pointer"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	register(toolgw.Tool{
		Name: "chrome_click", Group: groupInteraction, Position: 2, Timeout: actionLimit, Traits: ActsInTurn,
		Description: "Click an element of the page, or the point x, y. Scrolls to it, fails if it is covered, " +
			"and returns the effects: navigation, errors, failed requests, dialogs, tabs.",
	}, click)
}

type clickArgs struct {
	pointArgs
	Button string `json:"button,omitempty" enum:"left|right|middle"`
	Count  int    `json:"count,omitempty" range:"1..3"`
	wire.Place
}

func (a *clickArgs) CheckArgs() error { return a.checkSpot() }

type clickResult struct {
	Clicked bool `json:"clicked"`
	pointer.Hit
}

func click(ctx context.Context, c *Call, args *clickArgs) (*clickResult, error) {
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	hit, effects, err := pointer.Click(ctx, tab, args.spot(), pointer.Press{Button: args.Button, Count: args.Count})
	c.Report(effects)
	if err != nil {
		return nil, err
	}
	hit.Classes = events.Cut(hit.Classes, 200)
	return &clickResult{Clicked: true, Hit: hit}, nil
}
