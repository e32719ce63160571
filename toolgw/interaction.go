package toolgw

import (
	"cmp"
	"context"
	"fmt"
	"time"
	"unicode/utf16"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/keys"
	"github.com/cdp-node/cdp-node/internal/settings"
)

const (
	// actionLimit bounds an input on a page that does not answer.
	actionLimit = 20 * time.Second
	defaultWait = 10 * time.Second
	humanWait   = 5 * time.Minute
	maxMessage  = 2000
	networkCalm = 500 * time.Millisecond
)

func interactionTools() []*Tool {
	const group = "interaction"
	return []*Tool{
		define(Tool{Name: "chrome_snapshot", Group: group, Timeout: setupTime, Passive: true,
			Description: "Outline the page, frames included: roles, names, values, and refs such as e12 to act on. find keeps matching parts; diff gives only changes since your last outline."}, snapshot),
		define(Tool{Name: "chrome_click", Group: group, Timeout: actionLimit,
			Description: "Click an element of the page, or the point x, y. Scrolls to it, fails if it is covered, and returns the effects: navigation, errors, failed requests, dialogs, tabs."}, click),
		define(Tool{Name: "chrome_fill", Group: group, Timeout: 2 * actionLimit,
			Description: "Set form fields in the page and read them back: text, select, checkbox or radio (true/false), date, range, editor. files uploads; secret types a saved secret by name."}, fill),
		define(Tool{Name: "chrome_type", Group: group, Timeout: actionLimit,
			Description: "Type real keys into a page element, or at the focus, keeping its text. \\n presses Enter."}, typeText),
		define(Tool{Name: "chrome_input", Group: group, Timeout: actionLimit,
			Description: "In the page, press a key such as Control+A, hover, scroll by dx, dy or to an element, or drag to an element or by dx, dy."}, sendInput),
		define(Tool{Name: "chrome_wait", Group: group, Timeout: 45 * time.Second, Passive: true,
			Description: "Wait for one thing in the page: text to appear or go, a selector to show, part of the URL, the network to go idle, or a person to log in or help: human is your message to them, shown in cdp-node panel."}, wait),
		define(Tool{Name: "chrome_dialog", Group: group, Timeout: actionLimit, Observes: true,
			Description: "Accept or dismiss the page's open alert, confirm or prompt. text answers a prompt."}, answerDialog),
		define(Tool{Name: "chrome_screenshot", Group: group, Timeout: actionLimit, Observes: true,
			Description: "Capture the page's viewport, full length or one element. Pixels are click coordinates, unless the result has scale or an area. persist saves a file instead."}, screenshot),
	}
}

// effectsOnly is the part of a result that is worth giving even with a failure.
type effectsOnly struct {
	Effects *target.Effects `json:"effects,omitempty"`
}

// acted gives result on success, and only the effects on failure.
func acted(result any, effects *target.Effects, err error) (any, error) {
	if err != nil {
		return &effectsOnly{effects}, err
	}
	return result, nil
}

// pointArgs is an element, or else a point.
type pointArgs struct {
	target.Locator
	X *float64 `json:"x,omitempty"`
	Y *float64 `json:"y,omitempty"`
}

func (a pointArgs) spot() target.Spot {
	if a.X == nil || a.Y == nil {
		return target.Spot{Locator: a.Locator}
	}
	return target.Spot{Locator: a.Locator, At: &target.Point{X: *a.X, Y: *a.Y}}
}

func (a pointArgs) checkSpot() error {
	if !a.IsZero() {
		return a.Check()
	}
	if a.spot().At == nil {
		return invalid("there is nothing to point at", "give a ref, a selector or a name, or both x and y")
	}
	return nil
}

// checkOptional is Check for a locator that may be left out.
func checkOptional(l target.Locator) error {
	if l.IsZero() {
		return nil
	}
	return l.Check()
}

type clickArgs struct {
	pointArgs
	Button string `json:"button,omitempty" enum:"left|right|middle"`
	Count  int    `json:"count,omitempty" range:"1..3"`
	place
}

func (a *clickArgs) check() error { return a.checkSpot() }

func click(ctx context.Context, c *Call, args *clickArgs) (any, error) {
	tab, err := c.page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	hit, effects, err := tab.Click(ctx, args.spot(), cmp.Or(args.Button, "left"), cmp.Or(args.Count, 1))
	hit.Classes = events.Cut(hit.Classes, 200)
	return acted(&struct {
		Clicked bool `json:"clicked"`
		target.Hit
		effectsOnly
	}{true, hit, effectsOnly{effects}}, effects, err)
}

