package tools

import (
	"context"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/debug"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	Register(toolgw.Tool{
		Name: "chrome_breakpoint", Group: groupDebug, Position: 2, Timeout: 30 * time.Second,
		Description: "Manage JavaScript breakpoints in the page, or list its scripts. " +
			"set takes part of the URL of a script or source-mapped file, and a line, counted from 1.",
	}, manageBreakpoints)
}

const maxScriptsListed = 200

type breakpointArgs struct {
	Action    string `json:"action" enum:"set|list|remove|clear|scripts"`
	URL       string `json:"url,omitempty"`
	Line      int    `json:"line,omitempty" range:"1..100000000"`
	Column    int    `json:"column,omitempty" range:"1..1000000000"`
	Condition string `json:"condition,omitempty" private:""`
	ID        string `json:"id,omitempty" doc:"For remove"`
	wire.Place
}

func (a *breakpointArgs) CheckArgs() error {
	switch {
	case a.Action == "set" && (a.URL == "" || a.Line == 0):
		return toolgw.Invalid("set needs a url and a line", "the scripts action lists the URLs; lines count from 1")
	case a.Action == "remove" && a.ID == "":
		return toolgw.Invalid("remove needs an id", "the list action gives each breakpointId")
	}
	return nil
}

type breakpointsResult struct {
	Breakpoints []debug.BreakpointState `json:"breakpoints"`
}

type scriptsResult struct {
	Scripts []*debug.Script `json:"scripts"`
	More    bool            `json:"more,omitempty"`
	Hint    string          `json:"hint,omitempty"`
}

type breakpointSet struct {
	Breakpoint      debug.BreakpointState `json:"breakpoint"`
	Hint            string                `json:"hint,omitempty"`
	SourceMapErrors []string              `json:"sourceMapErrors,omitempty"`
}

type breakpointRemoved struct {
	Removed bool `json:"removed"`
}

type breakpointsCleared struct {
	Cleared bool     `json:"cleared"`
	Removed []string `json:"removed" mask:"-"`
}

func manageBreakpoints(ctx context.Context, c *Call, args *breakpointArgs) (any, error) {
	tab, err := c.debuggedPage(ctx)
	if err != nil {
		return nil, err
	}
	var result any
	switch args.Action {
	case "list":
		all, err := tab.Debugger().Breakpoints(ctx)
		if err != nil {
			return nil, err
		}
		return &breakpointsResult{all}, nil
	case "scripts":
		return listScripts(ctx, tab, args.URL)
	case "set":
		result, err = setBreakpoint(ctx, tab, args)
	case "remove":
		result, err = removeBreakpoint(ctx, tab, args.ID)
	case "clear":
		var removed []string
		removed, err = tab.Debugger().RemoveBreakpoints(ctx, "")
		result = &breakpointsCleared{Cleared: true, Removed: append([]string{}, removed...)}
	}
	if err != nil {
		return nil, err
	}
	return result, c.Lane.SaveBreakpoints(ctx, tab)
}

func setBreakpoint(ctx context.Context, tab *target.Tab, args *breakpointArgs) (*breakpointSet, error) {
	set, err := tab.Debugger().SetBreakpoint(ctx, target.Breakpoint{URL: args.URL, Line: args.Line, Column: args.Column, Condition: args.Condition})
	if err != nil {
		return nil, err
	}
	result := &breakpointSet{Breakpoint: set}
	if !set.Bound {
		result.Hint = "no loaded script has code there; it binds when one does, and the scripts action lists those loaded"
		result.SourceMapErrors, err = tab.Debugger().MapFailures(ctx)
	}
	return result, err
}

func removeBreakpoint(ctx context.Context, tab *target.Tab, id string) (*breakpointRemoved, error) {
	removed, err := tab.Debugger().RemoveBreakpoints(ctx, id)
	if err != nil {
		return nil, err
	}
	if len(removed) == 0 {
		return nil, fault.New(fault.NotFound, "there is no breakpoint %q", id).Next("the list action gives each breakpointId")
	}
	return &breakpointRemoved{Removed: true}, nil
}

func listScripts(ctx context.Context, tab *target.Tab, urlPart string) (*scriptsResult, error) {
	all, err := tab.Debugger().Scripts(ctx)
	if err != nil {
		return nil, err
	}
	scripts := []*debug.Script{}
	for _, script := range all {
		if strings.Contains(script.URL, urlPart) {
			scripts = append(scripts, script)
		}
	}
	if len(scripts) > maxScriptsListed {
		return &scriptsResult{Scripts: scripts[:maxScriptsListed], More: true, Hint: "narrow the list with url"}, nil
	}
	return &scriptsResult{Scripts: scripts}, nil
}
