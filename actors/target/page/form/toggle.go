package form

import (
	"context"
	"strings"

	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/actors/target/page/pointer"
)

func parseToggle(value string) (on, ok bool) {
	switch strings.ToLower(value) {
	case "true", "on", "yes", "1", "checked":
		return true, true
	case "false", "off", "no", "0", "unchecked", "":
		return false, true
	}
	return false, false
}

// setToggle clicks a checkbox, a switch or a radio button, unless it is as wanted.
func (s *step) setToggle(ctx context.Context, toggle *page.Element) (judge, error) {
	wanted, ok := parseToggle(s.Values[0])
	if !ok {
		return nil, &page.Problem{Kind: "value", Detail: "it takes true or false"}
	}
	if s.before.Value == wanted {
		return holdsExactly(wanted), nil
	}
	if s.before.Radio && !wanted {
		return nil, &page.Problem{Kind: "value", Detail: "a radio button is cleared only by choosing another"}
	}
	if err := clickToggle(ctx, toggle); err != nil {
		return nil, err
	}
	// From the mixed state, a click may lead to either of the others.
	var now fieldState
	if s.before.Value == "mixed" && toggle.Call(ctx, &now, "readBack", false) == nil && now.Value == !wanted {
		return holdsExactly(wanted), clickToggle(ctx, toggle)
	}
	return holdsExactly(wanted), nil
}

func clickToggle(ctx context.Context, toggle *page.Element) error {
	return withRelated(ctx, toggle, func(face *page.Element) error { return pointer.ClickElement(ctx, face) }, "toggleFace")
}

// setRadios clicks the radio button of a group that has the value as its label.
func (s *step) setRadios(ctx context.Context, group *page.Element) (judge, error) {
	var chosen struct{ Label string }
	err := withRelated(ctx, group, func(radio *page.Element) error {
		if err := radio.Call(ctx, &chosen, "describeOption"); err != nil || chosen.Label == s.before.text() {
			return err
		}
		return clickToggle(ctx, radio)
	}, "radioNamed", s.Values[0])
	return holdsExactly(chosen.Label), err
}
