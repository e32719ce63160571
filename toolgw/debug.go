package toolgw

import (
	"context"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/fault"
)

const maxScriptsListed = 200

func debugTools() []*Tool {
	const group = "debug"
	return []*Tool{
		define(Tool{Name: "chrome_debug", Group: group, Timeout: 30 * time.Second, Observes: true,
			Description: "Control the page's JavaScript debugger. A stop comes back with its call frames, source line and local variables; eval runs in a paused frame."}, debug),
		define(Tool{Name: "chrome_breakpoint", Group: group, Timeout: 30 * time.Second, Observes: true,
			Description: "Manage JavaScript breakpoints in the page, or list its scripts. set takes part of the URL of a script or source-mapped file, and a line, counted from 1."}, breakpoints),
	}
}

// debuggedPage is page with the debugger on.
func (c *Call) debuggedPage(ctx context.Context) (*target.Tab, error) {
	tab, err := c.page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	return tab, tab.Debug(ctx)
}

type debugArgs struct {
	Action     string `json:"action" enum:"status|pause|resume|step_into|step_over|step_out|eval"`
	Expression string `json:"expression,omitempty" private:""`
	Frame      int    `json:"frame,omitempty" doc:"0 is the top"`
	place
}

func (a *debugArgs) check() error {
	if (a.Action == "eval") != (a.Expression != "") {
		return invalid("eval, and only eval, takes an expression", "give action eval with an expression, or another action without")
	}
	return nil
}

type debugResult struct {
	Paused bool `json:"paused"`
	*target.Pause
	SourceLine string         `json:"sourceLine,omitempty"`
	Locals     map[string]any `json:"locals,omitempty"`
	Resumed    bool           `json:"resumed,omitempty"`
	*target.Value
	Effects *target.Effects `json:"effects,omitempty"`
	Hint    string          `json:"hint,omitempty"`
}

func debug(ctx context.Context, c *Call, args *debugArgs) (*debugResult, error) {
	tab, err := c.debuggedPage(ctx)
	if err != nil {
		return nil, err
	}
	result, hint := &debugResult{}, ""
	switch args.Action {
	case "eval":
		ctx, cancel := context.WithTimeout(ctx, defaultEvaluate)
		defer cancel()
		value, err := tab.EvaluateInFrame(ctx, args.Expression, args.Frame)
		return &debugResult{Paused: tab.Status().Pause != nil, Value: c.valueResult(value, nil).Value}, err
	case "pause":
		err, hint = tab.Interrupt(ctx), "no script is running; the page will stop at its next statement, unless you resume"
	case "resume":
		result.Effects, err = tab.Resume(ctx)
		result.Resumed = err == nil
	case "step_into", "step_over", "step_out":
		direction := strings.TrimPrefix(args.Action, "step_")
		err, hint = tab.Step(ctx, strings.ToUpper(direction[:1])+direction[1:]), "the script ran to its end, or is waiting for something"
	}
	if err != nil {
		return nil, err
	}
	if result.Pause = tab.Status().Pause; result.Pause == nil {
		result.Hint = hint
		return result, nil
	}
	result.Paused, result.Pause = true, tab.OriginalPause(ctx, result.Pause)
	result.SourceLine, result.Locals = tab.Inspect(ctx, result.Pause)
	return result, nil
}

type breakpointArgs struct {
	Action    string `json:"action" enum:"set|list|remove|clear|scripts"`
	URL       string `json:"url,omitempty"`
	Line      int    `json:"line,omitempty" range:"1..100000000"`
	Column    int    `json:"column,omitempty" range:"1..1000000000"`
	Condition string `json:"condition,omitempty" private:""`
	ID        string `json:"id,omitempty" doc:"For remove"`
	place
}

func (a *breakpointArgs) check() error {
	switch {
	case a.Action == "set" && (a.URL == "" || a.Line == 0):
		return invalid("set needs a url and a line", "the scripts action lists the URLs; lines count from 1")
	case a.Action == "remove" && a.ID == "":
		return invalid("remove needs an id", "the list action gives each breakpointId")
	}
	return nil
}

func breakpoints(ctx context.Context, c *Call, args *breakpointArgs) (map[string]any, error) {
	tab, err := c.debuggedPage(ctx)
	if err != nil {
		return nil, err
	}
	result := map[string]any{}
	switch args.Action {
	case "list":
		return map[string]any{"breakpoints": tab.Breakpoints()}, nil
	case "scripts":
		return listScripts(tab, args.URL), nil
	case "set":
		var set target.BreakpointState
		set, err = tab.SetBreakpoint(ctx, target.Breakpoint{URL: args.URL, Line: args.Line, Column: args.Column, Condition: args.Condition})
		if result["breakpoint"] = set; !set.Bound {
			result["hint"] = "no loaded script has code there; it binds when one does, and the scripts action lists those loaded"
			if failures := tab.MapFailures(); len(failures) > 0 {
				result["sourceMapErrors"] = failures
			}
		}
	case "remove":
		var removed []string
		if removed, err = tab.RemoveBreakpoints(ctx, args.ID); len(removed) == 0 {
			return nil, fault.New(fault.NotFound, "there is no breakpoint %q", args.ID).Next("the list action gives each breakpointId")
		}
		result["removed"] = true
	case "clear":
		var removed []string
		removed, err = tab.RemoveBreakpoints(ctx, "")
		result["cleared"], result["removed"] = true, append([]string{}, removed...)
	}
	if err != nil {
		return nil, err
	}
	return result, c.lane.SaveBreakpoints(ctx, tab)
}

func listScripts(tab *target.Tab, urlPart string) map[string]any {
	scripts := []*target.Script{}
	for _, script := range tab.Scripts() {
		if strings.Contains(script.URL, urlPart) {
			scripts = append(scripts, script)
		}
	}
	if len(scripts) > maxScriptsListed {
		return map[string]any{"scripts": scripts[:maxScriptsListed], "more": true, "hint": "narrow the list with url"}
	}
	return map[string]any{"scripts": scripts}
}
