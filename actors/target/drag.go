package target

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/mafredri/cdp/protocol/input"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// dragSteps is how many moves carry a drag; libraries ignore a single jump.
const dragSteps = 5

// Drag presses at one spot and releases over an element, or else a distance away.
func (t *Tab) Drag(ctx context.Context, from Spot, to Locator, by Point) (*Effects, error) {
	return t.act(ctx, 0, func(a *action) error {
		if to.IsZero() {
			return t.drag(ctx, a, from, func(start Point) (Point, error) { return Point{start.X + by.X, start.Y + by.Y}, nil })
		}
		// The goal is checked before anything is picked up.
		var failure error
		err := t.atSpot(ctx, Spot{Locator: to}, wants{}, func(goal *element, _ Hit) error {
			failure = t.drag(ctx, a, from, func(Point) (Point, error) {
				goal.patient = false
				if hit, err := t.aim(ctx, goal, wants{}); !fault.Is(err, fault.Covered) {
					return hit.Point, err
				}
				box, err := t.box(ctx, goal) // The page has laid the dragged item, or a shield, over it.
				return Point{box.X + box.Width/2, box.Y + box.Height/2}, err
			})
			return nil
		})
		return errors.Join(err, failure)
	})
}

func (t *Tab) drag(ctx context.Context, a *action, from Spot, goal func(start Point) (Point, error)) error {
	var start Point
	// The pointer's arrival can shift the layout, as when a menu closes, so it is aimed twice.
	for range 2 {
		err := t.atSpot(ctx, from, wants{Enabled: true}, func(_ *element, hit Hit) error {
			start, from.At = hit.Point, &hit.Point
			return t.dispatch(ctx, 1, mouseCommands(mouse("mouseMoved", start)))
		})
		if err != nil {
			return err
		}
	}
	held := func(kind string, at Point) []command {
		return mouseCommands(mouse(kind, at).SetButton(input.MouseButtonLeft).SetButtons(1).SetClickCount(1))
	}
	// Left to itself, Chrome cancels a native drag that it hears of a moment late.
	t.main.Send("Input.setInterceptDrags", input.NewSetInterceptDragsArgs(true))
	defer t.main.Send("Input.setInterceptDrags", input.NewSetInterceptDragsArgs(false))
	var carried jsonx.Raw
	native := func(kind string, at Point) []command {
		return []command{{"Input.dispatchDragEvent", cdpconn.Args{"type": kind, "x": at.X, "y": at.Y, "data": carried}}}
	}
	moveTo := func(at Point) []command {
		if carried != nil {
			return native("dragOver", at)
		}
		if _ = t.actor.Ask(func(*state) { carried = a.dragged }); carried != nil {
			return native("dragEnter", at)
		}
		return held("mouseMoved", at)
	}
	// The first move comes before the goal is scrolled to, while the pointer is still on what it picks up.
	end := Point{start.X + 5, start.Y + 5}
	err := t.dispatch(ctx, 0, slices.Concat(held("mousePressed", start), held("mouseMoved", end)))
	if err == nil {
		t.roundTrip(ctx)
		if end, err = goal(start); err != nil {
			end = start
		}
	}
	// Each move is awaited, or Chrome would merge them. The last is made twice: dragover follows dragenter.
	for step := 1; step <= dragSteps+1 && err == nil; step++ {
		share := min(1, float64(step)/dragSteps)
		err = t.dispatch(ctx, 1, moveTo(Point{start.X + (end.X-start.X)*share, start.Y + (end.Y-start.Y)*share}))
	}
	release := mouseCommands(mouse("mouseReleased", end).SetButton(input.MouseButtonLeft).SetClickCount(1))
	if moveTo(end); carried != nil && err == nil {
		release = slices.Concat(native("dragOver", end), native("drop", end))
	} else if carried != nil {
		release = native("dragCancel", end)
	}
	if released := t.dispatch(ctx, 0, release); err != nil || released != nil {
		return cmp.Or(err, released)
	}
	return t.settle(ctx, a, nil)
}

func (s *state) dragIntercepted(_ *session, event *struct{ Data jsonx.Raw }) {
	if s.action != nil {
		s.action.dragged = event.Data
	}
}
