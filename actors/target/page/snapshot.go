package page

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/outline"
	"github.com/cdp-node/cdp-node/internal/outline/render"
)

// View is the page at one moment, with all its frames.
type View struct {
	*outline.Page
	Unread    []string // The URLs of frames that did not answer.
	tab       *target.Tab
	documents map[string]*target.Document // By frame id.
}

// layoutMetrics is the reply to Page.getLayoutMetrics.
type layoutMetrics struct {
	Device struct{ ClientWidth float64 } `json:"visualViewport"`
	CSS    struct{ ClientWidth float64 } `json:"cssVisualViewport"`
}

func (m layoutMetrics) pixelRatio() float64 {
	return cmp.Or(m.Device.ClientWidth, 1) / cmp.Or(m.CSS.ClientWidth, m.Device.ClientWidth, 1)
}

// Capture reads the page. It works while the page is paused, and starts again if the page navigates meanwhile.
func Capture(ctx context.Context, tab *target.Tab) (*View, error) {
	return captureWithin(ctx, tab, longestFrameLimit)
}

// longestFrameLimit is how long a frame may keep an outline waiting.
const longestFrameLimit = 3 * FrameLimit

// captureWithin is Capture with a limit for cross-site frames.
func captureWithin(ctx context.Context, tab *target.Tab, frameLimit time.Duration) (*View, error) {
	for {
		view, err := captureOnce(ctx, tab, frameLimit)
		if !fault.Is(err, fault.StaleRef) || ctx.Err() != nil {
			return view, err
		}
	}
}

// sessionCapture is the request for a snapshot of one session. top is its outermost document.
type sessionCapture struct {
	top     Document
	pending *cdpconn.Pending
}

func captureOnce(ctx context.Context, tab *target.Tab, frameLimit time.Duration) (*View, error) {
	documents, err := tab.Frames().All(ctx)
	if err != nil {
		return nil, err
	}
	if err := tab.Status().Blocker(target.WhilePaused); err != nil {
		return nil, err
	}
	var asked []sessionCapture
	for _, d := range documents {
		if !slices.ContainsFunc(asked, func(c sessionCapture) bool { return c.top.Session == d.Session }) {
			asked = append(asked, sessionCapture{Document{d}, d.Session.Send("DOMSnapshot.captureSnapshot", outline.CaptureArgs)})
		}
	}
	sizes := tab.Session().Send("Page.getLayoutMetrics", nil)
	reading := readFacts(ctx, documents)
	defer reading.stop()

	var reply jsonx.Raw
	if err := tab.Await(ctx, asked[0].pending, target.WhilePaused, &reply); err != nil {
		return nil, err
	}
	var metrics layoutMetrics
	_ = tab.Await(ctx, sizes, target.WhilePaused, &metrics) // Without them the scale is 1.
	view := &View{tab: tab, documents: map[string]*target.Document{}}
	captures := []outline.Capture{{Session: tab.Session().ID, Reply: reply, Scale: metrics.pixelRatio()}}
	bounded, cancel := context.WithTimeout(ctx, frameLimit)
	defer cancel()
	captures = append(captures, view.collectFrames(ctx, bounded, asked[1:])...)
	facts := reading.finish(captures)
	for i := range captures {
		captures[i].Facts = facts
	}

	// Node ids mean nothing across a navigation, so only the documents that outlasted the capture count.
	present, err := tab.Frames().Present(ctx)
	if err != nil {
		return nil, err
	}
	for _, d := range present {
		if slices.Contains(documents, d) {
			view.documents[d.FrameID] = d
		}
	}
	if view.documents[tab.ID] == nil {
		return nil, target.ErrMovedOn
	}
	return view, view.build(captures, documents)
}

// collectFrames gathers the snapshots of cross-site frames, and notes those that do not come before bounded ends.
func (v *View) collectFrames(ctx, bounded context.Context, asked []sessionCapture) (captures []outline.Capture) {
	for _, frame := range asked {
		var reply jsonx.Raw
		err := v.tab.Await(bounded, frame.pending, target.WhilePaused, &reply)
		owner, ownerErr := frame.top.ownerNode(ctx)
		if err != nil || ownerErr != nil {
			v.Unread = append(v.Unread, target.CleanURL(frame.top.URL))
			continue
		}
		ownerKey := outline.Key{Session: owner.Document.Session.ID, Node: owner.BackendID}
		captures = append(captures, outline.Capture{Session: frame.top.Session.ID, Reply: reply, Owner: ownerKey})
	}
	return captures
}

func (v *View) node(n *outline.Node) target.Node {
	return target.Node{Document: v.documents[n.Key.Frame], BackendID: n.Key.Node}
}

// Ref returns the number of a node's ref, or 0 if its document is gone.
func (v *View) Ref(ctx context.Context, n *outline.Node) (ref int, err error) {
	err = v.tab.Frames().AssignRefs(ctx, func(refOf func(target.Node) int) { ref = refOf(v.node(n)) })
	return ref, err
}

// Element gives a handle on a node. The caller releases it.
func (v *View) Element(ctx context.Context, n *outline.Node) (*Element, error) {
	node := v.node(n)
	if node.Document == nil {
		return nil, target.ErrMovedOn
	}
	return Document{node.Document}.Resolve(ctx, node.BackendID)
}

// Rendered is a page as lines of text.
type Rendered struct {
	URL, Title string
	Lines      []string
	Unread     []string
	Notes      []string // What the lines leave out, or do not say.
}

// Outline renders the page, or the subtree of an element if one is named.
func Outline(ctx context.Context, tab *target.Tab, of Locator, options render.Options) (*Rendered, error) {
	view, root, err := captureFrom(ctx, tab, of)
	if err != nil {
		return nil, err
	}
	result := &Rendered{URL: tab.ShownURL(), Title: view.Title, Unread: view.Unread}
	if tab.Status().Pause != nil {
		result.Notes = append(result.Notes, "the page is paused in the debugger, and takes no input until chrome_debug resumes it")
	}
	if modal := view.Modal(); modal != nil && of.IsZero() && options.Find == "" {
		const format = "what is behind %s is left out, and takes no input until that closes; find or selector reads it"
		result.Notes = append(result.Notes, fmt.Sprintf(format, render.Title(modal, 0)))
	}
	if root.HasPartialEditor() {
		result.Notes = append(result.Notes, "an editor marked partial draws only some of its lines; scroll in it to read the others")
	}
	err = tab.Frames().AssignRefs(ctx, func(refOf func(target.Node) int) {
		result.Lines = render.Lines(root, options, func(n *outline.Node) int { return refOf(view.node(n)) })
	})
	return result, err
}

// captureFrom reads the page, and finds the node of an element in it, or else the root.
func captureFrom(ctx context.Context, tab *target.Tab, of Locator) (view *View, root *outline.Node, err error) {
	if of.IsZero() {
		view, err = Capture(ctx, tab)
		if err != nil {
			return nil, nil, err
		}
		return view, view.Root, nil
	}
	err = WithElement(ctx, tab, of, nil, func(el *Element) error {
		info, err := el.Info(ctx)
		if err != nil {
			return err
		}
		view, err = Capture(ctx, tab)
		if err != nil {
			return err
		}
		root = view.Lookup(el.Document.Session.ID, info.BackendID)
		if root != nil && root.IsListed() {
			return nil
		}
		if err := el.Call(ctx, nil, "corners"); err != nil {
			return err // It says whether the element is gone or hidden.
		}
		return &Problem{Kind: "not_visible", Detail: "it is transparent, cut off or off the page"}
	})
	return view, root, err
}
