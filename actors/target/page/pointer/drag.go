package pointer

import (
	"cmp"
	"context"

	cdpinput "github.com/mafredri/cdp/protocol/input"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/input"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// dragSteps is how many moves carry a drag; libraries ignore a single jump.
const dragSteps = 5

// Goal is where a drag ends: at a spot, or else a distance from its start.
type Goal struct {
	Spot
	By input.Point
}

// Drag presses at one spot, and releases at a goal. A note says why the page may not have taken the item there.
func Drag(ctx context.Context, tab *target.Tab, from Spot, to Goal) (note string, effects *target.Effects, err error) {
	c := &carrier{}
	effects, err = tab.Act(ctx, 0, func(a *target.Action) error {
		c.action = a
		switch {
		case !to.IsZero():
			return c.dragToElement(ctx, from, to.Spot)
		case to.At != nil:
			return c.dragToPoint(ctx, from, *to.At)
		}
		return c.drag(ctx, from, func(start input.Point) (input.Point, error) {
			return input.Point{X: start.X + to.By.X, Y: start.Y + to.By.Y}, nil
		})
	})
	return c.note, effects, err
}

// dragToElement checks the goal before anything is picked up.
func (c *carrier) dragToElement(ctx context.Context, from, to Spot) error {
	var failure error // Kept apart, since it must not start another try.
	err := atSpot(ctx, c.action.Tab, to, aimOptions{}, func(goal *aimed) error {
		failure = c.drag(ctx, from, func(input.Point) (input.Point, error) { return dropPoint(ctx, goal.element) })
		return nil
	})
	return cmp.Or(err, failure)
}

// dragToPoint ends where a point of the viewport lies now, even if the page has to scroll to the start.
func (c *carrier) dragToPoint(ctx context.Context, from Spot, to input.Point) error {
	main, err := page.Main(ctx, c.action.Tab)
	if err != nil {
		return err
	}
	var inPage input.Point
	if err := main.Call(ctx, &inPage, "toPagePoint", to); err != nil {
		return err
	}
	return c.drag(ctx, from, func(input.Point) (end input.Point, err error) {
		err = main.Call(ctx, &end, "revealPagePoint", inPage)
		return end, err
	})
}

// dropPoint aims at an element in the middle of a drag.
func dropPoint(ctx context.Context, goal *page.Element) (input.Point, error) {
	goal.Patient = false
	point, err := PointOn(ctx, goal)
	if !fault.Is(err, fault.Covered) {
		return point, err
	}
	box, err := goal.Box(ctx) // The page has laid the dragged item, or a shield, over it.
	return input.Point{X: box.X + box.Width/2, Y: box.Y + box.Height/2}, err
}

func (c *carrier) drag(ctx context.Context, from Spot, goal func(start input.Point) (input.Point, error)) error {
	tab := c.action.Tab
	// The pointer's arrival can shift the layout, as when a menu closes, so it is aimed twice.
	for range 2 {
		err := atSpot(ctx, tab, from, aimOptions{Enabled: true, Expect: arrival}, func(at *aimed) error {
			c.at = at.Point
			from.At = &at.Point
			if err := page.Dispatch(ctx, tab, 1, moveTo(c.at)); err != nil {
				return err
			}
			return at.confirm(ctx)
		})
		if err != nil {
			return err
		}
	}
	// Left to itself, Chrome cancels a native drag that it hears of a moment late.
	tab.Session().Send("Input.setInterceptDrags", cdpinput.NewSetInterceptDragsArgs(true))
	defer tab.Session().Send("Input.setInterceptDrags", cdpinput.NewSetInterceptDragsArgs(false))
	if err := c.carry(ctx, goal); err != nil {
		_ = c.release(ctx, false) // The first failure says more.
		return err
	}
	return c.drop(ctx)
}

// drop ends a drag that has arrived. Only a native one shows whether the goal took it.
func (c *carrier) drop(ctx context.Context) error {
	if _, err := c.nativeJustBegan(ctx); err != nil {
		return err
	}
	var goal *aimed
	if c.data != nil {
		goal, _ = aimAtPoint(ctx, c.action.Tab, c.at, []string{"drop"}) // There is nothing to watch outside the page.
	}
	if err := c.release(ctx, true); err != nil {
		return err
	}
	if goal == nil {
		return page.Settle(ctx, c.action)
	}
	return page.SettleAfter(ctx, c.action, func(ctx context.Context) error {
		seen, err := goal.saw(ctx)
		if err == nil && !seen { // Some lists reorder themselves during the drag, and want no drop.
			c.note = "the item was dragged there, but the page took no drop at that place; check whether it has moved"
		}
		return err
	})
}

// carrier moves the pointer with its button down. Once the page begins a native drag, it sends drag events instead.
type carrier struct {
	action *target.Action
	at     input.Point
	data   jsonx.Raw // Of the native drag.
	note   string
}

func (c *carrier) mouse(kind string, buttons int) []input.Command {
	return input.Mouse(input.NewMouseEvent(kind, c.at).SetButton(cdpinput.MouseButtonLeft).SetButtons(buttons).SetClickCount(1))
}

func (c *carrier) native(kinds ...string) (commands []input.Command) {
	for _, kind := range kinds {
		args := cdpconn.Args{"type": kind, "x": c.at.X, "y": c.at.Y, "data": c.data}
		commands = append(commands, input.Command{Method: "Input.dispatchDragEvent", Params: args})
	}
	return commands
}

func (c *carrier) carry(ctx context.Context, goal func(start input.Point) (input.Point, error)) error {
	tab := c.action.Tab
	start := c.at
	// The first move comes before the goal is scrolled to, while the pointer is still on what it picks up.
	press := c.mouse("mousePressed", 1)
	c.at = input.Point{X: start.X + 5, Y: start.Y + 5}
	if err := page.Dispatch(ctx, tab, 0, append(press, c.mouse("mouseMoved", 1)...)); err != nil {
		return err
	}
	page.RoundTrip(ctx, tab)
	end, err := goal(start)
	if err != nil {
		c.at = start
		return err
	}
	// Each move is awaited, or Chrome would merge them. The last is made twice, since dragover only follows dragenter.
	for step := 1; step <= dragSteps+1; step++ {
		share := min(1, float64(step)/dragSteps)
		c.at = input.Point{X: start.X + (end.X-start.X)*share, Y: start.Y + (end.Y-start.Y)*share}
		if err := c.move(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *carrier) move(ctx context.Context) error {
	began, err := c.nativeJustBegan(ctx)
	if err != nil {
		return err
	}
	commands := c.mouse("mouseMoved", 1)
	switch {
	case began:
		commands = c.native("dragEnter")
	case c.data != nil:
		commands = c.native("dragOver")
	}
	return page.Dispatch(ctx, c.action.Tab, 1, commands)
}

func (c *carrier) nativeJustBegan(ctx context.Context) (began bool, err error) {
	if c.data != nil {
		return false, nil
	}
	c.data, err = c.action.DragData(ctx)
	return c.data != nil, err
}

// release lets go. A native drag is dropped only if it has arrived.
func (c *carrier) release(ctx context.Context, arrived bool) error {
	if _, err := c.nativeJustBegan(ctx); err != nil {
		return err
	}
	commands := c.mouse("mouseReleased", 0)
	switch {
	case c.data != nil && arrived:
		commands = c.native("dragOver", "drop")
	case c.data != nil:
		commands = c.native("dragCancel")
	}
	return page.Dispatch(ctx, c.action.Tab, 0, commands)
}
