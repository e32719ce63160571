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
	effects, err = tab.Act(ctx, 0, func(a *target.Action) error {
		if by == (input.Point{}) {
			return page.WithElement(ctx, tab, over.Locator, nil, func(el *page.Element) error { return result.reveal(ctx, a, el) })
		}
		if over.IsZero() && over.At == nil {
			main, err := page.Main(ctx, tab)
			if err != nil {
				return err
			}
			if err := main.Call(ctx, &over.At, "viewportMiddle"); err != nil {
				return err
			}
		}
		return atSpot(ctx, tab, over, aimOptions{}, func(at *aimed) error { return result.turnWheel(ctx, a, at, by) })
	})
	return result, effects, err
}

func (s *Scrolled) reveal(ctx context.Context, a *target.Action, el *page.Element) error {
	if err := el.Call(ctx, nil, "beforeScroll", nil); err != nil {
		return err
	}
	if _, err := aim(ctx, el, aimOptions{}); err != nil {
		return err
	}
	_ = el.Document.Call(ctx, s, "afterScroll") // The page may have reacted by stopping or moving on.
	return page.Settle(ctx, a)
}

func (s *Scrolled) turnWheel(ctx context.Context, a *target.Action, at *aimed, by input.Point) error {
	d := at.document
	if err := d.Call(ctx, nil, "beforeScroll", at.element, at.local); err != nil {
		return err
	}
	if err := d.Call(ctx, nil, "expectInput", []string{"wheel"}); err != nil {
		return err
	}
	d.AwaitDrawn(ctx) // The compositor, which takes the wheel, knows the page and its listeners only as they were last drawn.
	wheel := input.NewMouseEvent("mouseWheel", at.Point).SetDeltaX(by.X).SetDeltaY(by.Y)
	if err := page.Dispatch(ctx, a.Tab, 0, input.Mouse(wheel)); err != nil {
		return err
	}
	_ = d.Call(ctx, s, "afterScroll") // The page may have reacted by stopping or moving on.
	return page.SettleAfter(ctx, a, func(ctx context.Context) error {
		if s.Scrolled {
			page.RoundTrip(ctx, a.Tab)
			return nil
		}
		return at.confirm(ctx)
	})
}
