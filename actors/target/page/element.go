package page

import (
	"context"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/input"
	"github.com/cdp-node/cdp-node/internal/jsvalue"
)

// Element is a handle on a node, in its document's isolated world.
type Element struct {
	Document Document
	ObjectID string
	// Patient is false on the last try, when an element that never rests is taken as it is.
	Patient bool
}

// Release lets the page free the node.
func (el *Element) Release() { jsvalue.Release(el.Document.Session.Session, el.ObjectID) }

// Call is Document.Call with the element as the first argument.
func (el *Element) Call(ctx context.Context, reply any, function string, args ...any) error {
	return el.Document.Call(ctx, reply, function, append([]any{el}, args...)...)
}

// Related is Document.Element with the element as the first argument. The result is as patient as el.
func (el *Element) Related(ctx context.Context, function string, args ...any) (*Element, error) {
	related, err := el.Document.Element(ctx, function, append([]any{el}, args...)...)
	if related != nil {
		related.Patient = el.Patient
	}
	return related, err
}

// NodeInfo is what the DOM domain says of a node. Unlike a script, it sees closed shadow roots.
type NodeInfo struct {
	BackendID   int        `json:"backendNodeId"`
	FrameID     string     `json:"frameId"` // Of the frame that it holds, or of a root element's own.
	ShadowRoots []NodeInfo `json:"shadowRoots"`
	RootType    string     `json:"shadowRootType"`
}

// Info asks the DOM domain about the element.
func (el *Element) Info(ctx context.Context) (NodeInfo, error) {
	var reply struct {
		Node NodeInfo `json:"node"`
	}
	err := el.Document.Command(ctx, target.WhilePaused, "DOM.describeNode", cdpconn.Args{"objectId": el.ObjectID}, &reply)
	return reply.Node, err
}

// Rect is an area in CSS pixels from the corner of the viewport, as for a click.
type Rect struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// Box scrolls the element into view, and measures it in the tab's viewport.
func (el *Element) Box(ctx context.Context) (Rect, error) {
	var corners struct{ From, To input.Point }
	if err := el.Call(ctx, &corners, "corners"); err != nil {
		return Rect{}, err
	}
	if !el.Document.IsMain() {
		el.Document.AwaitDrawn(ctx) // The outer frames scroll a moment later.
	}
	from, err := el.Document.ToTop(ctx, corners.From)
	if err != nil {
		return Rect{}, err
	}
	to, err := el.Document.ToTop(ctx, corners.To)
	if err != nil {
		return Rect{}, err
	}
	return Rect{X: from.X, Y: from.Y, Width: to.X - from.X, Height: to.Y - from.Y}, nil
}

// Focused gives the element that has the focus, inside frames and closed shadow roots too. The caller releases it.
func Focused(ctx context.Context, tab *target.Tab) (*Element, error) {
	main, err := Main(ctx, tab)
	if err != nil {
		return nil, err
	}
	el, err := main.Element(ctx, "focused", nil)
	if err != nil {
		return nil, err
	}
	if el == nil {
		return nil, About(Locator{}, &Problem{Kind: "not_editable", Detail: "there is none"})
	}
	for {
		inner, err := el.focusedInside(ctx)
		if inner == nil && err == nil {
			return el, nil
		}
		el.Release()
		if err != nil {
			return nil, err
		}
		el = inner
	}
}

// focusedInside gives what has the focus in the element's frame or closed shadow root, or nil.
func (el *Element) focusedInside(ctx context.Context) (*Element, error) {
	info, err := el.Info(ctx)
	if err != nil {
		return nil, err
	}
	frame, err := el.Document.Tab.Frames().ByID(ctx, info.FrameID)
	if err != nil {
		return nil, err
	}
	if frame != nil && frame != el.Document.Document {
		return Document{frame}.Element(ctx, "focused", nil)
	}
	if len(info.ShadowRoots) == 0 || info.ShadowRoots[0].RootType != "closed" {
		return nil, nil
	}
	root, err := el.Document.Resolve(ctx, info.ShadowRoots[0].BackendID)
	if err != nil {
		return nil, err
	}
	defer root.Release()
	return root.Related(ctx, "focused")
}
