package target

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

//go:embed webmcp.js
var pageToolsSource string

// PageTool is a tool that a page offers through WebMCP.
type PageTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema jsonx.Raw       `json:"inputSchema,omitempty"`
	Annotations map[string]bool `json:"annotations,omitempty"`
	Form        bool            `json:"form,omitempty"`
	// FrameID and FrameURL are set for a tool that is not the top page's.
	FrameID  string `json:"frameId,omitempty"`
	FrameURL string `json:"frameUrl,omitempty"`

	document *document
}

type announcedTool struct {
	PageTool
	FormID int `json:"backendNodeId"`
}

// PageTools lists the tools of the page and its frames. With none, it fails if that is for want of WebMCP.
func (t *Tab) PageTools(ctx context.Context) (tools []PageTool, err error) {
	documents, err := t.documents(ctx)
	if err != nil {
		return nil, err
	}
	for _, d := range documents {
		find, url := t.announcedTools, ""
		if d.frameID != d.session.targetID { // Chrome announces only those of a session's top frame.
			find = t.frameTools
		}
		found, err := find(ctx, d)
		if err != nil && (d.frameID == t.ID || !errors.Is(t.movedOn(err), errMovedOn)) {
			return nil, err
		}
		_ = t.actor.Ask(func(*state) { url = d.url })
		slices.SortFunc(found, func(a, b announcedTool) int { return cmp.Compare(a.Name, b.Name) })
		for _, tool := range found {
			maps.DeleteFunc(tool.Annotations, func(_ string, on bool) bool { return !on })
			if tool.document, tool.Form, tool.FrameID = d, tool.FormID != 0, ""; d.frameID != t.ID {
				tool.FrameID, tool.FrameURL = d.frameID, cleanURL(url)
			}
			tools = append(tools, tool.PageTool)
		}
	}
	if len(tools) == 0 {
		err = t.checkWebMCP(ctx)
	}
	return tools, err
}

func (t *Tab) announcedTools(ctx context.Context, d *document) ([]announcedTool, error) {
	own, detach, err := aside(ctx, t.main, d.frameID)
	if err != nil {
		return nil, errMovedOn
	}
	defer detach()
	var mu sync.Mutex
	var tools []announcedTool
	own.Handle(func(event cdpconn.Event) {
		var added struct{ Tools []announcedTool }
		if event.Method == "WebMCP.toolsAdded" && jsonx.Unmarshal(event.Params, &added) == nil {
			mu.Lock()
			defer mu.Unlock()
			tools = append(tools, slices.DeleteFunc(added.Tools, func(tool announcedTool) bool { return tool.FrameID != d.frameID })...)
		}
	})
	err = t.call(ctx, own, 0, "WebMCP.enable", nil, nil)
	if refusal, refused := errors.AsType[*cdpconn.Error](err); refused && refusal.UnknownMethod() {
		return nil, fault.New(fault.Unsupported, "this Chrome has no WebMCP in its DevTools protocol").Next("use a newer Chrome; version 156 has it")
	}
	mu.Lock()
	defer mu.Unlock()
	return slices.Clone(tools), err
}

func (t *Tab) frameTools(ctx context.Context, d *document) (tools []announcedTool, err error) {
	w, err := t.worldOf(ctx, d)
	if err != nil {
		return nil, err
	}
	var got evaluation
	source := "(" + pageToolsSource + ")()\n//# sourceURL=" + helperURL
	bounded, cancel := context.WithTimeout(ctx, 3*frameLimit)
	defer cancel()
	err = t.call(bounded, d.session.Session, 0, "Runtime.evaluate", runtime.NewEvaluateArgs(source).SetContextID(w.contextID).SetAwaitPromise(true).SetReturnByValue(true).SetSilent(true), &got)
	if bounded.Err() != nil && ctx.Err() == nil {
		return nil, nil // Chrome now and then loses a frame that uses WebMCP in its first moments. It then has no tools, and never says so.
	}
	if err == nil && got.Exception == nil { // It throws in a frame that may have no tools.
		err = jsonx.Unmarshal(got.Result.Value, &tools)
	}
	return tools, err
}

