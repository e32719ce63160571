package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/lane/daemon"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/capture"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/actors/target/page/form"
	"github.com/cdp-node/cdp-node/internal/atomicfile"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/keys"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/tools"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// This file has the Python functions that drive the page without its outline.

type departArgs struct {
	URL string `json:"url"`
	wire.Place
}

type departure struct {
	FrameID   string `json:"frameId,omitempty" mask:"-"`
	LoaderID  string `json:"loaderId,omitempty" mask:"-"`
	ErrorText string `json:"errorText,omitempty"`
}

func depart(ctx context.Context, c *tools.Call, args *departArgs) (*departure, error) {
	if err := c.CheckURL(args.URL); err != nil {
		return nil, err
	}
	tab, err := c.Page(ctx, lane.Visit)
	if err != nil {
		return nil, err
	}
	if err := c.ConfineFiles(ctx, tab, args.URL); err != nil {
		return nil, err
	}
	arrival, err := page.Depart(ctx, tab, page.Destination{URL: args.URL, Discard: c.Lane.MayDiscard(tab.ID)})
	if err != nil {
		return nil, err
	}
	return &departure{FrameID: arrival.FrameID, LoaderID: arrival.LoaderID, ErrorText: arrival.ErrorText}, nil
}

func ownTabs(ctx context.Context, c *tools.Call, _ *wire.Place) (map[string]any, error) {
	status, err := c.Lane.Status(ctx)
	if err != nil {
		return nil, err
	}
	return map[string]any{"tabs": append([]string{}, status.Tabs...)}, nil
}

type jsArgs struct {
	Expression string `json:"expression" private:""`
	wire.Place
}

// evaluateWhole does not cut the value, since a program reads it.
func evaluateWhole(ctx context.Context, c *tools.Call, args *jsArgs) (*page.Value, error) {
	if args.TargetID != "" {
		for _, listed := range c.Browser().Known() {
			if listed.Tab == nil {
				continue
			}
			value, err := page.EvaluateInTarget(ctx, listed.Tab, args.TargetID, args.Expression)
			if !errors.Is(err, page.ErrNoFrame) {
				c.Use(listed.Tab)
				return value, err
			}
		}
	}
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	value, _, err := page.Evaluate(ctx, tab, args.Expression, true)
	return value, err
}

// As text, the answer needs no second round trip.
const pageInfoSource = `JSON.stringify({url: location.href, title: document.title, w: innerWidth, h: innerHeight, sx: scrollX, sy: scrollY,
	pw: document.documentElement?.scrollWidth ?? 0, ph: document.documentElement?.scrollHeight ?? 0})`

func pageInfo(ctx context.Context, c *tools.Call, _ *wire.Place) (any, error) {
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	value, _, err := page.Evaluate(ctx, tab, pageInfoSource, false)
	if dialog := daemon.Dialog(tab); dialog != nil {
		return map[string]any{"dialog": dialog}, nil
	}
	if err != nil {
		return nil, err
	}
	var info string
	if jsonx.Unmarshal(value.Value, &info) != nil {
		return nil, errors.New("the page has replaced JSON.stringify")
	}
	return new(jsonx.Raw(info)), nil
}

type textArgs struct {
	Text string `json:"text,omitempty" private:""`
	wire.Place
}

func frameTarget(ctx context.Context, c *tools.Call, args *textArgs) (map[string]any, error) {
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	id, err := page.FrameTarget(ctx, tab, args.Text)
	if id == "" {
		return nil, err
	}
	return map[string]any{"frame": id}, nil
}

func insertText(ctx context.Context, c *tools.Call, args *textArgs) (*struct{}, error) {
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	effects, err := form.InsertText(ctx, tab, args.Text)
	c.Report(effects)
	return nil, err
}

type dispatchArgs struct {
	Selector string `json:"selector"`
	Key      string `json:"key" private:""`
	Event    string `json:"event"`
	wire.Place
}

