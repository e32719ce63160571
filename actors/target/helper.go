package target

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"

	"github.com/mafredri/cdp/protocol/page"
	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// helperURL names the helper's script, so that the debugger passes over it.
const helperURL = "cdp-node:helper"

//go:embed helper.js
var helperSource string

// errMovedOn means that a document went away under an operation.
var errMovedOn = fault.New(fault.StaleRef, "the element is no longer in the page").Next("take a new chrome_snapshot")

// world is a document's isolated world, with the helper in it.
type world struct {
	contextID runtime.ExecutionContextID
	helper    runtime.RemoteObjectID
}

func (t *Tab) mainDocument(ctx context.Context) (main *document, err error) {
	if !t.IsPage() {
		return nil, fault.New(fault.InvalidArgument, "target %s is a %s, which has no page", t.ID, t.Type).Next("give the targetId of a page")
	}
	err = t.until(ctx, whilePaused, func(s *state) bool { main = s.page.documents[t.ID]; return main != nil })
	return main, err
}

// documents lists the tab's documents, the main one first.
func (t *Tab) documents(ctx context.Context) (all []*document, err error) {
	if _, err := t.mainDocument(ctx); err != nil {
		return nil, err
	}
	err = t.actor.Ask(func(s *state) {
		all = slices.SortedFunc(maps.Values(s.page.documents), func(a, b *document) int { return a.order - b.order })
	})
	if err == nil && len(all) == 0 {
		err = errMovedOn
	}
	return all, err
}

func (t *Tab) worldOf(ctx context.Context, d *document) (*world, error) {
	if w := d.world.Load(); w != nil {
		return w, nil
	}
	var created page.CreateIsolatedWorldReply
	var helper evaluation
	in := d.session.Session
	err := t.call(ctx, in, whilePaused, "Page.createIsolatedWorld", page.NewCreateIsolatedWorldArgs(page.FrameID(d.frameID)).SetWorldName("cdp-node"), &created)
	if err == nil {
		args := runtime.NewEvaluateArgs(helperSource + "//# sourceURL=" + helperURL).SetContextID(created.ExecutionContextID).SetSilent(true)
		err = t.call(ctx, in, whilePaused, "Runtime.evaluate", args, &helper)
	}
	if err != nil {
		return nil, t.movedOn(err)
	}
	d.world.CompareAndSwap(nil, &world{created.ExecutionContextID, runtime.RemoteObjectID(helper.Result.ObjectID)})
	return d.world.Load(), nil
}

// movedOn reads a refusal, or the loss of a frame's session, as the loss of the document.
func (t *Tab) movedOn(err error) error {
	if fault.Is(err, fault.Protocol) || fault.Is(err, fault.TabClosed) && t.Status().Gone == nil {
		return errMovedOn
	}
	return err
}

// run calls a method of the helper. An *element among args is passed as itself.
func (t *Tab) run(ctx context.Context, d *document, byValue bool, method string, args []any) (*remoteObject, error) {
	w, err := t.worldOf(ctx, d)
	if err != nil {
		return nil, err
	}
	arguments := []cdpconn.Args{{"value": method}}
	for _, arg := range args {
		if el, ok := arg.(*element); ok && el != nil {
			arguments = append(arguments, cdpconn.Args{"objectId": el.objectID})
		} else {
			arguments = append(arguments, cdpconn.Args{"value": arg})
		}
	}
	// The methods that give an element await nothing, and so work in a paused page.
	tolerated := whilePaused
	if byValue {
		tolerated = 0
	}
	var got evaluation
	err = t.call(ctx, d.session.Session, tolerated, "Runtime.callFunctionOn", cdpconn.Args{
		"objectId": w.helper, "arguments": arguments, "returnByValue": byValue, "awaitPromise": byValue, "silent": true,
		"functionDeclaration": "function(method, ...args) { return this[method](...args) }\n//# sourceURL=" + helperURL + "\n",
	}, &got)
	if fault.Is(err, fault.Protocol) {
		d.world.CompareAndSwap(w, nil)
	}
	if err == nil && got.Exception != nil {
		err = fmt.Errorf("the page helper failed in %s: %s", method, got.Exception.describe())
	}
	return &got.Result, t.movedOn(err)
}

// invoke calls a method of the helper and decodes its answer into reply, which
// may be nil. A Problem comes back as an error.
func (t *Tab) invoke(ctx context.Context, d *document, reply any, method string, args ...any) error {
	result, err := t.run(ctx, d, true, method, args)
	if err != nil || result.Value == nil {
		return err
	}
	if p := new(problem); result.Type == "object" && jsonx.Unmarshal(result.Value, p) == nil && p.Kind != "" {
		return p
	}
	if reply == nil {
		return nil
	}
	return jsonx.Unmarshal(result.Value, reply)
}

// problem is why the helper could not go on with an element.
type problem struct {
	Kind    string `json:"problem"`
	Detail  string `json:"detail"`
	subject string
}

func (p *problem) Error() string { return p.Fault().Message }

// Fault words the problem for the caller.
func (p *problem) Fault() *fault.Error {
	say := func(code fault.Code, hint string) *fault.Error {
		return fault.New(code, "%s: %s", p.subject, p.Detail).Next("%s", hint)
	}
	switch p.Kind {
	case "detached":
		return fault.New(fault.StaleRef, "%s is no longer in the page", p.subject).Next("%s", errMovedOn.Hint)
	case "covered":
		return fault.New(fault.Covered, "%s is covered by %s", p.subject, p.Detail).Next("dismiss or move the cover, then try again")
	case "disabled":
		return say(fault.Disabled, "do first what enables it")
	case "not_editable":
		return say(fault.NotEditable, "name a field that takes text; click other controls, and send keys with chrome_input")
	case "value", "option":
		return say(fault.InvalidArgument, "give a value that the control can take; it was left as it was")
	case "outside":
		return fault.New(fault.InvalidArgument, "the point lies outside the page").Next("give viewport pixels, as in a screenshot")
	}
	return say(fault.NotVisible, "open or reveal it first; chrome_snapshot shows what is visible")
}
