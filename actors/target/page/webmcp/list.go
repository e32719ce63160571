// Package webmcp lists and calls the tools that a page offers through WebMCP.
package webmcp

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/jsvalue"
)

//go:embed webmcp.js
var listSource string

// Tool is a tool that a page offers.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema jsonx.Raw       `json:"inputSchema,omitempty"`
	Annotations map[string]bool `json:"annotations,omitempty"`
	Form        bool            `json:"form,omitempty"`
	// FrameID and FrameURL are set for a tool that is not the top page's.
	FrameID  string `json:"frameId,omitempty" mask:"-"`
	FrameURL string `json:"frameUrl,omitempty"`

	document *target.Document
}

// AwaitsSubmit reports whether a call only fills the tool's form in.
func (t *Tool) AwaitsSubmit() bool { return t.Form && !t.Annotations["autosubmit"] }

// announcedTool is a tool as Chrome describes it.
type announcedTool struct {
	Tool
	FormID int `json:"backendNodeId"`
}

func (a announcedTool) in(d *target.Document) Tool {
	tool := a.Tool
	tool.document = d
	tool.Form = a.FormID != 0
	tool.FrameID = ""
	if !d.IsMain() {
		tool.FrameID = d.FrameID
		tool.FrameURL = target.CleanURL(d.URL)
	}
	maps.DeleteFunc(tool.Annotations, func(_ string, on bool) bool { return !on })
	return tool
}

// List gives the tools of the page and its frames. With none, it fails if that is for want of WebMCP.
func List(ctx context.Context, tab *target.Tab) (tools []Tool, err error) {
	documents, err := tab.Frames().All(ctx)
	if err != nil {
		return nil, err
	}
	for _, d := range documents {
		find := askChrome
		if d.FrameID != d.Session.TargetID { // Chrome announces only the tools of a session's top frame.
			find = askDocument
		}
		found, err := find(ctx, page.Document{Document: d})
		frameWentAway := !d.IsMain() && tab.Status().Gone == nil && fault.Is(err, fault.StaleRef, fault.Protocol, fault.TabClosed)
		if err != nil && !frameWentAway {
			return nil, err
		}
		slices.SortFunc(found, func(a, b announcedTool) int { return cmp.Compare(a.Name, b.Name) })
		for _, tool := range found {
			tools = append(tools, tool.in(d))
		}
	}
	if len(tools) == 0 {
		return nil, checkSupport(ctx, tab)
	}
	return tools, nil
}

func askChrome(ctx context.Context, d page.Document) ([]announcedTool, error) {
	own, detach, err := d.Session.Attach(ctx, d.FrameID)
	if err != nil {
		return nil, target.ErrMovedOn
	}
	defer detach()
	var mu sync.Mutex
	var tools []announcedTool
	own.Handle(func(event cdpconn.Event) {
		var added struct{ Tools []announcedTool }
		if event.Method != "WebMCP.toolsAdded" || jsonx.Unmarshal(event.Params, &added) != nil {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		tools = append(tools, slices.DeleteFunc(added.Tools, func(tool announcedTool) bool { return tool.FrameID != d.FrameID })...)
	})
	err = d.Tab.Call(ctx, own, 0, "WebMCP.enable", nil, nil)
	if refusal, refused := errors.AsType[*cdpconn.Error](err); refused && refusal.UnknownMethod() {
		return nil, fault.New(fault.Unsupported, "this Chrome has no WebMCP in its DevTools protocol").Next("use a newer Chrome; version 156 has it")
	}
	mu.Lock()
	defer mu.Unlock()
	return slices.Clone(tools), err
}

func askDocument(ctx context.Context, d page.Document) (tools []announcedTool, err error) {
	world, err := d.IsolatedWorld(ctx)
	if err != nil {
		return nil, err
	}
	bounded, cancel := context.WithTimeout(ctx, 3*page.FrameLimit)
	defer cancel()
	var got jsvalue.Evaluation
	args := runtime.NewEvaluateArgs(page.OwnScript("(" + listSource + ")()")).
		SetContextID(world.ContextID).SetAwaitPromise(true).SetReturnByValue(true).SetSilent(true)
	err = d.Command(bounded, 0, "Runtime.evaluate", args, &got)
	if bounded.Err() != nil && ctx.Err() == nil {
		// Chrome now and then loses a frame that uses WebMCP in its first moments. It then has no tools, and never says so.
		return nil, nil
	}
	if err == nil && got.Exception == nil { // It throws in a frame that may have no tools.
		err = jsonx.Unmarshal(got.Result.Value, &tools)
	}
	return tools, err
}

const supportSource = `"modelContext" in Document.prototype || "modelContext" in Navigator.prototype ? "on"
	: isSecureContext ? "off" : "insecure"`

func checkSupport(ctx context.Context, tab *target.Tab) error {
	var got jsvalue.Evaluation
	if err := tab.Call(ctx, tab.Session(), 0, "Runtime.evaluate", runtime.NewEvaluateArgs(supportSource).SetSilent(true), &got); err != nil {
		return err
	}
	switch got.Result.Text() {
	case "on":
		return nil
	case "insecure":
		return fault.New(fault.Unsupported, "WebMCP needs a secure page, which %s is not", tab.ShownURL()).
			Next("open the site over https, or on localhost")
	}
	return fault.New(fault.Unsupported, "WebMCP is switched off in this Chrome: the page has no document.modelContext").
		Next("Chrome must start with --enable-features=WebMCP; " +
			"the node adds that to a Chrome that it launches while the groups setting has webmcp=true")
}
