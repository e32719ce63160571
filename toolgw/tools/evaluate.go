package tools

import (
	"cmp"
	"context"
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
		Name: "chrome_evaluate", Group: groupNavigation, Position: 2, Timeout: 45 * time.Second, Traits: ActsInTurn,
		Description: "Run JavaScript in the page, or a frame's targetId, and return its value. Top-level await works. While paused, it runs in the top call frame.",
	}, evaluate)
}

const defaultEvaluate = 15 * time.Second

type evaluateArgs struct {
	Expression   string `json:"expression" private:""`
	AwaitPromise *bool  `json:"awaitPromise,omitempty"`
	TimeoutMs    int    `json:"timeoutMs,omitempty" range:"0..570000" doc:"Default 15000"`
	wire.Place
}

func (a *evaluateArgs) limit() time.Duration {
	return cmp.Or(milliseconds(a.TimeoutMs), defaultEvaluate)
}

func (a *evaluateArgs) Timeout(*settings.Settings) time.Duration { return a.limit() + wire.SetupTime }

func evaluate(ctx context.Context, c *Call, args *evaluateArgs) (*page.Value, error) {
	frame := c.frameByID(ctx, c.Place.TargetID)
	if frame != nil {
		c.Place.TargetID = frame.Tab.ID
	} else if c.isFrameTarget(c.Place.TargetID) { // Chrome keeps a frame's target for a while after its page has gone.
		return nil, fault.New(fault.NotFound, "no recorded tab has the frame %s", c.Place.TargetID).
			Next("take a frame's id from chrome_list_targets, or give its page's targetId")
	}
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	bounded, cancel := context.WithTimeout(ctx, args.limit())
	defer cancel()
	value, effects, err := args.run(bounded, tab, frame)
	c.Report(effects)
	ranOut := bounded.Err() != nil && ctx.Err() == nil
	if err != nil && ranOut && !fault.Is(err, fault.Busy) {
		err = tab.Unstick()
	}
	return c.trimValue(value), err
}

func (a *evaluateArgs) run(ctx context.Context, tab *target.Tab, frame *target.Document) (*page.Value, *target.Effects, error) {
	awaitPromise := valueOr(a.AwaitPromise, true)
	if frame != nil {
		return page.EvaluateInFrame(ctx, frame, a.Expression, awaitPromise)
	}
	return page.Evaluate(ctx, tab, a.Expression, awaitPromise)
}

// trimValue cuts a value, which may be nil, down to the limits.
func (c *Call) trimValue(value *page.Value) *page.Value {
	if value != nil {
		value.Value = c.Trim(value.Value)
		value.ExceptionDetails = events.Cut(value.ExceptionDetails, events.MaxText)
	}
	return value
}
