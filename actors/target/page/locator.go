package page

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/outline"
	"github.com/cdp-node/cdp-node/internal/outline/render"
)

const (
	// Patience is how long an action waits for its element to exist, show, be enabled and come to rest.
	Patience      = 2 * time.Second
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
	given := slices.DeleteFunc([]string{l.Ref, l.Selector, l.Name}, func(s string) bool { return s == "" })
	if len(given) != 1 {
		return fault.New(fault.InvalidArgument, "the element must be named by exactly one of ref, selector and name").
			Next("take a ref from chrome_snapshot, or give a CSS selector")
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

// WithElement runs use on the element, and tries again while that fails for a reason that may pass.
// use must return such a failure only before it has acted. suits, if set, picks among the elements that share a name.
func WithElement(ctx context.Context, tab *target.Tab, l Locator, suits func(*outline.Node) bool, use func(*Element) error) error {
	if err := l.Check(); err != nil {
		return err
	}
	giveUp := time.Now().Add(Patience)
	for {
		patient := time.Now().Before(giveUp)
		el, err := find(ctx, tab, l, suits)
		if err == nil {
			el.Patient = patient
			err = About(l, use(el))
			el.Release()
		}
		if !patient || !mayPass(l, err) {
			return err
		}
		AwaitChange(ctx, tab)
	}
}

// mayPass reports whether a failure may be over once the page has changed.
func mayPass(l Locator, err error) bool {
	if p, ok := errors.AsType[*Problem](err); ok && p.Kind == "option" {
		return true
	}
	if fault.Is(err, fault.StaleRef) {
		return l.Ref == "" // A selector or a name may find the element's successor.
	}
	return fault.Is(err, fault.NotFound, fault.NotVisible, fault.Covered, fault.Disabled)
}

// AwaitChange returns when the page may look different, or cannot say.
func AwaitChange(ctx context.Context, tab *target.Tab) {
	if main, err := Main(ctx, tab); err == nil {
		_ = main.Call(ctx, nil, "changed")
	}
}

func find(ctx context.Context, tab *target.Tab, l Locator, suits func(*outline.Node) bool) (*Element, error) {
	switch {
	case l.Ref != "":
		return findByRef(ctx, tab, l)
	case l.Name != "":
		return findByName(ctx, tab, l.Name, suits)
	}
	return findBySelector(ctx, tab, l.Selector)
}

func findByRef(ctx context.Context, tab *target.Tab, l Locator) (*Element, error) {
	number, _ := RefNumber(l.Ref)
	node, err := tab.Frames().NodeOfRef(ctx, number)
	if err != nil {
		return nil, err
	}
	if node.Document == nil {
		return nil, fault.New(fault.StaleRef, "%s is not of the page that this tab now shows", l).Next("%s", target.ErrMovedOn.Hint)
	}
	el, err := Document{node.Document}.Resolve(ctx, node.BackendID)
	if err != nil {
		return nil, err
	}
	describe(ctx, l.Ref, el)
	return el, nil
}

func findBySelector(ctx context.Context, tab *target.Tab, selector string) (*Element, error) {
	var el *Element
	found, err := EachDocument(ctx, tab, func(ctx context.Context, d Document) (done bool, err error) {
		el, err = d.Query(ctx, selector)
		return el != nil, err
	})
	if err == nil && !found {
		err = fault.New(fault.NotFound, "no element matches selector %q", selector).Next("see what the page has with chrome_snapshot")
	}
	return el, err
}

func findByName(ctx context.Context, tab *target.Tab, name string, suits func(*outline.Node) bool) (*Element, error) {
	view, err := Capture(ctx, tab)
	if err != nil {
		return nil, err
	}
	matches := view.Find(name, suits)
	if len(matches) > 0 && matches[0].Modal() != nil { // Find prefers what is not blocked, so all are.
		return nil, view.behindModal(ctx, name, matches[0].Modal())
	}
	switch len(matches) {
	case 0:
		return nil, fault.New(fault.NotFound, "no element has the name %q", name).Next("see what the page has with chrome_snapshot")
	case 1:
		return view.Element(ctx, matches[0])
	}
	var listed []string
	for _, n := range matches[:min(len(matches), maxCandidates)] {
		ref, err := view.Ref(ctx, n)
		if err != nil {
			return nil, err
		}
		listed = append(listed, render.Describe(n, ref))
	}
	return nil, fault.New(fault.Ambiguous, "%d elements have the name %q: %s", len(matches), name, strings.Join(listed, "; ")).
		Next("give the ref of the one you mean")
}

func (v *View) behindModal(ctx context.Context, name string, modal *outline.Node) error {
	ref, err := v.Ref(ctx, modal)
	if err != nil {
		return err
	}
	return fault.New(fault.Covered, "name %q is covered by %s, which is modal", name, render.Title(modal, ref)).
		Next("answer or close that first: chrome_snapshot shows its controls, and Escape often closes it")
}
