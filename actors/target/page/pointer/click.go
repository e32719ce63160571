package pointer

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	cdpinput "github.com/mafredri/cdp/protocol/input"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/input"
)

// Press is how a click is made. Its zero value is one press of the left button.
type Press struct {
	Button string
	Count  int
}

func (p Press) commands(at input.Point) []input.Command {
	button := cdpinput.MouseButton(cmp.Or(p.Button, "left"))
	events := []*input.MouseEvent{input.NewMouseEvent("mouseMoved", at)}
	for n := 1; n <= max(p.Count, 1); n++ {
		for _, kind := range []string{"mousePressed", "mouseReleased"} {
			events = append(events, input.NewMouseEvent(kind, at).SetButton(button).SetClickCount(n))
		}
	}
	return input.Mouse(events...)
}

// Click presses a button at a spot, and waits for what that starts.
func Click(ctx context.Context, tab *target.Tab, spot Spot, press Press) (hit Hit, effects *target.Effects, err error) {
	effects, err = tab.Act(ctx, 0, func(a *target.Action) error {
		return atSpot(ctx, tab, spot, aimOptions{Enabled: true, Guard: true}, func(el *page.Element, at Hit) error {
			hit = at
			// Chrome may acknowledge the move only with the next frame, which a dialog from the press holds up.
			if err := page.Dispatch(ctx, tab, 0, press.commands(hit.Point)); err != nil {
				return err
			}
			if el == nil {
				return page.Settle(ctx, a)
			}
			return page.SettleAfter(ctx, a, func(ctx context.Context) error { return confirm(ctx, el, hit) })
		})
	})
	hit.X, hit.Y = math.Round(hit.X), math.Round(hit.Y)
	return hit, effects, err
}

// ClickElement is a left click as one step of a larger action. It fails unless the element got it.
func ClickElement(ctx context.Context, el *page.Element) error {
	hit, err := aim(ctx, el, aimOptions{Enabled: true, Guard: true})
	if err != nil {
		return err
	}
	if err := page.Dispatch(ctx, el.Document.Tab, 0, Press{}.commands(hit.Point)); err != nil {
		return err
	}
	return confirm(ctx, el, hit)
}

// confirm asks the page whether the press reached the element. A page that
// cannot answer, because the click took it away or stopped it, has seen it.
func confirm(ctx context.Context, el *page.Element, hit Hit) error {
	var verdict struct {
		target.Reaction
		Seen bool `json:"seen"`
	}
	err := el.Document.Call(ctx, &verdict, "verdict")
	if missed, ok := errors.AsType[*page.Problem](err); ok {
		return missed
	}
	el.Document.Report(verdict.Reaction)
	hasOwnContent := slices.Contains([]string{"iframe", "frame", "object", "embed"}, hit.Tag)
	if err == nil && !verdict.Seen && !hasOwnContent {
		return fault.New(fault.Rejected, "the click was sent, but the element's page did not see it").
			Next("check the page with chrome_snapshot before clicking again")
	}
	return nil
}
