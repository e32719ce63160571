// Package pointer clicks, hovers, scrolls and drags, with real mouse input, and checks that the page saw it.
package pointer

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/input"
)

// Spot is where to point: at an element, or else at a point of the viewport.
type Spot struct {
	page.Locator
	At *input.Point
}

// Hit is the point that was used, and the element there.
type Hit struct {
	input.Point
	Tag     string `json:"tag,omitempty"`
	ID      string `json:"id,omitempty"`
	Classes string `json:"classes,omitempty"`
	// Text and Disabled are given only for a bare point.
	Text     string `json:"text,omitempty"`
	Disabled bool   `json:"disabled,omitempty"`
}

// aimOptions say what input follows. They are the helper's Aim.
type aimOptions struct {
	Enabled bool          `json:"enabled"`          // A disabled element is refused.
	Itself  bool          `json:"itself"`           // The other controls inside the element are avoided.
	Click   *watchedClick `json:"click,omitempty"`  // The click to watch on an element.
	Expect  []string      `json:"expect,omitempty"` // Or else the kinds of event to look out for.

	// aim sets these.
	Patient  bool   `json:"patient"`
	ScrollTo string `json:"scrollTo,omitempty"`
	Spare    bool   `json:"spare"`
}

// aimed is a pointer that is ready for its input.
type aimed struct {
	Hit
	// OnFrame says that the point lies on a frame or a plug-in, whose input the document does not see.
	OnFrame bool          `json:"onFrame"`
	Spare   []input.Point `json:"spare"`

	element  *page.Element // Nil for a bare point.
	document page.Document
	local    input.Point     // The point, in that document.
	outer    []page.Document // Those around the element's frame.
}

// saw reports whether the expected input came, or went where that cannot be told.
func (a *aimed) saw(ctx context.Context) (bool, error) {
	if a.OnFrame {
		page.RoundTrip(ctx, a.document.Tab)
		return true, nil
	}
	seen, err := page.Witness{Document: a.document}.Saw(ctx)
	if err != nil {
		return false, err
	}
	return seen || a.onHiddenFrame(ctx), nil
}

// confirm fails unless saw holds. It can serve as an action's first round trip.
func (a *aimed) confirm(ctx context.Context) error {
	if seen, err := a.saw(ctx); seen || err != nil {
		return err
	}
	return page.Unseen(ctx, a.document.Tab)
}

// onHiddenFrame reports whether the point lies on a frame inside a closed shadow root, which no script could tell beforehand.
func (a *aimed) onHiddenFrame(ctx context.Context) bool {
	documents, err := a.document.Tab.Frames().Present(ctx)
	return err == nil && slices.ContainsFunc(documents, func(d *target.Document) bool {
		if d.ParentID != a.document.FrameID {
			return false
		}
		owner, err := page.Document{Document: d}.Owner(ctx)
		if err != nil {
			return false
		}
		defer owner.Release()
		var hit bool
		return owner.Call(ctx, &hit, "isHitAt", a.local) == nil && hit
	})
}

// aim brings an element within reach, and finds a point of the tab's viewport that hits it.
func aim(ctx context.Context, el *page.Element, options aimOptions) (*aimed, error) {
	options.Patient = el.Patient
	if el.Document.IsMain() {
		at := &aimed{element: el, document: el.Document}
		err := el.Call(ctx, at, "aim", options)
		at.local = at.Point
		return at, err
	}
	// An element may be in view within a frame that is not, or that is partly covered. Then all must scroll.
	var firstFailure error
	for _, options.ScrollTo = range []string{"", "center", "end", "start"} {
		at := &aimed{element: el, document: el.Document}
		if err := el.Call(ctx, at, "aim", options); err != nil {
			return nil, err
		}
		at.local = at.Point
		err := at.leaveFrames(ctx, options)
		if err == nil {
			return at, nil
		}
		at.endWatches(ctx, options)
		problem, isProblem := errors.AsType[*page.Problem](err)
		if !isProblem || problem.Kind == "moving" {
			return nil, err
		}
		if firstFailure == nil || options.ScrollTo == "center" { // What covers it in the middle says the most.
			firstFailure = err
		}
		options.Spare = true
	}
	return nil, firstFailure
}