func dispatchKey(ctx context.Context, c *tools.Call, args *dispatchArgs) (*page.Value, error) {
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
	wire.Place
}

// uploadFile takes any file unless file-root is set, since the script could read it anyway.
func uploadFile(ctx context.Context, c *tools.Call, args *uploadArgs) (*struct{}, error) {
	entry := form.Entry{Locator: page.Locator{Selector: args.Selector}, Files: []files.Upload{}}
	for _, file := range args.Files {
		policy := c.Files()
		if len(c.Settings.FileRoot) == 0 {
			resolved, _ := filepath.EvalSymlinks(file) // Uploadable reports a file that is not there.
			policy.Roots = []string{filepath.Dir(cmp.Or(resolved, file))}
		}
		upload, err := policy.Uploadable(file)
		if err != nil {
			return nil, err
		}
		entry.Files = append(entry.Files, upload)
	}
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	_, effects, err := form.Fill(ctx, tab, []form.Entry{entry})
	c.Report(effects)
	return nil, err
}

type capturedFile struct {
	Path string `json:"path" mask:"-"`
}

type captureArgs struct {
	Path   string `json:"path,omitempty"`
	Full   bool   `json:"full,omitempty"`
	MaxDim int    `json:"maxDim,omitempty" range:"1..100000"`
	wire.Place
}

func takeScreenshot(ctx context.Context, tab *target.Tab, full bool, format string, maxSide int) (*capture.Image, error) {
	framing, err := capture.Frame(ctx, tab, page.Locator{}, full)
	if err != nil {
		return nil, err
	}
	defer framing.Release(ctx)
	return framing.Screenshot(ctx, capture.Encoding{Format: format, Quality: 80}, maxSide)
}

func captureToFile(ctx context.Context, c *tools.Call, args *captureArgs) (*capturedFile, error) {
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	shot, err := takeScreenshot(ctx, tab, args.Full, "png", min(cmp.Or(args.MaxDim, capture.MaxSide), capture.MaxSide))
	if err != nil {
		return nil, err
	}
	if args.Path == "" {
		args.Path, err = files.Write(c.Settings, "screenshot-*.png", shot.Data)
	} else if err = atomicfile.Write(args.Path, shot.Data); err != nil {
		err = toolgw.Invalid(err.Error(), "give a path in a folder that exists")
	}
	return &capturedFile{Path: args.Path}, err
}

type scriptWaitArgs struct {
	Until    string  `json:"until" enum:"load|element|networkIdle|urlChange"`
	Seconds  float64 `json:"timeout"`
	Selector string  `json:"selector,omitempty"`
	Visible  bool    `json:"visible,omitempty"`
	IdleMs   float64 `json:"idleMs,omitempty"`
	URL      string  `json:"url,omitempty"`
	wire.Place
}

func (*scriptWaitArgs) Timeout(*settings.Settings) time.Duration { return wire.MaxWork }

const (
	// shortestWait is enough for one look at the page.
	shortestWait = 250 * time.Millisecond
	// timeToReport is what a wait leaves of its script's time, so that the script hears of the timeout.
	timeToReport = time.Second
)

func waitInScript(ctx context.Context, c *tools.Call, args *scriptWaitArgs) (map[string]any, error) {
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	deadline, _ := ctx.Deadline()
	wanted := time.Duration(min(args.Seconds, wire.MaxWork.Seconds()) * float64(time.Second))
	limit := max(shortestWait, min(wanted, time.Until(deadline)-timeToReport))
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	result := map[string]any{}
	switch args.Until {
	case "load":
		err = page.WaitLoad(bounded, tab)
	case "element":
		err = page.WaitSelector(bounded, tab, args.Selector, args.Visible)
	case "networkIdle":
		err = page.WaitNetworkIdle(bounded, tab, time.Duration(args.IdleMs)*time.Millisecond)
	case "urlChange":
		result["url"], err = page.WaitURLChange(bounded, tab, cmp.Or(args.URL, tab.Status().URL))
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