type typeArgs struct {
	Text string `json:"text" private:""`
	target.Locator
	place
}

func (a *typeArgs) check() error { return checkOptional(a.Locator) }

func (a *typeArgs) timeout(*settings.Settings) time.Duration {
	return min(maxWork, actionLimit+milliseconds(10*len(a.Text)))
}

func typeText(ctx context.Context, c *Call, args *typeArgs) (any, error) {
	tab, err := c.page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	value, effects, err := tab.TypeText(ctx, args.Locator, args.Text)
	if value == events.Masked {
		c.plain["text"] = events.Masked
	}
	return acted(&struct {
		Typed  bool `json:"typed"`
		Length int  `json:"length"`
		Value  any  `json:"value,omitempty"`
		effectsOnly
	}{true, len(utf16.Encode([]rune(args.Text))), value, effectsOnly{effects}}, effects, err)
}

// goal is where a drag ends: a ref or a selector as text, or an object that names an element.
type goal struct{ target.Locator }

// UnmarshalJSON takes either form.
func (g *goal) UnmarshalJSON(data []byte) error {
	if jsonx.Unmarshal(data, &g.Selector) != nil && jsonx.Unmarshal(data, &g.Locator) != nil {
		return fmt.Errorf("to must be a ref or a selector, not %.40s", data)
	}
	if _, isRef := target.RefNumber(g.Selector); isRef {
		g.Locator = target.Locator{Ref: g.Selector}
	}
	return nil
}

type inputArgs struct {
	Action string `json:"action" enum:"press|hover|scroll|drag"`
	Key    string `json:"key,omitempty"`
	pointArgs
	DX float64 `json:"dx,omitempty"`
	DY float64 `json:"dy,omitempty"`
	To goal    `json:"to,omitempty" type:"string" doc:"Ref or selector"`
	place
}

func (a *inputArgs) check() error {
	moves := a.DX != 0 || a.DY != 0
	switch {
	case (a.Action == "press") != (a.Key != ""):
		return invalid("press, and only press, takes a key", "give action press with a key such as Enter or Control+A")
	case a.Action == "press":
		_, err := keys.Parse(a.Key)
		return cmp.Or(err, checkOptional(a.Locator))
	case a.Action == "scroll" && !moves && a.IsZero():
		return invalid("scroll needs dx or dy, or an element", "a positive dy scrolls down; an element alone is brought into view")
	case a.Action == "scroll":
		return checkOptional(a.Locator)
	case a.Action == "drag" && moves == !a.To.IsZero():
		return invalid("drag needs either to, or dx and dy", "to is the ref or selector of where to drop")
	}
	return cmp.Or(a.checkSpot(), checkOptional(a.To.Locator))
}

func sendInput(ctx context.Context, c *Call, args *inputArgs) (any, error) {
	tab, err := c.page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	var result struct {
		Done bool `json:"done"`
		*target.Scrolled
		effectsOnly
	}
	switch by := (target.Point{X: args.DX, Y: args.DY}); args.Action {
	case "press":
		stroke, _ := keys.Parse(args.Key)
		if stroke.Text != "" && stroke.Key != "Enter" && !c.settings.RecordInputs {
			c.plain["key"] = map[string]any{"length": 1} // Single characters spell out typed text.
		}
		result.Effects, err = tab.Press(ctx, args.Locator, stroke)
	case "hover":
		result.Effects, err = tab.Hover(ctx, args.spot())
	case "scroll":
		result.Scrolled = &target.Scrolled{}
		*result.Scrolled, result.Effects, err = tab.Scroll(ctx, args.spot(), by)
	case "drag":
		result.Effects, err = tab.Drag(ctx, args.spot(), args.To.Locator, by)
	}
	result.Done = true
	return acted(&result, result.Effects, err)
}

type dialogArgs struct {
	Accept bool    `json:"accept"`
	Text   *string `json:"text,omitempty" private:""`
	place
}

func answerDialog(ctx context.Context, c *Call, args *dialogArgs) (any, error) {
	tab, err := c.page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	defer tab.Attribute(c.ID)()
	dialog, effects, err := tab.AnswerDialog(ctx, args.Accept, args.Text)
	return acted(&struct {
		Accepted bool           `json:"accepted"`
		Dialog   *events.Dialog `json:"dialog"`
		effectsOnly
	}{args.Accept, dialog, effectsOnly{effects}}, effects, err)
}
