// Package page is what is done to a tab's page: finding elements, outlines, navigation, waits and evaluation.
// Its subpackages add the pointer, forms, storage and WebMCP.
//
// Every function runs on its caller's goroutine, and reaches the tab's state only through package target.
// What only the page can measure is asked of the helper, a script in an isolated world of each document.
package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mafredri/cdp/protocol/dom"
	cdppage "github.com/mafredri/cdp/protocol/page"
	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/debug"
	"github.com/cdp-node/cdp-node/actors/target/page/helper"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/input"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/jsvalue"
)

// FrameLimit is how long one frame may keep a search of all frames waiting.
const FrameLimit = time.Second

// Document is a frame's document, with the means to call the helper in it.
type Document struct{ *target.Document }

// Main gives a tab's top document.
func Main(ctx context.Context, tab *target.Tab) (Document, error) {
	if isForPerson(ctx) {
		main, err := tab.Frames().ByID(ctx, tab.ID)
		if main == nil {
			return Document{}, cmp.Or(err, error(target.ErrMovedOn))
		}
		return Document{main}, nil
	}
	main, err := tab.Frames().Main(ctx)
	return Document{main}, err
}

// EachDocument visits a tab's documents, the top one first, until visit reports that it is done.
// A frame that is busy or goes away is passed over.
func EachDocument(ctx context.Context, tab *target.Tab, visit func(context.Context, Document) (done bool, err error)) (bool, error) {
	documents, err := tab.Frames().All(ctx)
	if err != nil {
		return false, err
	}
	if done, err := visit(ctx, Document{documents[0]}); done || err != nil {
		return done, err
	}
	for _, d := range documents[1:] {
		bounded, cancel := context.WithTimeout(ctx, FrameLimit)
		done, err := visit(bounded, Document{d})
		cancel()
		if done || target.Interrupted(err) {
			return done, err
		}
	}
	return false, nil
}

// Command sends a CDP command to the document's session. If Chrome refuses it, the document or the node is gone.
func (d Document) Command(ctx context.Context, tolerated target.Tolerance, method string, params, reply any) error {
	if isForPerson(ctx) {
		tolerated |= target.WhileHeld
	}
	return d.movedOn(d.Tab.Call(ctx, d.Session.Session, tolerated, method, params, reply))
}

// movedOn reads a refusal, or the loss of a frame's session, as the loss of the document.
func (d Document) movedOn(err error) error {
	if fault.Is(err, fault.Protocol) || fault.Is(err, fault.TabClosed) && d.Tab.Status().Gone == nil {
		return target.ErrMovedOn
	}
	return err
}

// IsolatedWorld gives the document's isolated world. The first use makes it, and loads the helper.
func (d Document) IsolatedWorld(ctx context.Context) (*target.World, error) {
	if world := d.World.Load(); world != nil {
		return world, nil
	}
	var created cdppage.CreateIsolatedWorldReply
	create := cdppage.NewCreateIsolatedWorldArgs(cdppage.FrameID(d.FrameID)).SetWorldName("cdp-node")
	if err := d.Command(ctx, target.WhilePaused, "Page.createIsolatedWorld", create, &created); err != nil {
		return nil, err
	}
	var loaded jsvalue.Evaluation
	load := runtime.NewEvaluateArgs(OwnScript(helper.Source())).SetContextID(created.ExecutionContextID).SetSilent(true)
	if err := d.Command(ctx, target.WhilePaused, "Runtime.evaluate", load, &loaded); err != nil {
		return nil, err
	}
	if loaded.Exception != nil {
		return nil, fmt.Errorf("the page helper did not load: %s", loaded.Exception.Describe())
	}
	world := &target.World{ContextID: created.ExecutionContextID, HelperID: runtime.RemoteObjectID(loaded.Result.ObjectID)}
	if !d.World.CompareAndSwap(nil, world) {
		return cmp.Or(d.World.Load(), world), nil
	}
	return world, nil
}

// OwnScript marks a script as the node's, so that the debugger passes over it.
func OwnScript(source string) string { return source + "\n//# sourceURL=" + debug.HelperURL + "\n" }

var callByName = OwnScript("function(name, ...args) { return this[name](...args) }")

