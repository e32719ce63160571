package pointer

import (
	"context"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/input"
)

// Scrolled is where a scroll ended: in what moved, or in the page if nothing did.
type Scrolled struct {
	Scrolled bool `json:"scrolled"`
	ScrollX  int  `json:"scrollX"`
	ScrollY  int  `json:"scrollY"`
}

// Scroll turns the wheel at a spot, or else at the middle of the viewport. With
// no distance it only brings the spot's element into view.
func Scroll(ctx context.Context, tab *target.Tab, over Spot, by input.Point) (result Scrolled, effects *target.Effects, err error) {
	scroll := func(a *target.Action, d page.Document, el *page.Element, at *input.Point) error {
		d.AwaitDrawn(ctx) // The compositor, which takes the wheel, knows the page only as it was last drawn.
		var point input.Point
		if err := d.Call(ctx, &point, "beforeScroll", el, at); err != nil {
			return err
		}
		var err error
		if by == (input.Point{}) {
			_, err = aim(ctx, el, aimOptions{})
		} else {
			err = page.Dispatch(ctx, tab, 0, input.Mouse(input.NewMouseEvent("mouseWheel", point).SetDeltaX(by.X).SetDeltaY(by.Y)))
		}
		if err != nil {
			return err
		}
		_ = d.Call(ctx, &result, "afterScroll") // The page may have reacted by stopping or moving on.
		return page.Settle(ctx, a)
	}
	effects, err = tab.Act(ctx, 0, func(a *target.Action) error {
		main, err := page.Main(ctx, tab)
		switch {
		case err != nil:
			return err
		case over.IsZero():
			return scroll(a, main, nil, over.At)
		case by == (input.Point{}):
			return page.WithElement(ctx, tab, over.Locator, nil, func(el *page.Element) error { return scroll(a, el.Document, el, nil) })
		}
		return atSpot(ctx, tab, over, aimOptions{}, func(el *page.Element, hit Hit) error { return scroll(a, el.Document, el, &hit.Point) })
	})
	return result, effects, err
}
