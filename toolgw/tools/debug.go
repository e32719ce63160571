package tools

import (
	"context"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/debug"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	Register(toolgw.Tool{
		Name: "chrome_debug", Group: groupDebug, Position: 1, Timeout: 30 * time.Second,
		Description: "Control the page's JavaScript debugger. A stop comes back with its call frames, source line and local variables; " +
			"eval runs in a paused frame.",
	}, controlDebugger)
}

// debuggedPage is Page with the debugger on.
func (c *Call) debuggedPage(ctx context.Context) (*target.Tab, error) {
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	return tab, tab.Debugger().Enable(ctx)
}

type debugArgs struct {
	Action     string `json:"action" enum:"status|pause|resume|step_into|step_over|step_out|eval"`
	Expression string `json:"expression,omitempty" private:""`
	Frame      int    `json:"frame,omitempty" doc:"0 is the top"`
	wire.Place
}

func (a *debugArgs) CheckArgs() error {
	if (a.Action == "eval") != (a.Expression != "") {
		return toolgw.Invalid("eval, and only eval, takes an expression", "give action eval with an expression, or another action without")
	}
	return nil
}

type debugResult struct {
	Paused bool `json:"paused"`
	*debug.Pause
	SourceLine string         `json:"sourceLine,omitempty"`
	Locals     map[string]any `json:"locals,omitempty"`
	Resumed    bool           `json:"resumed,omitempty"`
	*page.Value
	Hint string `json:"hint,omitempty"`
}

func controlDebugger(ctx context.Context, c *Call, args *debugArgs) (*debugResult, error) {
	tab, err := c.debuggedPage(ctx)
	if err != nil {
		return nil, err
	}
	hintIfRunning := ""
	switch args.Action {
	case "eval":
		ctx, cancel := context.WithTimeout(ctx, defaultEvaluate)
		defer cancel()
		value, err := page.EvaluateInCallFrame(ctx, tab, args.Expression, args.Frame)
		return &debugResult{Paused: tab.Status().Pause != nil, Value: c.trimValue(value)}, err
	case "pause":
		err = tab.Debugger().Pause(ctx)
		hintIfRunning = "no script is running; the page will stop at its next statement, unless you resume"
	case "resume":
		var effects *target.Effects
		effects, err = page.Resume(ctx, tab)
		c.Report(effects)
	case "step_into", "step_over", "step_out":
		direction := strings.TrimPrefix(args.Action, "step_")
		err = tab.Debugger().Step(ctx, strings.ToUpper(direction[:1])+direction[1:])
		hintIfRunning = "the script ran to its end, or is waiting for something"
	}
	if err != nil {
		return nil, err
	}
	result := &debugResult{Resumed: args.Action == "resume"}
	pause := tab.Status().Pause
	if pause == nil {
		result.Hint = hintIfRunning
		return result, nil
	}
	result.Paused = true
	result.Pause = tab.Debugger().OriginalPause(ctx, pause)
	result.SourceLine, result.Locals = tab.Debugger().Inspect(ctx, result.Pause)
	return result, nil
}
