package form

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// verdict is what a read-back says of a fill.
type verdict struct {
	holds   any
	refused bool   // The field does not hold what it was given.
	hint    string // For a refusal, if there is a better one than the usual.
	doubt   string // Why it cannot be known.
}

// judge gives the verdict on a field's state. It may be asked of several read-backs.
type judge func(after fieldState) verdict

func (v verdict) failure(field page.Locator, shown any) error {
	hint := cmp.Or(v.hint, "the page limits or rewrites it; check its rules for this field")
	return fault.New(fault.Rejected, "%s holds %q after the input", field, fmt.Sprint(shown)).Next("%s", hint)
}

func holdsExactly(wanted any) judge {
	return func(after fieldState) verdict {
		return verdict{holds: after.Value, refused: !reflect.DeepEqual(after.Value, wanted)}
	}
}

func holdsText(text string) judge {
	return func(after fieldState) verdict {
		return verdict{holds: after.Value, refused: !sameText(after.text(), text)}
	}
}

// holdsPicked judges a date, a colour or a range. set is how Chrome spelled the given text.
func holdsPicked(set, given string) judge {
	return func(after fieldState) verdict {
		sameEmptiness := (after.text() == "") == (given == "")
		return verdict{holds: after.Value, refused: after.text() != set || !sameEmptiness || !sameChoice(set, given)}
	}
}

// rereadAll reads the fields again, since a later one, or the answer to a request, may have changed them.
func rereadAll(ctx context.Context, steps []*step) {
	byDocument := map[page.Document][]*step{}
	for _, s := range steps {
		if s.err == nil && s.after.Kind != "" {
			byDocument[s.document] = append(byDocument[s.document], s)
		}
	}
	for document, steps := range byDocument {
		reread(ctx, document, steps)
	}
}

// reread leaves the earlier read-backs standing if the document has moved on or stopped.
func reread(ctx context.Context, document page.Document, steps []*step) {
	numbers := make([]int, len(steps))
	for i, s := range steps {
		numbers[i] = s.number
	}
	var states []*fieldState
	if document.Call(ctx, &states, "readFilled", numbers) != nil {
		return
	}
	successors := nameIndex{tab: document.Tab}
	for i, s := range steps {
		switch state := states[i]; {
		case state == nil:
			s.left = !s.readSuccessor(ctx, &successors)
		case state.Refilled:
		case state.Kind == "code":
			s.rereadCode(ctx, *state)
		default:
			s.record(*state)
		}
	}
}

// readSuccessor reads what the locator names now, in place of a field that the page has drawn anew. It reports whether there is one.
func (s *step) readSuccessor(ctx context.Context, names *nameIndex) bool {
	el := names.element(ctx, s.Name)
	if s.Selector != "" {
		el, _ = s.document.Query(ctx, s.Selector)
	}
	if el == nil {
		return false
	}
	defer el.Release()
	var state fieldState
	if s.after.Kind == "code" || el.Call(ctx, &state, "readSuccessor", s.after.Kind) != nil {
		return false
	}
	s.record(state)
	return true
}
