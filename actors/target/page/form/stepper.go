package form

import (
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/cdp-node/cdp-node/actors/target/page"
)

const (
	// maxPresses bounds one run of keys towards a value, and maxRuns how often the distance is measured again.
	maxPresses = 1000
	maxRuns    = 6
	// farSteps is the distance, in steps of an arrow key, from which the page keys are tried.
	farSteps = 30
	// stepWaitMs is how long a control has to show that a key has moved it.
	stepWaitMs = 100
)

// keyPair is two keys that move a value in opposite ways.
type keyPair struct{ up, down string }

// stepper moves a slider or a spin button by its keys, which ARIA lays down. How far a key moves it is measured.
type stepper struct {
	field  *page.Element
	state  fieldState
	wanted float64
}

func number(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}

func sameNumber(a, b float64) bool { return math.Abs(a-b) <= 1e-9*max(1, math.Abs(b)) }

func (s *step) setStepper(ctx context.Context, field *page.Element) (judge, error) {
	wanted, isNumber := number(s.Values[0])
	least, hasLeast := number(s.before.Min)
	most, hasMost := number(s.before.Max)
	if !isNumber || hasLeast && wanted < least || hasMost && wanted > most {
		detail := "it takes a number"
		if hasLeast && hasMost {
			detail = fmt.Sprintf("it takes %s to %s", s.before.Min, s.before.Max)
		}
		return nil, &page.Problem{Kind: "value", Detail: detail}
	}
	if err := field.Call(ctx, nil, "takeFocus"); err != nil {
		return nil, err
	}
	control := &stepper{field: field, state: s.before, wanted: wanted}
	return func(after fieldState) verdict {
		held, ok := number(after.text())
		hint := "that is as near as its keys bring it; give one of its steps, or drag it with chrome_input"
		return verdict{holds: after.Value, refused: !ok || !sameNumber(held, wanted), hint: hint}
	}, control.reach(ctx)
}

// distance is how far the value has yet to rise.
func (c *stepper) distance() float64 {
	now, _ := number(c.state.text())
	if sameNumber(now, c.wanted) {
		return 0
	}
	return c.wanted - now
}

func (c *stepper) reach(ctx context.Context) error {
	for _, arrows := range []keyPair{{"ArrowUp", "ArrowDown"}, {"ArrowRight", "ArrowLeft"}} {
		stride, err := c.press(ctx, &arrows, 1)
		if err != nil {
			return err
		}
		if stride == 0 {
			continue
		}
		if math.Abs(c.distance())/stride > farSteps {
			pages := keyPair{"PageUp", "PageDown"}
			pageStride, err := c.press(ctx, &pages, 1)
			if err != nil {
				return err
			}
			if err := c.approach(ctx, pages, pageStride, math.Floor); err != nil {
				return err
			}
		}
		return c.approach(ctx, arrows, stride, math.Round)
	}
	return nil
}

// approach presses keys that move the value by stride, for as long as that brings it nearer.
func (c *stepper) approach(ctx context.Context, pair keyPair, stride float64, round func(float64) float64) error {
	for range maxRuns {
		if stride == 0 {
			return nil
		}
		presses := int(min(round(math.Abs(c.distance())/stride), maxPresses))
		var err error
		if stride, err = c.press(ctx, &pair, presses); err != nil {
			return err
		}
	}
	return nil
}

// press moves towards the wanted value, and gives how far each press went. It swaps the pair if the control runs the other way.
func (c *stepper) press(ctx context.Context, pair *keyPair, times int) (stride float64, err error) {
	before := c.distance()
	if before == 0 || times == 0 {
		return 0, nil
	}
	key := pair.up
	if before < 0 {
		key = pair.down
	}
	if err := pressKey(ctx, c.field.Document.Tab, key, times); err != nil {
		return 0, err
	}
	if err := c.field.Call(ctx, &c.state, "awaitStep", c.state.text(), stepWaitMs); err != nil {
		return 0, err
	}
	moved := before - c.distance()
	if moved*before < 0 {
		pair.up, pair.down = pair.down, pair.up
	}
	return math.Abs(moved) / float64(times), nil
}
