package tools

import (
	"context"
	"time"
	"unicode/utf16"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/actors/target/page/form"
	"github.com/cdp-node/cdp-node/internal/mask"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	Register(toolgw.Tool{
		Name: "chrome_type", Group: groupInteraction, Position: 4, Timeout: actionLimit, Traits: ActsInTurn,
		Description: "Type real keys into a page element, or at the focus, keeping its text. \\n presses Enter.",
	}, typeText)
}

// timePerKey is added to a call's bound for each byte of its text.
const timePerKey = 10 * time.Millisecond

type typeArgs struct {
	Text string `json:"text" private:""`
	page.Locator
	wire.Place
}

func (a *typeArgs) CheckArgs() error { return checkOptional(a.Locator) }

func (a *typeArgs) Timeout(*settings.Settings) time.Duration {
	return min(wire.MaxWork, actionLimit+time.Duration(len(a.Text))*timePerKey)
}

type typeResult struct {
	Typed  bool `json:"typed"`
	Length int  `json:"length"` // As JavaScript counts.
	form.ReadBack
}

func typeText(ctx context.Context, c *Call, args *typeArgs) (*typeResult, error) {
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	after, effects, err := form.TypeText(ctx, tab, args.Locator, args.Text)
	c.Report(effects)
	if after.Value == mask.Masked {
		c.JournalArgs()["text"] = mask.Masked
	}
	if err != nil {
		return nil, err
	}
	return &typeResult{Typed: true, Length: len(utf16.Encode([]rune(args.Text))), ReadBack: after}, nil
}
