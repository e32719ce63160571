package page

import (
	"errors"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// Problem is why the helper could not go on with an element.
type Problem struct {
	Kind    string `json:"problem"`
	Detail  string `json:"detail"`
	Subject string `json:"-"` // The element, as the caller named it.
}

func (p *Problem) Error() string { return p.Fault().Message }

// Fault words the problem for the caller.
func (p *Problem) Fault() *fault.Error {
	say := func(code fault.Code, hint string) *fault.Error {
		return fault.New(code, "%s: %s", p.Subject, p.Detail).Next("%s", hint)
	}
	switch p.Kind {
	case "detached":
		return fault.New(fault.StaleRef, "%s is no longer in the page", p.Subject).Next("%s", target.ErrMovedOn.Hint)
	case "covered":
		return fault.New(fault.Covered, "%s is covered by %s", p.Subject, p.Detail).Next("dismiss or move the cover, then try again")
	case "filled":
		return fault.New(fault.Covered, "%s has no place of its own to click: the pointer would hit %s inside it", p.Subject, p.Detail).
			Next("name the control inside it that you mean, or give x and y")
	case "moving":
		return say(fault.NotVisible, "try again once it has come to rest")
	case "disabled":
		return say(fault.Disabled, "do first what enables it")
	case "not_editable":
		return say(fault.NotEditable, "name a field that takes text; click other controls, and send keys with chrome_input")
	case "value", "option":
		return say(fault.InvalidArgument, "give a value that the control can take; it was left as it was")
	case "outside":
		return fault.New(fault.InvalidArgument, "the point lies outside the page").Next("give viewport pixels, as in a screenshot")
	}
	return say(fault.NotVisible, "open or reveal it first; chrome_snapshot shows what is visible")
}

// About names the element in err, if that is a Problem, and returns err.
func About(l Locator, err error) error {
	if p, ok := errors.AsType[*Problem](err); ok {
		p.Subject = l.String()
	}
	return err
}