// leaveFrames carries the point out to the tab's viewport. Where an outer document covers it, a spare one takes its place.
func (a *aimed) leaveFrames(ctx context.Context, options aimOptions) error {
	d := a.document
	// Chrome scrolls the outer frames, and routes input to another process, by the last drawn frame.
	if main, err := page.Main(ctx, d.Tab); err == nil && (options.ScrollTo != "" || d.Session.Kind != "page") {
		main.AwaitDrawn(ctx)
	}
	reached := struct{ Points []input.Point }{append([]input.Point{a.Point}, a.Spare...)}
	for !d.IsMain() {
		owner, err := d.Owner(ctx)
		if err != nil {
			return err
		}
		err = owner.Call(ctx, &reached, "aimThroughFrame", reached.Points, options)
		owner.Release()
		if err != nil {
			return err
		}
		d = owner.Document
		a.outer = append(a.outer, d)
	}
	a.Point = reached.Points[0]
	return nil
}

// endWatches calls off the watch for a click that will not be made.
func (a *aimed) endWatches(ctx context.Context, options aimOptions) {
	if options.Click == nil {
		return
	}
	for _, d := range append(a.outer, a.document) {
		_ = d.Call(ctx, nil, "verdict") // A document that cannot answer ends its watch by itself.
	}
}

// aimAtPoint scrolls a point into view, and follows it into frames to find what lies there.
func aimAtPoint(ctx context.Context, tab *target.Tab, point input.Point, expect []string) (*aimed, error) {
	main, err := page.Main(ctx, tab)
	if err != nil {
		return nil, err
	}
	at := &aimed{document: main}
	if err := main.Call(ctx, at, "revealAndAim", point, expect); err != nil {
		return nil, err
	}
	inTab := at.Point
	bounded, cancel := context.WithTimeout(ctx, page.FrameLimit)
	defer cancel()
	for at.OnFrame {
		inner, err := at.enterFrame(bounded, expect)
		if err != nil {
			break // A plug-in, or a frame that does not answer, is itself what was hit.
		}
		at = inner
	}
	at.local = at.Point
	at.Point = inTab
	return at, nil
}

// enterFrame aims in the frame that lies at the point.
func (a *aimed) enterFrame(ctx context.Context, expect []string) (*aimed, error) {
	owner, err := a.document.Element(ctx, "elementAt", a.Point)
	if owner == nil {
		return nil, cmp.Or[error](err, target.ErrMovedOn)
	}
	defer owner.Release()
	info, err := owner.Info(ctx)
	if err != nil {
		return nil, err
	}
	frame, err := a.document.Tab.Frames().ByID(ctx, info.FrameID)
	if frame == nil || frame == a.document.Document {
		return nil, cmp.Or[error](err, target.ErrMovedOn)
	}
	var point input.Point
	var inside bool
	if err := owner.Call(ctx, &point, "intoFrame", a.Point); err != nil {
		return nil, err
	}
	inner := &aimed{document: page.Document{Document: frame}}
	if err := inner.document.Call(ctx, &inside, "inViewport", point); err != nil || !inside {
		return nil, cmp.Or[error](err, target.ErrMovedOn) // The point is on the frame's border.
	}
	if frame.Session != a.document.Session {
		a.document.AwaitDrawn(ctx) // As in leaveFrames.
	}
	return inner, inner.document.Call(ctx, inner, "aimAtPoint", point, expect)
}

// atSpot aims at a spot and runs use. For an element it tries again as page.WithElement does.
func atSpot(ctx context.Context, tab *target.Tab, spot Spot, options aimOptions, use func(*aimed) error) error {
	if spot.At != nil && spot.IsZero() {
		at, err := aimAtPoint(ctx, tab, *spot.At, append([]string{}, options.Expect...))
		if err != nil {
			return err
		}
		return use(at)
	}
	return page.WithElement(ctx, tab, spot.Locator, nil, func(el *page.Element) error {
		at, err := aim(ctx, el, options)
		if err != nil {
			return err
		}
		return use(at)
	})
}

// PointOn brings an element within reach, and gives a point of the tab's viewport that lies on it.
func PointOn(ctx context.Context, el *page.Element) (input.Point, error) {
	at, err := aim(ctx, el, aimOptions{})
	if err != nil {
		return input.Point{}, err
	}
	return at.Point, nil
}

// arrival is the events with which a page learns where the pointer has moved.
var arrival = []string{"pointerover", "pointermove"}

func moveTo(at input.Point) []input.Command {
	return input.Mouse(input.NewMouseEvent("mouseMoved", at))
}

// Hover moves the pointer to a spot.
func Hover(ctx context.Context, tab *target.Tab, spot Spot) (*target.Effects, error) {
	return tab.Act(ctx, 0, func(a *target.Action) error {
		return atSpot(ctx, tab, spot, aimOptions{Expect: arrival}, func(at *aimed) error {
			if err := page.Dispatch(ctx, tab, 0, moveTo(at.Point)); err != nil {
				return err
			}
			return page.SettleAfter(ctx, a, at.confirm)
		})
	})
}
