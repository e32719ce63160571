package tools

import (
	"context"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target/page/form"
	"github.com/cdp-node/cdp-node/actors/target/page/pointer"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/keys"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	Register(toolgw.Tool{
		Name: "chrome_click", Group: groupInteraction, Position: 2, Timeout: actionLimit, Traits: ActsInTurn,
		Description: "Click an element of the page, or the point x, y. Scrolls to it, fails if it is covered, " +
			"and returns the effects: navigation, errors, failed requests, dialogs, tabs.",
	}, click)
}

type clickArgs struct {
	pointArgs
	Button    string   `json:"button,omitempty" enum:"left|right|middle"`
	Count     int      `json:"count,omitempty" range:"1..3"`
	Modifiers []string `json:"modifiers,omitempty" doc:"Such as Shift"`
	wire.Place
}

func (a *clickArgs) CheckArgs() error {
	if _, err := keys.Modifiers(a.Modifiers); err != nil {
		return err
	}
	return a.checkSpot()
}

type clickResult struct {
	Clicked bool `json:"clicked"`
	pointer.Hit
	form.Doubt
}

func click(ctx context.Context, c *Call, args *clickArgs) (*clickResult, error) {
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	modifiers, err := keys.Modifiers(args.Modifiers)
	if err != nil {
		return nil, err
	}
	clicked, effects, err := pointer.Click(ctx, tab, args.spot(), pointer.Press{Button: args.Button, Count: args.Count, Modifiers: modifiers})
	c.Report(effects)
	if err != nil {
		return nil, err
	}
	result := &clickResult{Clicked: true, Hit: clicked.Hit, Doubt: form.Unverified(clicked.Note)}
	result.Classes = events.Cut(result.Classes, 200)
	return result, nil
}
