package harness

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/lane/daemon"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/tools"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// function is the node's side of a Python function. It is checked, bounded and
// journaled as a tool is, and can be called wherever browser_run can.
type function struct {
	tool *toolgw.Tool
	tab  tabNeed
	// unrecorded leaves a function that acts out of a script's recording.
	unrecorded bool
}

// tabNeed is what a function needs of its lane's tab.
type tabNeed int

const (
	presentTab tabNeed = iota
	anyTab             // A lane whose tab is gone gets a new one.
	noTab
)

// defineFunction defines the tool behind a function, under the name that the journal gives it.
func defineFunction[In, Out any](
	h *Host, name string, traits toolgw.Traits, run func(context.Context, *tools.Call, *In) (Out, error),
) *toolgw.Tool {
	return tools.Define(&h.set, toolgw.Tool{Name: name, Group: tools.GroupHarness, Timeout: wire.SetupTime, Traits: traits}, run)
}

// borrow gives a tool of the catalog as a function, which works even if that tool's own group is off.
func (h *Host) borrow(name string) *toolgw.Tool {
	tool, err := h.Catalog.Lookup(name)
	if err != nil {
		panic(err) // The names are constants.
	}
	borrowed := *tool
	borrowed.Group = tools.GroupHarness
	borrowed.Timeout = wire.SetupTime
	return &borrowed
}

func (h *Host) defineFunctions() map[string]function {
	acts, reads := tools.ActsInTurn, tools.ReadsInTurn
	return map[string]function{
		"tab":   {tool: h.borrow("chrome_tab"), tab: noTab},
		"click": {tool: h.borrow("chrome_click")},
		"input": {tool: h.borrow("chrome_input")},
		"type":  {tool: h.borrow("chrome_type")},

		"goto_url":     {tool: defineFunction(h, "chrome_navigate", acts, depart), tab: anyTab},
		"js":           {tool: defineFunction(h, "chrome_evaluate", acts, evaluateWhole), unrecorded: true},
		"type_text":    {tool: defineFunction(h, "type_text", acts, insertText)},
		"dispatch_key": {tool: defineFunction(h, "dispatch_key", acts, dispatchKey)},
		"upload_file":  {tool: defineFunction(h, "upload_file", acts, uploadFile)},
		"ax_click":     {tool: defineFunction(h, "ax_click", acts, clickControl)},
		"fill_field":   {tool: defineFunction(h, "fill_field", acts, fillNamed)},

		"own_tabs":           {tool: defineFunction(h, "own_tabs", reads, ownTabs), tab: noTab},
		"page_info":          {tool: defineFunction(h, "page_info", reads, pageInfo)},
		"iframe_target":      {tool: defineFunction(h, "iframe_target", reads, frameTarget)},
		"capture_screenshot": {tool: defineFunction(h, "capture_screenshot", reads, captureToFile)},
		"wait":               {tool: defineFunction(h, "wait", reads, waitInScript)},
		"ax_list":            {tool: defineFunction(h, "ax_list", reads, listControls)},
		"page_brief":         {tool: defineFunction(h, "page_brief", reads, briefPage)},
		"form_fields":        {tool: defineFunction(h, "form_fields", reads, listFields)},
	}
}

// scriptCaller lets the script of a call use tools and functions in that call's turn.
func (h *Host) scriptCaller(c *tools.Call, socket *daemon.Daemon) daemon.Caller {
	return func(ctx context.Context, isTool bool, name string, args jsonx.Raw) jsonx.Raw {
		request := wire.Request{
			Tool:    name,
			Args:    args,
			ID:      uuid.NewString(),
			Caller:  c.Tool.Name + " " + c.Request.ID,
			Lane:    c.LaneName(),
			WorkDir: c.Request.WorkDir,
			Turn:    c.TurnID(),
			Relay:   wire.Relay{Tenant: c.Request.Relay.Tenant},
		}
		if isTool {
			return c.Gateway.Begin(ctx, request)().Reply().JSON
		}
		return h.callFunction(ctx, c, socket, request).Reply().JSON
	}
}

func (h *Host) callFunction(ctx context.Context, c *tools.Call, socket *daemon.Daemon, request wire.Request) wire.Result {
	name := request.Tool
	f, known := h.functions[name]
	if !known {
		return wire.Failure(fault.New(fault.NotFound, "there is no function %.100q", name).Next("see docs/python.md"))
	}
	if err := f.prepareTab(ctx, socket); err != nil {
		return wire.Failure(err)
	}
	request.Tool = f.tool.Name
	result := c.Gateway.BeginTool(ctx, f.tool, request)()
	folder := socket.Recording()
	if folder == "" || !f.tool.Acts || f.unrecorded {
		return result
	}
	step := recordedStep{Time: time.Now().UTC(), Function: name, Outcome: cmp.Or(string(result.Code()), "ok")}
	if parsed, err := f.tool.Parse(c.Settings, request); err == nil {
		step.Args = parsed.Journaled(false)
		delete(step.Args, "key") // Single keys spell out typed text.
	}
	if err := step.save(ctx, c, folder); err != nil {
		return wire.Failure(fault.New(fault.Internal, "%s ran, but could not be recorded: %v", name, err).Next("call stop_recording()"))
	}
	return result
}

// prepareTab has the socket follow the events of the lane's tab, and replace one that the script closed.
func (f function) prepareTab(ctx context.Context, socket *daemon.Daemon) error {
	intent := lane.Script
	switch f.tab {
	case noTab:
		return nil
	case anyTab:
		intent = lane.Visit
	}
	_, err := socket.Tab(ctx, intent)
	if fault.Is(err, fault.TabClosed) {
		return nil // That is for the function to report.
	}
	return err
}

// recordedStep is a line of a recording's events.jsonl.
type recordedStep struct {
	Time     time.Time      `json:"time"`
	Function string         `json:"function" mask:"-"`
	Args     map[string]any `json:"args,omitempty"` // As the journal has them.
	Outcome  string         `json:"outcome" mask:"-"`
	URL      string         `json:"url,omitempty"`
	Frame    string         `json:"frame,omitempty" mask:"-"` // The file with the page's picture.
}

// save adds the step to the recording in folder, with a picture of the page.
func (step recordedStep) save(ctx context.Context, c *tools.Call, folder string) error {
	if tab := currentTab(c); tab != nil {
		step.URL = tab.ShownURL()
		if shot, err := takeScreenshot(ctx, tab, false, "jpeg", tools.MaxImageSide); err == nil { // There is none of a page behind a dialog.
			step.Frame = step.Time.Format("20060102-150405.000000") + ".jpg"
			if err := os.WriteFile(filepath.Join(folder, step.Frame), shot.Data, 0o600); err != nil {
				return err
			}
		}
	}
	line, err := jsonx.Marshal(c.Gateway.Log.Secrets.Value(step))
	if err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(folder, "events.jsonl"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Close())
}
