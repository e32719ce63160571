package tools

import (
	"context"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	Register(toolgw.Tool{
		Name: "chrome_dialog", Group: groupInteraction, Position: 7, Timeout: actionLimit,
		Traits:      toolgw.Traits{Acts: true}, // It does not queue: the call that has the turn may be waiting for the answer.
		Description: "Accept or dismiss the page's open alert, confirm or prompt. text answers a prompt.",
	}, answerDialog)
}

type dialogArgs struct {
	Accept bool    `json:"accept"`
	Text   *string `json:"text,omitempty" private:""`
	wire.Place
}

type dialogResult struct {
	Accepted bool           `json:"accepted"`
	Dialog   *events.Dialog `json:"dialog"`
}

func answerDialog(ctx context.Context, c *Call, args *dialogArgs) (*dialogResult, error) {
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	dialog, effects, err := page.AnswerDialog(ctx, tab, args.Accept, args.Text)
	c.Report(effects)
	if err != nil {
		return nil, err
	}
	return &dialogResult{Accepted: args.Accept, Dialog: dialog}, nil
}
