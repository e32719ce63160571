package toolgw

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/lane/daemon"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/keys"
	"github.com/cdp-node/cdp-node/internal/settings"
)

// function is the node's side of a Python function. It is checked, bounded and
// journaled as a tool is, and can be called wherever browser_run can.
type function struct {
	*Tool
	// visits says that a lane whose tab is gone gets a new one; tabless, that it needs none.
	visits, tabless bool
	acts            bool // It is part of a recording.
}

func reads[In, Out any](name string, run func(context.Context, *Call, *In) (Out, error)) function {
	return function{Tool: define(Tool{Name: name, Group: harnessGroup, Timeout: setupTime, Passive: true}, run)}
}

func acts[In, Out any](name string, run func(context.Context, *Call, *In) (Out, error)) function {
	f := reads(name, run)
	f.acts, f.Passive = true, false
	return f
}

var functions = sync.OnceValue(func() map[string]function {
	gotoURL, tab := acts("chrome_navigate", depart), acts("chrome_tab", manageTab)
	gotoURL.visits, tab.tabless = true, true
	own, js := reads("own_tabs", ownTabs), reads("chrome_evaluate", evaluateWhole)
	own.tabless, js.Passive = true, false
	return map[string]function{
		"goto_url": gotoURL, "tab": tab, "own_tabs": own,
		"click": acts("chrome_click", click), "input": acts("chrome_input", sendInput), "type": acts("chrome_type", typeText),
		"js": js, "page_info": reads("page_info", pageInfo), "iframe_target": reads("iframe_target", frameTarget),
		"type_text": acts("type_text", insertText), "dispatch_key": acts("dispatch_key", dispatchKey), "upload_file": acts("upload_file", uploadFile),
		"capture_screenshot": reads("capture_screenshot", captureToFile), "wait": reads("wait", waitInScript),
		"ax_list": reads("ax_list", listControls), "ax_click": acts("ax_click", clickControl), "page_brief": reads("page_brief", briefPage),
		"form_fields": reads("form_fields", listFields), "fill_field": acts("fill_field", fillNamed),
	}
})

// scriptCaller lets the call's script call tools and functions in its turn.
func (c *Call) scriptCaller(d *daemon.Daemon) daemon.Caller {
	return func(ctx context.Context, isTool bool, name string, args jsonx.Raw) jsonx.Raw {
		request := Request{Tool: name, Args: args, ID: uuid.NewString(), Caller: c.Tool + " " + c.ID, Lane: c.lane.Name, WorkDir: c.WorkDir, Turn: c.ownTurn()}
		if isTool {
			return c.gateway.scripts.begin(ctx, request)().JSON
		}
		f, known := functions()[name]
		if !known {
			return Failure(fault.New(fault.NotFound, "there is no function %.100q", name).Next("see docs/python.md")).JSON
		}
		// A tab that is gone is for the function to report. This one sees to its events, and replaces one that the script closed.
		if intent := map[bool]lane.Intent{false: lane.Script, true: lane.Visit}[f.visits]; !f.tabless {
			if _, err := d.Tab(ctx, intent); err != nil && !fault.Is(err, fault.TabClosed) {
				return Failure(err).JSON
			}
		}
		request.Tool, request.function = f.Name, f.Tool
		result := c.gateway.scripts.begin(ctx, request)()
		if folder := d.Recording(); folder != "" && f.acts {
			if err := c.record(ctx, folder, name, f.Tool, args, result); err != nil {
				return Failure(fault.New(fault.Internal, "%s ran, but could not be recorded: %v", name, err).Next("call stop_recording()")).JSON
			}
		}
		return result.JSON
	}
}