func (t *Tab) checkWebMCP(ctx context.Context) error {
	var got evaluation
	args := runtime.NewEvaluateArgs(`"modelContext" in Document.prototype || "modelContext" in Navigator.prototype ? "on" : isSecureContext ? "off" : "insecure"`)
	if err := t.call(ctx, t.main, 0, "Runtime.evaluate", args.SetSilent(true), &got); err != nil {
		return err
	}
	switch string(got.Result.Value) {
	case `"on"`:
		return nil
	case `"insecure"`:
		return fault.New(fault.Unsupported, "WebMCP needs a secure page, which %s is not", t.ShownURL()).Next("open the site over https, or on localhost")
	}
	return fault.New(fault.Unsupported, "WebMCP is switched off in this Chrome: the page has no document.modelContext").
		Next("Chrome must start with --enable-features=WebMCP; the node adds that to a Chrome that it launches while the groups setting has webmcp=true")
}

type toolEvent struct {
	Status    string        `json:"status"` // Empty as the call begins.
	ID        string        `json:"invocationId"`
	Output    jsonx.Raw     `json:"output"`
	ErrorText string        `json:"errorText"`
	Exception *remoteObject `json:"exception"`
}

// AwaitsSubmit reports whether a call only fills the tool's form in.
func (p *PageTool) AwaitsSubmit() bool { return p.Form && !p.Annotations["autosubmit"] }

// CallPageTool calls a tool, as an action. A dialog or a stop that it causes is an effect, and then there is no output.
func (t *Tab) CallPageTool(ctx context.Context, tool *PageTool, input jsonx.Raw) (output jsonx.Raw, effects *Effects, err error) {
	own, detach, err := aside(ctx, t.main, tool.document.session.targetID)
	if err != nil {
		return nil, nil, err
	}
	defer detach()
	answers := map[string]*toolEvent{} // The loop's own.
	own.Handle(func(event cdpconn.Event) {
		if answer := new(toolEvent); event.Method == "WebMCP.toolResponded" && jsonx.Unmarshal(event.Params, answer) == nil {
			t.actor.Tell(func(*state) { answers[answer.ID] = answer })
		}
	})
	own.Send("WebMCP.enable", nil)
	effects, err = t.act(ctx, 0, func(a *action) error {
		var call toolEvent
		var answer *toolEvent
		err := t.call(ctx, own, 0, "WebMCP.invokeTool", cdpconn.Args{"frameId": tool.document.frameID, "toolName": tool.Name, "input": input}, &call)
		if err == nil && tool.AwaitsSubmit() {
			t.roundTrip(ctx)
		}
		if err == nil {
			err = t.until(ctx, 0, func(s *state) bool {
				answer = answers[call.ID]
				return answer != nil || tool.AwaitsSubmit() || s.page.documents[tool.document.frameID] != tool.document
			})
		}
		switch {
		case interrupted(err):
			return nil
		case err != nil:
			own.Send("WebMCP.cancelInvocation", cdpconn.Args{"invocationId": call.ID})
			return err
		}
		if err = t.settle(ctx, a, nil); err == nil {
			output, err = tool.outcome(answer)
		}
		return err
	})
	return output, effects, err
}

func (p *PageTool) outcome(answer *toolEvent) (jsonx.Raw, error) {
	switch {
	case answer == nil && p.Form:
		return nil, nil
	case answer == nil:
		return nil, fault.New(fault.OutcomeUnknown, "the page went away before its tool %.100q had answered", p.Name).Next("it did run; look at the page before repeating it")
	case answer.Status == "Completed":
		return answer.Output, nil
	}
	why := answer.ErrorText
	if thrown := answer.Exception; thrown != nil {
		why, _, _ = strings.Cut(cmp.Or(thrown.Description, string(thrown.Value)), "\n    at ")
	}
	return nil, fault.New(fault.Exception, "the page's tool %.100q failed: %.2000s", p.Name, cmp.Or(why, answer.Status)).Next("check input against its inputSchema, and the page's state")
}
