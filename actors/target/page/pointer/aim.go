// Package pointer clicks, hovers, scrolls and drags, with real mouse input.
package pointer

import (
	"context"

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
}

// aimOptions are those of the helper's aim.
type aimOptions struct {
	Enabled bool `json:"enabled"` // A disabled element is refused.
	Guard   bool `json:"guard"`   // The next gesture is watched.
	Scroll  bool `json:"scroll"`  // It is scrolled to even if its own document shows it.
	Patient bool `json:"patient"`
}

// aim brings an element within reach, and returns a point of the tab's viewport that hits it.
func aim(ctx context.Context, el *page.Element, options aimOptions) (hit Hit, err error) {
	options.Patient = el.Patient
	d := el.Document
	if d.IsMain() {
		err = el.Call(ctx, &hit, "aim", options)
		return hit, err
	}
	// An element may be in view within a frame that is not; then all must scroll.
	for _, options.Scroll = range []bool{false, true} {
		if err = el.Call(ctx, &hit, "aim", options); err != nil {
			return hit, err
		}
		// Chrome scrolls the outer frames, and routes input to this one, by the last drawn frame.
		if main, err := page.Main(ctx, d.Tab); err == nil && (options.Scroll || d.Session.Kind != "page") {
			main.AwaitDrawn(ctx)
		}
		hit.Point, err = d.ToTop(ctx, hit.Point, true)
		if err == nil {
			break
		}
	}
	return hit, err
}

// atSpot runs use with the point of a spot. el is nil for a bare point.
func atSpot(ctx context.Context, tab *target.Tab, spot Spot, options aimOptions, use func(el *page.Element, hit Hit) error) error {
	if spot.At == nil || !spot.IsZero() {
		return page.WithElement(ctx, tab, spot.Locator, nil, func(el *page.Element) error {
			hit, err := aim(ctx, el, options)
			if err != nil {
				return err
			}
			return use(el, hit)
		})
	}
	main, err := page.Main(ctx, tab)
	if err != nil {
		return err
	}
	var hit Hit
	if err := main.Call(ctx, &hit, "reveal", spot.At); err != nil {
		return err
	}
	return use(nil, hit)
}

func moveTo(at input.Point) []input.Command {
	return input.Mouse(input.NewMouseEvent("mouseMoved", at))
}

// Hover moves the pointer to a spot.
func Hover(ctx context.Context, tab *target.Tab, spot Spot) (*target.Effects, error) {
	return tab.Act(ctx, 0, func(a *target.Action) error {
		return atSpot(ctx, tab, spot, aimOptions{}, func(_ *page.Element, hit Hit) error {
			if err := page.Dispatch(ctx, tab, 0, moveTo(hit.Point)); err != nil {
				return err
			}
			return page.Settle(ctx, a)
		})
	})
}
