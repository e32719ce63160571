package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mafredri/cdp/protocol/dom"
	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/outline"
)

const (
	// patience is how long an action waits for its element to exist, show, be enabled and come to rest.
	patience = 2 * time.Second
	// frameLimit is how long one frame may keep a search of all frames waiting.
	frameLimit    = time.Second
	maxCandidates = 8
)

// Locator names an element in exactly one way.
type Locator struct {
	Ref      string `json:"ref,omitempty" doc:"From chrome_snapshot"`
	Selector string `json:"selector,omitempty" doc:"CSS"`
	Name     string `json:"name,omitempty" doc:"Accessible name"`
}

// IsZero reports whether the locator names nothing.
func (l Locator) IsZero() bool { return l == Locator{} }

func (l Locator) String() string {
	switch {
	case l.Ref != "":
		return "ref " + l.Ref
	case l.Selector != "":
		return "selector " + strconv.Quote(l.Selector)
	case l.Name != "":
		return "name " + strconv.Quote(l.Name)
	}
	return "the focused element"
}

// Check refuses a locator that names an element in no way, or in two.
func (l Locator) Check() error {
	if len(slices.DeleteFunc([]string{l.Ref, l.Selector, l.Name}, func(s string) bool { return s == "" })) != 1 {
		return fault.New(fault.InvalidArgument, "the element must be named by exactly one of ref, selector and name").Next("take a ref from chrome_snapshot, or give a CSS selector")
	}
	if _, ok := RefNumber(l.Ref); l.Ref != "" && !ok {
		return fault.New(fault.InvalidArgument, "%q is not a ref", l.Ref).Next("a ref looks like e12, and comes from chrome_snapshot")
	}
	return nil
}

// RefNumber reads a ref such as e12.
func RefNumber(ref string) (int, bool) {
	digits, ok := strings.CutPrefix(strings.Trim(ref, "[]@"), "e")
	n, err := strconv.Atoi(digits)
	return n, ok && err == nil
}

// nodeRef is the node behind a ref.
type nodeRef struct {
	document *document
	node     int
}

// element is a handle on a node, in its document's isolated world.
type element struct {
	*document
	objectID string
	// patient is false on the last try, when an element that never rests is taken as it is.
	patient bool
}

func (el *element) release() { release(el.session.Session, el.objectID) }

// withElement runs use on the element, and tries again while that fails for a
// reason that may pass. use must return such a failure only before it has acted.
// prefer, if set, picks among the elements that share a name.
func (t *Tab) withElement(ctx context.Context, l Locator, prefer func(*outline.Node) bool, use func(*element) error) error {
	if err := l.Check(); err != nil {
		return err
	}
	for giveUp := time.Now().Add(patience); ; t.awaitChange(ctx) {
		patient := time.Now().Before(giveUp)
		el, err := t.find(ctx, l, prefer)
		if err == nil {
			el.patient = patient
			err = use(el)
			el.release()
		}
		p, isProblem := errors.AsType[*problem](err)
		if isProblem {
			p.subject = l.String()
		}
		mayPass := fault.Is(err, fault.NotFound, fault.NotVisible, fault.Covered, fault.Disabled) ||
			fault.Is(err, fault.StaleRef) && l.Ref == "" || isProblem && p.Kind == "option"
		if !mayPass || !patient {
			return err
		}
	}
}

// awaitChange returns when the page may look different.
func (t *Tab) awaitChange(ctx context.Context) {
	if main, err := t.mainDocument(ctx); err == nil {
		_ = t.invoke(ctx, main, nil, "changed")
	}
}

func (t *Tab) find(ctx context.Context, l Locator, prefer func(*outline.Node) bool) (*element, error) {
	switch {
	case l.Ref != "":
		var ref nodeRef
		number, _ := RefNumber(l.Ref)
		if err := t.actor.Ask(func(s *state) { ref = s.refs[number] }); err != nil {
			return nil, err
		}
		if ref.document == nil {
			return nil, fault.New(fault.StaleRef, "%s is not of the page that this tab now shows", l).Next("%s", errMovedOn.Hint)
		}
		el, err := t.resolve(ctx, ref)
		if err == nil {
			t.describe(ctx, l.Ref, el)
		}
		return el, err
	case l.Name != "":
		return t.findByName(ctx, l.Name, prefer)
	}
	return t.findBySelector(ctx, l.Selector)
}

func (t *Tab) resolve(ctx context.Context, ref nodeRef) (*element, error) {
	w, err := t.worldOf(ctx, ref.document)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Object remoteObject `json:"object"`
	}
	args := dom.NewResolveNodeArgs().SetBackendNodeID(dom.BackendNodeID(ref.node)).SetExecutionContextID(w.contextID)
	if err := t.call(ctx, ref.document.session.Session, whilePaused, "DOM.resolveNode", args, &reply); err != nil {
		return nil, t.movedOn(err)
	}
	if reply.Object.ObjectID == "" {
		return nil, errMovedOn
	}
	return &element{document: ref.document, objectID: reply.Object.ObjectID}, nil
}

// handle calls a method of the helper that gives an element, or nil.
func (t *Tab) handle(ctx context.Context, d *document, method string, args ...any) (*element, error) {
	result, err := t.run(ctx, d, false, method, args)
	switch {
	case err != nil:
		return nil, err
	case result.Type == "string":
		return nil, fault.New(fault.InvalidArgument, "%q is not a CSS selector", args[0]).Next("use plain CSS, such as #save or button.primary; to go by text, use name")
	case result.ObjectID == "":
		return nil, nil
	}
	return &element{document: d, objectID: result.ObjectID}, nil
}