// run calls a function of the helper. An *Element among args is passed as itself.
func (d Document) run(ctx context.Context, byValue bool, function string, args []any) (*jsvalue.Object, error) {
	world, err := d.IsolatedWorld(ctx)
	if err != nil {
		return nil, err
	}
	arguments := []cdpconn.Args{{"value": function}}
	for _, arg := range args {
		if el, ok := arg.(*Element); ok && el != nil {
			arguments = append(arguments, cdpconn.Args{"objectId": el.ObjectID})
		} else {
			arguments = append(arguments, cdpconn.Args{"value": arg})
		}
	}
	// The functions that give an element await nothing, and so work in a paused page.
	tolerated := target.WhilePaused
	if byValue {
		tolerated = 0
	}
	var got jsvalue.Evaluation
	err = d.Command(ctx, tolerated, "Runtime.callFunctionOn", cdpconn.Args{
		"objectId":            world.HelperID,
		"functionDeclaration": callByName,
		"arguments":           arguments,
		"returnByValue":       byValue,
		"awaitPromise":        byValue,
		"silent":              true,
	}, &got)
	if errors.Is(err, target.ErrMovedOn) {
		d.World.CompareAndSwap(world, nil) // A document that is still there gets a new one.
	}
	if err != nil {
		return nil, err
	}
	if got.Exception != nil {
		return nil, fmt.Errorf("the page helper failed in %s: %s", function, got.Exception.Describe())
	}
	return &got.Result, nil
}

// Call calls a function that the helper exports, and decodes its answer into reply, which may be nil.
// An answer that is a Problem comes back as the error.
func (d Document) Call(ctx context.Context, reply any, function string, args ...any) error {
	result, err := d.run(ctx, true, function, args)
	if err != nil || result.Value == nil {
		return err
	}
	if result.Type == "object" {
		var problem Problem
		if jsonx.Unmarshal(result.Value, &problem) == nil && problem.Kind != "" {
			return &problem
		}
	}
	if reply == nil {
		return nil
	}
	return jsonx.Unmarshal(result.Value, reply)
}

// Element calls a function of the helper that gives an element or null, and not a promise. The caller releases the element.
func (d Document) Element(ctx context.Context, function string, args ...any) (*Element, error) {
	result, err := d.run(ctx, false, function, args)
	if err != nil || result.ObjectID == "" {
		return nil, err
	}
	return &Element{Document: d, ObjectID: result.ObjectID}, nil
}

// Query gives the first element that matches a selector and shows, else the first that matches, else nil.
func (d Document) Query(ctx context.Context, selector string) (*Element, error) {
	result, err := d.run(ctx, false, "find", []any{selector})
	switch {
	case err != nil:
		return nil, err
	case result.Type == "string":
		return nil, fault.New(fault.InvalidArgument, "%q is not a CSS selector", selector).
			Next("use plain CSS, such as #save or button.primary; to go by text, use name")
	case result.ObjectID == "":
		return nil, nil
	}
	return &Element{Document: d, ObjectID: result.ObjectID}, nil
}

// Resolve gives a handle on one of the document's nodes. The caller releases it.
func (d Document) Resolve(ctx context.Context, backendID int) (*Element, error) {
	world, err := d.IsolatedWorld(ctx)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Object jsvalue.Object `json:"object"`
	}
	args := dom.NewResolveNodeArgs().SetBackendNodeID(dom.BackendNodeID(backendID)).SetExecutionContextID(world.ContextID)
	if err := d.Command(ctx, target.WhilePaused, "DOM.resolveNode", args, &reply); err != nil {
		return nil, err
	}
	if reply.Object.ObjectID == "" {
		return nil, target.ErrMovedOn
	}
	return &Element{Document: d, ObjectID: reply.Object.ObjectID}, nil
}

// ownerNode finds the node that holds the document's frame.
func (d Document) ownerNode(ctx context.Context) (target.Node, error) {
	parent, err := d.Tab.Frames().ByID(ctx, d.ParentID)
	if err != nil {
		return target.Node{}, err
	}
	if parent == nil {
		return target.Node{}, target.ErrMovedOn
	}
	var owner NodeInfo
	err = Document{parent}.Command(ctx, target.WhilePaused, "DOM.getFrameOwner", cdpconn.Args{"frameId": d.FrameID}, &owner)
	return target.Node{Document: parent, BackendID: owner.BackendID}, err
}

// Owner gives the element that holds the document's frame. The caller releases it.
func (d Document) Owner(ctx context.Context) (*Element, error) {
	owner, err := d.ownerNode(ctx)
	if err != nil {
		return nil, err
	}
	return Document{owner.Document}.Resolve(ctx, owner.BackendID)
}

// ToTop carries a point from the document's viewport to the tab's.
func (d Document) ToTop(ctx context.Context, at input.Point) (input.Point, error) {
	for !d.IsMain() {
		owner, err := d.Owner(ctx)
		if err != nil {
			return at, err
		}
		err = owner.Call(ctx, &at, "outOfFrame", at)
		owner.Release()
		if err != nil {
			return at, fmt.Errorf("in an outer frame: %w", err)
		}
		d = owner.Document
	}
	return at, nil
}

// AwaitDrawn returns once the document has been drawn as it is now, or cannot say.
func (d Document) AwaitDrawn(ctx context.Context) { _ = d.Call(ctx, nil, "drawn") }
