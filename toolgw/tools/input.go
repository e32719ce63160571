package tools

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/actors/target/page/form"
	"github.com/cdp-node/cdp-node/actors/target/page/pointer"
	"github.com/cdp-node/cdp-node/internal/input"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/keys"
	"github.com/cdp-node/cdp-node/internal/mask"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	Register(toolgw.Tool{
		Name: "chrome_input", Group: groupInteraction, Position: 5, Timeout: actionLimit, Traits: ActsInTurn,
		Description: "In the page, press a key such as Control+A, paste text, hover, scroll by dx, dy or to an element, or drag to a place or by dx, dy.",
	}, sendInput)
}

// dropTarget is where a drag ends. As text it is a ref, a selector or "x,y"; as an object it names an element, or has x and y.
type dropTarget struct{ pointArgs }

var pointText = regexp.MustCompile(`^\s*(-?\d+(?:\.\d+)?)\s*,\s*(-?\d+(?:\.\d+)?)\s*$`)

// UnmarshalJSON takes either form.
func (d *dropTarget) UnmarshalJSON(data []byte) error {
	var text string
	if jsonx.Unmarshal(data, &text) != nil {
		if jsonx.Unmarshal(data, &d.pointArgs) != nil {
			return fmt.Errorf("to must be a ref, a selector or x,y, not %.40s", data)
		}
		return nil
	}
	if parts := pointText.FindStringSubmatch(text); parts != nil {
		x, _ := strconv.ParseFloat(parts[1], 64)
		y, _ := strconv.ParseFloat(parts[2], 64)
		d.X, d.Y = &x, &y
	} else if _, isRef := page.RefNumber(text); isRef {
		d.Ref = text
	} else {
		d.Selector = text
	}
	return nil
}

func (d *dropTarget) isGiven() bool { return !d.IsZero() || d.spot().At != nil }

type inputArgs struct {
	Action string `json:"action" enum:"press|paste|hover|scroll|drag"`
	Key    string `json:"key,omitempty"`
	Text   string `json:"text,omitempty" private:""`
	pointArgs
	DX float64    `json:"dx,omitempty"`
	DY float64    `json:"dy,omitempty"`
	To dropTarget `json:"to,omitempty" type:"string" doc:"Ref, selector or x,y"`
	wire.Place
}

func (a *inputArgs) CheckArgs() error {
	moves := a.DX != 0 || a.DY != 0
	switch {
	case (a.Action == "press") != (a.Key != ""):
		return toolgw.Invalid("press, and only press, takes a key", "give action press with a key such as Enter or Control+A")
	case (a.Action == "paste") != (a.Text != ""):
		return toolgw.Invalid("paste, and only paste, takes a text", "give action paste with the text; to type keys, use chrome_type")
	case a.Action == "paste":
		return checkOptional(a.Locator)
	case a.Action == "press":
		_, err := keys.Parse(a.Key)
		return cmp.Or(err, checkOptional(a.Locator))
	case a.Action == "scroll" && !moves && a.IsZero():
		return toolgw.Invalid("scroll needs dx or dy, or an element", "a positive dy scrolls down; an element alone is brought into view")
	case a.Action == "scroll":
		return checkOptional(a.Locator)
	case a.Action == "drag" && moves == a.To.isGiven():
		return toolgw.Invalid("drag needs either to, or dx and dy", "to is where to drop: a ref, a selector, or a point such as 300,200")
	}
	return cmp.Or(a.checkSpot(), checkOptional(a.To.Locator))
}

type inputResult struct {
	Done bool `json:"done"`
	*pointer.Scrolled
	form.ReadBack
}

func sendInput(ctx context.Context, c *Call, args *inputArgs) (*inputResult, error) {
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	result := &inputResult{Done: true}
	by := input.Point{X: args.DX, Y: args.DY}
	var effects *target.Effects
	switch args.Action {
	case "press":
		effects, err = press(ctx, c, args)
	case "paste":
		result.ReadBack, effects, err = form.Paste(ctx, tab, args.Locator, args.Text)
		if result.Value == mask.Masked {
			c.JournalArgs()["text"] = mask.Masked
		}
	case "hover":
		effects, err = pointer.Hover(ctx, tab, args.spot())
	case "scroll":
		result.Scrolled = &pointer.Scrolled{}
		*result.Scrolled, effects, err = pointer.Scroll(ctx, tab, args.spot(), by)
	case "drag":
		var note string
		note, effects, err = pointer.Drag(ctx, tab, args.spot(), pointer.Goal{Spot: args.To.spot(), By: by})
		result.Doubt = form.Unverified(note)
	}
	c.Report(effects)
	if err != nil {
		return nil, err
	}
	return result, nil
}

func press(ctx context.Context, c *Call, args *inputArgs) (*target.Effects, error) {
	stroke, err := keys.Parse(args.Key)
	if err != nil {
		return nil, err
	}
	if stroke.Text != "" && stroke.Key != "Enter" && !c.Settings.RecordInputs {
		c.JournalArgs()["key"] = map[string]any{"length": 1} // Single characters spell out typed text.
	}
	return form.Press(ctx, c.Tab, args.Locator, stroke)
}
