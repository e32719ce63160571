package target

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/mafredri/cdp/protocol/input"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// Spot is where to point: at an element, or else at a point of the viewport.
type Spot struct {
	Locator
	At *Point
}

// Hit is the point that was used, and the element there if one was named.
type Hit struct {
	Point
	Tag     string `json:"tag,omitempty"`
	ID      string `json:"id,omitempty"`
	Classes string `json:"classes,omitempty"`
}

// wants are the options of the helper's aim.
type wants struct {
	Enabled bool `json:"enabled"`
	Guard   bool `json:"guard"`
	Scroll  bool `json:"scroll"`
	Patient bool `json:"patient"`
}

// aim brings an element within reach, and returns a point of the tab's viewport that hits it.
func (t *Tab) aim(ctx context.Context, el *element, w wants) (hit Hit, err error) {
	w.Patient = el.patient
	if el.frameID == t.ID {
		err = t.invoke(ctx, el.document, &hit, "aim", el, w)
		return hit, err
	}
	// An element may be in view within a frame that is not; then all must scroll.
	for _, w.Scroll = range []bool{false, true} {
		if err = t.invoke(ctx, el.document, &hit, "aim", el, w); err != nil {
			return hit, err
		}
		// Chrome scrolls the outer frames, and routes input to this one, by the last drawn frame.
		if main, err := t.mainDocument(ctx); err == nil && (w.Scroll || el.session.kind != "page") {
			_ = t.invoke(ctx, main, nil, "frames")
		}
		if hit.Point, err = t.toTop(ctx, el.document, hit.Point, true); err == nil {
			break
		}
	}
	return hit, err
}

// atSpot runs use with the point of a spot. el is nil for a bare point.
func (t *Tab) atSpot(ctx context.Context, spot Spot, w wants, use func(el *element, hit Hit) error) error {
	if spot.At == nil || !spot.IsZero() {
		return t.withElement(ctx, spot.Locator, nil, func(el *element) error {
			hit, err := t.aim(ctx, el, w)
			if err != nil {
				return err
			}
			return use(el, hit)
		})
	}
	var hit Hit
	main, err := t.mainDocument(ctx)
	if err == nil {
		err = t.invoke(ctx, main, &hit, "reveal", spot.At)
	}
	if err != nil {
		return err
	}
	return use(nil, hit)
}

// command is an input event.
type command struct {
	method string
	params any
}

func mouse(kind string, at Point) *input.DispatchMouseEventArgs {
	return input.NewDispatchMouseEventArgs(kind, at.X, at.Y)
}

func mouseCommands(events ...*input.DispatchMouseEventArgs) (commands []command) {
	for _, event := range events {
		commands = append(commands, command{"Input.dispatchMouseEvent", event})
	}
	return commands
}

// dispatch writes input events back to back, since each awaited one costs a
// frame. From index landed on, the page has seen the input: a dialog, a stop or
// the tab's closing is then its reaction, not a failure.
func (t *Tab) dispatch(ctx context.Context, landed int, commands []command) error {
	if err := t.Status().blocker(0); err != nil {
		return err
	}
	sent := make([]*cdpconn.Pending, len(commands))
	for i, c := range commands {
		sent[i] = t.main.Send(c.method, c.params)
	}
	for i, pending := range sent {
		if err := t.await(ctx, pending, 0, nil); err != nil {
			for _, rest := range sent[i:] {
				rest.Abandon()
			}
			if i >= landed && (interrupted(err) || fault.Is(err, fault.TabClosed)) {
				return nil
			}
			return err
		}
	}
	return nil
}

// Click presses a button count times at a spot, and waits for what that starts.
func (t *Tab) Click(ctx context.Context, spot Spot, button string, count int) (hit Hit, effects *Effects, err error) {
	effects, err = t.act(ctx, 0, func(a *action) error {
		return t.atSpot(ctx, spot, wants{Enabled: true, Guard: true}, func(el *element, at Hit) error {
			hit = at
			if err := t.press(ctx, hit.Point, button, count); err != nil {
				return err
			}
			if el == nil {
				return t.settle(ctx, a, nil)
			}
			return t.settle(ctx, a, func(ctx context.Context) error { return t.confirmClick(ctx, el, hit) })
		})
	})
	hit.X, hit.Y = math.Round(hit.X), math.Round(hit.Y)
	return hit, effects, err
}