// eachDocument visits the documents until visit reports that it is done. A
// frame that is busy or goes away is passed over.
func (t *Tab) eachDocument(ctx context.Context, visit func(context.Context, *document) (bool, error)) (bool, error) {
	documents, err := t.documents(ctx)
	if err != nil {
		return false, err
	}
	if done, err := visit(ctx, documents[0]); done || err != nil {
		return done, err
	}
	for _, d := range documents[1:] {
		bounded, cancel := context.WithTimeout(ctx, frameLimit)
		done, err := visit(bounded, d)
		cancel()
		if done || interrupted(err) {
			return done, err
		}
	}
	return false, nil
}

func (t *Tab) findBySelector(ctx context.Context, selector string) (el *element, err error) {
	found, err := t.eachDocument(ctx, func(ctx context.Context, d *document) (bool, error) {
		var err error
		el, err = t.handle(ctx, d, "find", selector)
		return el != nil, err
	})
	if err == nil && !found {
		err = fault.New(fault.NotFound, "no element matches selector %q", selector).Next("see what the page has with chrome_snapshot")
	}
	return el, err
}

func (t *Tab) findByName(ctx context.Context, name string, prefer func(*outline.Node) bool) (*element, error) {
	view, err := t.Capture(ctx)
	if err != nil {
		return nil, err
	}
	matches := view.Named(name)
	if len(matches) == 0 { // A form field may be known by its name attribute alone.
		for _, field := range view.Fields() {
			if field.Name == name {
				matches = append(matches, field.Node)
			}
		}
	}
	if prefer != nil && slices.ContainsFunc(matches, prefer) {
		matches = slices.DeleteFunc(matches, func(n *outline.Node) bool { return !prefer(n) })
	}
	switch {
	case len(matches) == 0:
		return nil, fault.New(fault.NotFound, "no element has the name %q", name).Next("see what the page has with chrome_snapshot")
	case len(matches) > 1:
		var listed []string
		for _, n := range matches[:min(len(matches), maxCandidates)] {
			listed = append(listed, outline.Describe(n, view.Ref(n)))
		}
		return nil, fault.New(fault.Ambiguous, "%d elements have the name %q: %s", len(matches), name, strings.Join(listed, "; ")).Next("give the ref of the one you mean")
	}
	d := view.documents[matches[0].Key.Frame]
	if d == nil {
		return nil, errMovedOn
	}
	return t.resolve(ctx, nodeRef{d, matches[0].Key.Node})
}

// backendNode identifies an element as a snapshot does.
func (t *Tab) backendNode(ctx context.Context, el *element) (node describedNode, err error) {
	var reply struct {
		Node describedNode `json:"node"`
	}
	err = t.call(ctx, el.session.Session, whilePaused, "DOM.describeNode", dom.NewDescribeNodeArgs().SetObjectID(runtime.RemoteObjectID(el.objectID)), &reply)
	return reply.Node, t.movedOn(err)
}

type describedNode struct {
	ID          int             `json:"backendNodeId"`
	FrameID     string          `json:"frameId"` // Of the frame that it holds, or of a root element's own.
	ShadowRoots []describedNode `json:"shadowRoots"`
	RootType    string          `json:"shadowRootType"`
}

// frameOwner finds the element that holds a frame.
func (t *Tab) frameOwner(ctx context.Context, frame *document) (owner nodeRef, err error) {
	_ = t.actor.Ask(func(s *state) { owner.document = s.page.documents[frame.parentID] })
	if owner.document == nil {
		return owner, errMovedOn
	}
	var reply describedNode
	err = t.call(ctx, owner.document.session.Session, whilePaused, "DOM.getFrameOwner", map[string]string{"frameId": frame.frameID}, &reply)
	owner.node = reply.ID
	return owner, t.movedOn(err)
}

// Point is a place in CSS pixels from the corner of a viewport.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// toTop carries a point from a frame's viewport to the tab's. With test set it
// fails where something in an outer document would take a click there.
func (t *Tab) toTop(ctx context.Context, d *document, at Point, test bool) (Point, error) {
	for d.frameID != t.ID {
		ref, err := t.frameOwner(ctx, d)
		if err != nil {
			return at, err
		}
		owner, err := t.resolve(ctx, ref)
		if err != nil {
			return at, err
		}
		err = t.invoke(ctx, owner.document, &at, "outOfFrame", owner, at, test)
		if owner.release(); err != nil {
			return at, fmt.Errorf("in an outer frame: %w", err)
		}
		d = owner.document
	}
	return at, nil
}

// Rect is an area in CSS pixels from the corner of the viewport, as for a click.
type Rect struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// box scrolls an element into view and measures it.
func (t *Tab) box(ctx context.Context, el *element) (Rect, error) {
	var corners struct{ From, To Point }
	if err := t.invoke(ctx, el.document, &corners, "corners", el); err != nil {
		return Rect{}, err
	}
	if el.frameID != t.ID {
		_ = t.invoke(ctx, el.document, nil, "frames") // The outer frames scroll a moment later.
	}
	from, err := t.toTop(ctx, el.document, corners.From, false)
	to, toErr := t.toTop(ctx, el.document, corners.To, false)
	return Rect{from.X, from.Y, to.X - from.X, to.Y - from.Y}, cmp.Or(err, toErr)
}
