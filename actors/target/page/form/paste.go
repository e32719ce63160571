package form

import (
	"context"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// pasteOutcome is what became of a paste event.
type pasteOutcome struct {
	Handled  bool `json:"handled"`  // The page cancelled it, to use the text itself or to refuse it.
	Editable bool `json:"editable"` // Its target takes text.
}

// paste sends a paste event, and inserts the text unless the page cancels that. It never touches the clipboard, which may be a person's.
func paste(ctx context.Context, el *page.Element, text string) (outcome pasteOutcome, err error) {
	err = el.Call(ctx, &outcome, "offerPaste", text)
	if target.Interrupted(err) {
		return pasteOutcome{Handled: true}, nil // The page has answered with a dialog, or has stopped.
	}
	if err != nil || outcome.Handled || !outcome.Editable {
		return outcome, err
	}
	return outcome, replaceSelection(ctx, el.Document.Tab, text)
}

// Paste pastes text at the caret of an element, or else into whatever has the focus.
func Paste(ctx context.Context, tab *target.Tab, into page.Locator, text string) (held ReadBack, effects *target.Effects, err error) {
	effects, err = tab.Act(ctx, 0, func(a *target.Action) error {
		return withField(ctx, tab, into, func(el *page.Element) (err error) {
			if !into.IsZero() {
				if err := el.Call(ctx, nil, "focus"); err != nil {
					return err
				}
			}
			held, err = pasteInto(ctx, a, el, text)
			return err
		})
	})
	return held, effects, err
}

func pasteInto(ctx context.Context, a *target.Action, el *page.Element, text string) (ReadBack, error) {
	var before fieldState
	if err := el.Call(ctx, &before, "readBack", false); err != nil {
		return ReadBack{}, err
	}
	if err := protect(ctx, el, before, text); err != nil {
		return ReadBack{}, err
	}
	var outcome pasteOutcome
	send := func() (err error) {
		outcome, err = paste(ctx, el, text)
		return err
	}
	if before.Kind == "code" {
		return watchCode(ctx, a, el, text, send)
	}
	if err := send(); err != nil {
		return ReadBack{Value: shownUnread(before)}, err
	}
	after, err := settleAndRead(ctx, a, el)
	if after.Kind == "" {
		return ReadBack{Value: shownUnread(before), Doubt: Unverified(noteUnread)}, err
	}
	if !after.holdsText() {
		if outcome.Handled {
			return ReadBack{Doubt: Unverified("the page took the paste, and there is no field to read back")}, err
		}
		return ReadBack{Doubt: Unverified("the page was sent the paste and did not cancel it, but no field has the focus to take the text")}, err
	}
	held := ReadBack{Value: after.shown()}
	switch {
	case err != nil || pasteShows(before, after, text):
	case outcome.Handled:
		held.Doubt = Unverified("the page cancelled the paste, and the field does not show the text: it was refused, or put elsewhere")
	default:
		err = fault.New(fault.Rejected, "the paste was sent, but the field holds %q", after.shown()).
			Next("it is read-only, or the page limits or rewrites it; check its rules for this field")
	}
	return held, err
}