// record adds an action to a recording: a line with its arguments as the journal has them, and a picture.
func (c *Call) record(ctx context.Context, folder, name string, tool *Tool, args jsonx.Raw, result Result) error {
	now := time.Now().UTC()
	line := map[string]any{"time": now, "function": name, "outcome": cmp.Or(string(result.Code), "ok")}
	if _, plain, err := tool.decode(args); err == nil {
		delete(plain, "key") // Single keys spell out typed text.
		line["args"] = tool.Schema().journaled(plain, false)
	}
	if tab := c.gateway.Lanes.Browser.Recorded(c.lane.Record().Current); tab != nil {
		line["url"] = tab.ShownURL()
		if shot, err := capture(ctx, tab, false, "jpeg", maxImageSide); err == nil { // There is none of a page behind a dialog.
			frame := now.Format("20060102-150405.000000") + ".jpg"
			if err := os.WriteFile(filepath.Join(folder, frame), shot.Data, 0o600); err != nil {
				return err
			}
			line["frame"] = frame
		}
	}
	file, err := os.OpenFile(filepath.Join(folder, "events.jsonl"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	data, _ := jsonx.Marshal(c.gateway.Log.Secrets.Value(line))
	_, err = file.Write(append(data, '\n'))
	return errors.Join(err, file.Close())
}

type departArgs struct {
	URL string `json:"url"`
	place
}

func depart(ctx context.Context, c *Call, args *departArgs) (map[string]any, error) {
	if err := target.CheckURL(c.settings, c.files(), args.URL); err != nil {
		return nil, err
	}
	tab, err := c.page(ctx, lane.Visit)
	if err == nil {
		err = c.confineFiles(ctx, tab, args.URL)
	}
	if err != nil {
		return nil, err
	}
	arrival, err := tab.Depart(ctx, args.URL)
	if err != nil {
		return nil, err
	}
	result := map[string]any{"frameId": arrival.FrameID, "loaderId": arrival.LoaderID, "errorText": arrival.ErrorText}
	maps.DeleteFunc(result, func(_ string, value any) bool { return value == "" })
	return result, nil
}

func ownTabs(_ context.Context, c *Call, _ *place) (map[string]any, error) {
	return map[string]any{"tabs": append([]string{}, c.lane.Status().Tabs...)}, nil
}

type jsArgs struct {
	Expression string `json:"expression" private:""`
	place
}

// evaluateWhole does not cut the value, since a program reads it.
func evaluateWhole(ctx context.Context, c *Call, args *jsArgs) (*target.Value, error) {
	if args.TargetID != "" {
		for _, listed := range c.gateway.Lanes.Browser.Known() {
			if listed.Tab == nil {
				continue
			}
			if value, err := listed.Tab.EvaluateInTarget(ctx, args.TargetID, args.Expression); !errors.Is(err, target.ErrNoFrame) {
				c.use(listed.Tab)
				return value, err
			}
		}
	}
	tab, err := c.page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	value, _, err := tab.Evaluate(ctx, args.Expression, true)
	return value, err
}

// As text, the answer needs no second round trip.
const pageInfoSource = `JSON.stringify({url: location.href, title: document.title, w: innerWidth, h: innerHeight, sx: scrollX, sy: scrollY,
	pw: document.documentElement?.scrollWidth ?? 0, ph: document.documentElement?.scrollHeight ?? 0})`

func pageInfo(ctx context.Context, c *Call, _ *place) (any, error) {
	tab, err := c.page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	value, _, err := tab.Evaluate(ctx, pageInfoSource, false)
	if dialog := daemon.Dialog(tab); dialog != nil {
		return map[string]any{"dialog": dialog}, nil
	}
	var info string
	if err != nil || jsonx.Unmarshal(value.Value, &info) != nil {
		return nil, cmp.Or(err, errors.New("the page has replaced JSON.stringify"))
	}
	return new(jsonx.Raw(info)), nil
}

type textArgs struct {
	Text string `json:"text,omitempty" private:""`
	place
}

func frameTarget(ctx context.Context, c *Call, args *textArgs) (map[string]any, error) {
	tab, err := c.page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	if id := tab.FrameTarget(args.Text); id != "" {
		return map[string]any{"frame": id}, nil
	}
	return nil, nil
}

func insertText(ctx context.Context, c *Call, args *textArgs) (*effectsOnly, error) {
	tab, err := c.page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	effects, err := tab.InsertText(ctx, args.Text)
	return &effectsOnly{effects}, err
}

type dispatchArgs struct {
	Selector string `json:"selector"`
	Key      string `json:"key" private:""`
	Event    string `json:"event"`
	place
}

func dispatchKey(ctx context.Context, c *Call, args *dispatchArgs) (*target.Value, error) {
	stroke, err := keys.Named(args.Key, 0)
	if err != nil {
		return nil, err
	}
	values, _ := jsonx.Marshal([]any{args.Selector, args.Event, map[string]any{
		"key": stroke.Key, "code": stroke.Code, "keyCode": stroke.KeyCode, "which": stroke.KeyCode, "bubbles": true, "cancelable": true}})
	return evaluateWhole(ctx, c, &jsArgs{Expression: fmt.Sprintf(`((selector, type, init) => {
		const element = document.querySelector(selector); element?.focus(); element?.dispatchEvent(new KeyboardEvent(type, init)) })(...%s)`, values)})
}

type uploadArgs struct {
	Selector string   `json:"selector"`
	Files    []string `json:"files"`
	place
}

// uploadFile takes any file unless file-root is set, since the script could read it anyway.
func uploadFile(ctx context.Context, c *Call, args *uploadArgs) (*effectsOnly, error) {
	entry := target.Entry{Locator: target.Locator{Selector: args.Selector}, Files: []target.Upload{}}
	for _, file := range args.Files {
		policy := c.files()
		if resolved, _ := filepath.EvalSymlinks(file); len(c.settings.FileRoot) == 0 {
			policy.Roots = []string{filepath.Dir(cmp.Or(resolved, file))}
		}
		path, size, err := policy.Readable(file)
		if err != nil {
			return nil, err
		}
		entry.Files = append(entry.Files, target.Upload{Path: path, Size: size})
	}
	tab, err := c.page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	_, effects, err := tab.Fill(ctx, []target.Entry{entry})
	return &effectsOnly{effects}, err
}

type captureArgs struct {
	Path   string `json:"path,omitempty"`
	Full   bool   `json:"full,omitempty"`
	MaxDim int    `json:"maxDim,omitempty" range:"1..100000"`
	place
}

func capture(ctx context.Context, tab *target.Tab, full bool, format string, maxSide int) (*target.Image, error) {
	framing, err := tab.Frame(ctx, target.Locator{}, full)
	if err != nil {
		return nil, err
	}
	return tab.Screenshot(ctx, framing, format, 80, maxSide)
}

func captureToFile(ctx context.Context, c *Call, args *captureArgs) (map[string]any, error) {
	tab, err := c.page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	shot, err := capture(ctx, tab, args.Full, "png", min(cmp.Or(args.MaxDim, target.MaxSide), target.MaxSide))
	if err != nil {
		return nil, err
	}
	if args.Path == "" {
		args.Path, err = files.Write(c.settings, "screenshot-*.png", shot.Data)
	} else if err = os.WriteFile(args.Path, shot.Data, 0o600); err != nil {
		err = invalid(err.Error(), "give a path in a folder that exists")
	}
	return map[string]any{"path": args.Path}, err
}

type scriptWaitArgs struct {
	Until    string  `json:"until" enum:"load|element|networkIdle|urlChange"`
	Timeout  float64 `json:"timeout"`
	Selector string  `json:"selector,omitempty"`
	Visible  bool    `json:"visible,omitempty"`
	IdleMs   float64 `json:"idleMs,omitempty"`
	URL      string  `json:"url,omitempty"`
	place
}

func (*scriptWaitArgs) timeout(*settings.Settings) time.Duration { return maxWork }

const (
	// shortestWait is enough for one look at the page.
	shortestWait = 250 * time.Millisecond
	// lastWords is what a wait leaves of its script's time, so that the script hears of the timeout.
	lastWords = time.Second
)

func waitInScript(ctx context.Context, c *Call, args *scriptWaitArgs) (map[string]any, error) {
	tab, err := c.page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	deadline, _ := ctx.Deadline()
	wanted := time.Duration(min(args.Timeout, maxWork.Seconds()) * float64(time.Second))
	limit := max(shortestWait, min(wanted, time.Until(deadline)-lastWords))
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	result := map[string]any{}
	switch args.Until {
	case "load":
		err = tab.WaitLoad(bounded)
	case "element":
		err = tab.WaitSelector(bounded, args.Selector, args.Visible)
	case "networkIdle":
		err = tab.WaitNetworkIdle(bounded, milliseconds(int(args.IdleMs)))
	case "urlChange":
		result["url"], err = tab.WaitURLChange(bounded, cmp.Or(args.URL, tab.Status().URL))
	}
	if err == nil || bounded.Err() == nil || ctx.Err() != nil {
		return result, err
	}
	failure := fault.New(fault.Timeout, "waited %v for %s at %s", limit.Round(100*time.Millisecond), args.Until, tab.ShownURL())
	if limit < wanted {
		return nil, failure.Next("the script's own time is nearly up; raise timeoutMs, or wait again in a new call")
	}
	return nil, failure.Next("see where the page is, or wait again")
}
