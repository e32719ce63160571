package pointer

import (
	"cmp"
	"context"
	"errors"
	"math"

	cdpinput "github.com/mafredri/cdp/protocol/input"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/input"
	"github.com/cdp-node/cdp-node/internal/keys"
)

// maxChases is how often a click follows an element that moves away between the press and the release.
const maxChases = 3

// Press is how a click is made. Its zero value is one press of the left button.
type Press struct {
	Button    string
	Count     int
	Modifiers int // As package keys numbers them.
}

// Clicked is what a click hit.
type Clicked struct {
	Hit
	// Note, if set, says why it is not known whether the page took the click.
	Note string
}

// watchedClick tells the helper what to expect.
type watchedClick struct {
	Button string `json:"button"`
	Count  int    `json:"count"`
	Resume bool   `json:"resume"` // The page has seen the first press, and is not to see it again.
}

func (p Press) watched() *watchedClick {
	return &watchedClick{Button: cmp.Or(p.Button, "left"), Count: max(p.Count, 1)}
}

// send presses the modifiers as keys too, since some pages go by those.
func (p Press) send(ctx context.Context, tab *target.Tab, at input.Point) error {
	click := p.watched()
	events := []*input.MouseEvent{input.NewMouseEvent("mouseMoved", at).SetModifiers(p.Modifiers)}
	for n := 1; n <= click.Count; n++ {
		for _, kind := range []string{"mousePressed", "mouseReleased"} {
			event := input.NewMouseEvent(kind, at).SetButton(cdpinput.MouseButton(click.Button))
			events = append(events, event.SetClickCount(n).SetModifiers(p.Modifiers))
		}
	}
	if p.Modifiers != 0 {
		// Keys and the mouse reach a page by different routes, so each waits for the other.
		down, up := keys.Hold(p.Modifiers)
		defer func() {
			for _, command := range input.Keys(up) { // Sent even to a page that the click has stopped.
				tab.Session().Send(command.Method, command.Params)
			}
		}()
		if err := page.Dispatch(ctx, tab, len(down), input.Keys(down)); err != nil {
			return err
		}
	}
	// Chrome may acknowledge the move only with the next frame, which a dialog from the press holds up.
	return page.Dispatch(ctx, tab, 0, input.Mouse(events...))
}

// Click presses a button at a spot, and waits for what that starts.
func Click(ctx context.Context, tab *target.Tab, spot Spot, press Press) (clicked Clicked, effects *target.Effects, err error) {
	options := press.aimOptions()
	if spot.IsZero() {
		options.Expect = []string{"pointerdown"}
	}
	effects, err = tab.Act(ctx, 0, func(a *target.Action) error {
		return atSpot(ctx, tab, spot, options, func(at *aimed) error {
			clicked.Hit = at.Hit
			if err := press.send(ctx, tab, at.Point); err != nil {
				return err
			}
			return page.SettleAfter(ctx, a, func(ctx context.Context) (err error) {
				clicked.Note, err = press.confirm(ctx, at)
				return err
			})
		})
	})
	clicked.X, clicked.Y = math.Round(clicked.X), math.Round(clicked.Y)
	return clicked, effects, err
}

// ClickElement is a left click as one step of a larger action. It fails unless at least the press reached the element.
func ClickElement(ctx context.Context, el *page.Element) error {
	var press Press
	at, err := aim(ctx, el, press.aimOptions())
	if err != nil {
		return err
	}
	if err := press.send(ctx, el.Document.Tab, at.Point); err != nil {
		return err
	}
	_, err = press.confirm(ctx, at)
	return err
}

func (p Press) aimOptions() aimOptions {
	return aimOptions{Enabled: true, Itself: true, Click: p.watched()}
}

// verdict is what became of a watched click.
type verdict struct {
	target.Reaction
	Outcome string `json:"outcome"`
	Detail  string `json:"detail"`
}

// The outcomes of a click. A press that missed is a page.Problem.
const (
	reached     = "reached"
	unseen      = "unseen"      // No press came to the document.
	hidden      = "hidden"      // One came, but the page kept it from the watch.
	moved       = "moved"       // The element moved away before the release, which the page has not seen.
	interrupted = "interrupted" // The page changed the element under the pointer.
	partial     = "partial"     // A later press would have hit something else, and the page has not seen it.
)

// confirm finds out whether a click that was sent has reached its element, and completes one
// whose element moved. It gives a failure that allows another try only if the page has seen nothing.
func (p Press) confirm(ctx context.Context, at *aimed) (note string, err error) {
	if at.element == nil {
		return "", at.confirm(ctx)
	}
	got, err := at.verdict(ctx)
	if err != nil {
		return "", err
	}
	if got.Outcome == moved {
		got, err = p.chase(ctx, at.element)
		if err != nil {
			return "", err
		}
	}
	switch got.Outcome {
	case unseen:
		if at.onHiddenFrame(ctx) {
			return "the click went into a frame that the element hides, so it is not known what it hit", nil
		}
		return "", page.Unseen(ctx, at.document.Tab)
	case hidden:
		return "the page keeps its input to itself, so it is not known what the click hit", nil
	case interrupted:
		return "the press reached the element, but the page then " + got.Detail + "; check whether that is what you wanted", nil
	case partial:
		return "", fault.New(fault.Rejected, "only the first click reached the element; the next would have hit %s, and was held back", got.Detail).
			Next("the page has reacted to one click; look at it with chrome_snapshot")
	}
	return "", nil
}

// chase releases the button on an element that the press has moved, as when a field loses the focus and a message
// appears. Chrome makes a click only of a press and a release together, so it gets both, and the page only the release.
func (p Press) chase(ctx context.Context, el *page.Element) (verdict, error) {
	options := p.aimOptions()
	options.Click.Resume = true
	for range maxChases {
		at, err := aim(ctx, el, options)
		if err == nil {
			err = p.send(ctx, el.Document.Tab, at.Point)
		}
		got := verdict{Outcome: moved}
		if err == nil {
			got, err = at.verdict(ctx)
		}
		if _, isProblem := errors.AsType[*page.Problem](err); !isProblem && (err != nil || got.Outcome != moved) {
			return got, err
		}
	}
	return verdict{}, fault.New(fault.Rejected, "the press reached the element, but it moved away before the release, so there was no click").
		Next("look at the page with chrome_snapshot before clicking again")
}

// verdict ends the watches of a click. A page that cannot answer, because the click took it away or stopped it, has seen it.
func (a *aimed) verdict(ctx context.Context) (verdict, error) {
	got := verdict{Outcome: reached}
	var missed *page.Problem
	for _, d := range append(a.outer, a.document) {
		var answer verdict
		err := d.Call(ctx, &answer, "verdict")
		if problem, ok := errors.AsType[*page.Problem](err); ok {
			missed = problem
		}
		d.Report(answer.Reaction)
		if d == a.document && err == nil && !a.OnFrame {
			got = answer
		}
	}
	if missed != nil {
		return got, missed
	}
	return got, nil
}
