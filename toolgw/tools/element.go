package tools

import (
	"time"

	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/actors/target/page/pointer"
	"github.com/cdp-node/cdp-node/internal/input"
	"github.com/cdp-node/cdp-node/toolgw"
)

// actionLimit bounds an input on a page that does not answer.
const actionLimit = 20 * time.Second

// pointArgs is an element, or else a point.
type pointArgs struct {
	page.Locator
	X *float64 `json:"x,omitempty"`
	Y *float64 `json:"y,omitempty"`
}

func (a pointArgs) spot() pointer.Spot {
	if a.X == nil || a.Y == nil {
		return pointer.Spot{Locator: a.Locator}
	}
	return pointer.Spot{Locator: a.Locator, At: &input.Point{X: *a.X, Y: *a.Y}}
}

func (a pointArgs) checkSpot() error {
	if !a.IsZero() {
		return a.Check()
	}
	if a.spot().At == nil {
		return toolgw.Invalid("there is nothing to point at", "give a ref, a selector or a name, or both x and y")
	}
	return nil
}

// checkOptional is Check for a locator that may be left out.
func checkOptional(l page.Locator) error {
	if l.IsZero() {
		return nil
	}
	return l.Check()
}