func (t *Tab) press(ctx context.Context, at Point, button string, count int) error {
	events := []*input.DispatchMouseEventArgs{mouse("mouseMoved", at)}
	for n := 1; n <= count; n++ {
		for _, kind := range []string{"mousePressed", "mouseReleased"} {
			events = append(events, mouse(kind, at).SetButton(input.MouseButton(button)).SetClickCount(n))
		}
	}
	// Chrome may acknowledge the move only with the next frame, which a dialog from the press holds up.
	return t.dispatch(ctx, 0, mouseCommands(events...))
}

// confirmClick asks the page whether the press reached the element. A page that
// cannot answer, because the click took it away or stopped it, has seen it.
func (t *Tab) confirmClick(ctx context.Context, el *element, hit Hit) error {
	verdict, err := t.react(ctx, el.document, "verdict")
	if missed, ok := errors.AsType[*problem](err); ok {
		return missed
	}
	// These hand the press on to content of their own.
	if err == nil && !verdict.Seen && !slices.Contains([]string{"iframe", "frame", "object", "embed"}, hit.Tag) {
		return fault.New(fault.Rejected, "the click was sent, but the element's page did not see it").Next("check the page with chrome_snapshot before clicking again")
	}
	return nil
}

// clickElement is a click as one step of a larger action.
func (t *Tab) clickElement(ctx context.Context, el *element) error {
	hit, err := t.aim(ctx, el, wants{Enabled: true, Guard: true})
	if err == nil {
		err = t.press(ctx, hit.Point, "left", 1)
	}
	if err != nil {
		return err
	}
	return t.confirmClick(ctx, el, hit)
}

// Hover moves the pointer to a spot.
func (t *Tab) Hover(ctx context.Context, spot Spot) (*Effects, error) {
	return t.act(ctx, 0, func(a *action) error {
		return t.atSpot(ctx, spot, wants{}, func(_ *element, hit Hit) error {
			if err := t.dispatch(ctx, 0, mouseCommands(mouse("mouseMoved", hit.Point))); err != nil {
				return err
			}
			return t.settle(ctx, a, nil)
		})
	})
}

// Scrolled is where a scroll ended: in what moved, or in the page if nothing did.
type Scrolled struct {
	Scrolled bool `json:"scrolled"`
	ScrollX  int  `json:"scrollX"`
	ScrollY  int  `json:"scrollY"`
}

// Scroll turns the wheel at a spot, or else at the middle of the viewport. With
// no distance it only brings the spot's element into view.
func (t *Tab) Scroll(ctx context.Context, over Spot, by Point) (result Scrolled, effects *Effects, err error) {
	wheel := func(a *action, d *document, el *element, at *Point) error {
		var middle Point
		// The compositor, which takes the wheel, knows the page only as it was last drawn.
		if err := cmp.Or(t.invoke(ctx, d, nil, "frames"), t.invoke(ctx, d, &middle, "beforeScroll", el, at)); err != nil {
			return err
		}
		var err error
		if by == (Point{}) {
			_, err = t.aim(ctx, el, wants{})
		} else {
			err = t.dispatch(ctx, 0, mouseCommands(mouse("mouseWheel", *cmp.Or(at, &middle)).SetDeltaX(by.X).SetDeltaY(by.Y)))
		}
		if err != nil {
			return err
		}
		_ = t.invoke(ctx, d, &result, "afterScroll")
		return t.settle(ctx, a, nil)
	}
	effects, err = t.act(ctx, 0, func(a *action) error {
		main, err := t.mainDocument(ctx)
		switch {
		case err != nil:
			return err
		case over.IsZero():
			return wheel(a, main, nil, over.At)
		case by == (Point{}):
			return t.withElement(ctx, over.Locator, nil, func(el *element) error { return wheel(a, el.document, el, nil) })
		}
		return t.atSpot(ctx, over, wants{}, func(el *element, hit Hit) error { return wheel(a, el.document, el, &hit.Point) })
	})
	return result, effects, err
}
