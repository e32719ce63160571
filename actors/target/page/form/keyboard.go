package form

import (
	"context"
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/actors/target/page/pointer"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/input"
	"github.com/cdp-node/cdp-node/internal/keys"
)

// keyBatch bounds the keys in flight, and so how many still arrive after a cancellation.
const keyBatch = 256

// ReadBack is what a field holds after keys or a paste.
type ReadBack struct {
	Value any `json:"value,omitempty"`
	Doubt
}

// TypeText sends text as key presses, after the field's present text. With no locator it types at the caret.
func TypeText(ctx context.Context, tab *target.Tab, into page.Locator, text string) (held ReadBack, effects *target.Effects, err error) {
	effects, err = tab.Act(ctx, 0, func(a *target.Action) error {
		return withField(ctx, tab, into, func(el *page.Element) (err error) {
			held, err = typeInto(ctx, a, el, text, !into.IsZero())
			return err
		})
	})
	return held, effects, err
}

// withField runs use on the named field, or else on what has the focus.
func withField(ctx context.Context, tab *target.Tab, l page.Locator, use func(*page.Element) error) error {
	if !l.IsZero() {
		return page.WithElement(ctx, tab, l, takesInput, use)
	}
	el, err := page.Focused(ctx, tab)
	if err != nil {
		return err
	}
	defer el.Release()
	return page.About(l, use(el))
}

func typeInto(ctx context.Context, a *target.Action, el *page.Element, text string, atEnd bool) (ReadBack, error) {
	var before fieldState
	if err := el.Call(ctx, &before, "beforeTyping", atEnd); err != nil {
		return ReadBack{}, err
	}
	if before.Kind == "code" {
		return typeCode(ctx, a, el, text, atEnd)
	}
	if atEnd && !before.Focused {
		if err := focusByClick(ctx, el, before); err != nil {
			return ReadBack{}, err
		}
	}
	if err := sendProtected(ctx, el, before, text); err != nil {
		return ReadBack{Value: shownUnread(before)}, err
	}
	after, err := settleAndRead(ctx, a, el)
	if after.Kind == "" {
		return ReadBack{Value: shownUnread(before)}, err
	}
	if err == nil && typingRefused(before, after, text, atEnd) {
		if after.text() == before.text() {
			if err := checkKeysArrive(ctx, a.Tab); err != nil {
				return ReadBack{Value: after.shown()}, err
			}
		}
		err = fault.New(fault.Rejected, "the keys were sent, but the field holds %q", after.shown()).
			Next("the page limits or rewrites what is typed; check its rules for this field")
	}
	return ReadBack{Value: after.shown()}, err
}

// settleAndRead waits for what the input has started. The state is empty if the page has reacted by moving on or stopping.
func settleAndRead(ctx context.Context, a *target.Action, el *page.Element) (after fieldState, err error) {
	err = page.SettleAfter(ctx, a, func(ctx context.Context) error {
		_ = el.Call(ctx, &after, "readBack", false)
		return nil
	})
	protectResult(a.Tab, after)
	return after, err
}

// checkKeysArrive tells a field that has ignored its input from a page that one of Chrome's own prompts keeps all keys from.
func checkKeysArrive(ctx context.Context, tab *target.Tab) error {
	witness, err := page.ExpectKeys(ctx, tab)
	if err != nil {
		return err
	}
	if err := pressKey(ctx, tab, "Shift", 1); err != nil {
		return err
	}
	return witness.Confirm(ctx)
}

// typingRefused reports whether a field shows that it did not take the text.
func typingRefused(before, after fieldState, text string, atEnd bool) bool {
	// Enter and Tab may clear the field or leave it, and so may the page itself, as with one-time codes.
	if !after.Focused || !after.holdsText() || strings.ContainsAny(text, "\r\n\t") {
		return false
	}
	// At the caret, the keys may have replaced a selection by the same text.
	if after.text() == before.text() && (atEnd && text != "" || !strings.Contains(after.text(), text)) {
		return true
	}
	if before.text() == "" && otherAmount(after.text(), text) {
		return true
	}
	return !strings.Contains(essence(after.text()), essence(text))
}

func focusByClick(ctx context.Context, el *page.Element, field fieldState) error {
	// A click would open the list of a select, and land on any part of a date.
	if field.holdsText() {
		if err := pointer.ClickElement(ctx, el); err != nil {
			return err
		}
	}
	if err := el.Call(ctx, nil, "focus"); err != nil {
		return err
	}
	return el.Call(ctx, nil, "beforeTyping", true)
}

// sendProtected is sendText for text that starts in el. A Tab in it may lead on to a password field.
func sendProtected(ctx context.Context, el *page.Element, field fieldState, text string) error {
	tab := el.Document.Tab
	parts := []string{text}
	if field.Kind != "editor" { // An editor keeps its tabs.
		parts = strings.SplitAfter(text, "\t")
	}
	if err := protect(ctx, el, field, parts[0]); err != nil {
		return err
	}
	for i, part := range parts {
		if i > 0 && strings.TrimSpace(part) != "" {
			protectAtCaret(ctx, tab, part)
		}
		if err := sendText(ctx, tab, part); err != nil {
			return err
		}
	}
	return nil
}

// protectAtCaret is protect for whatever has the focus, which need not be a field.
func protectAtCaret(ctx context.Context, tab *target.Tab, text string) {
	_ = withField(ctx, tab, page.Locator{}, func(el *page.Element) error {
		var field fieldState
		if err := el.Call(ctx, &field, "read"); err != nil {
			return err
		}
		return protect(ctx, el, field, text)
	})
}

// sendText fails if the page stops for a dialog or a breakpoint before the last key.
func sendText(ctx context.Context, tab *target.Tab, text string) error {
	var batches [][]input.Command
	lastKeyCommands := 0
	for _, run := range keys.Split(text) {
		if run.Text != "" {
			batches = append(batches, input.Text(run.Text))
			lastKeyCommands = 1
		}
		for strokes := range slices.Chunk(run.Strokes, keyBatch) {
			var batch []input.Command
			for _, stroke := range strokes {
				batch = append(batch, input.Keys(stroke.Events())...)
			}
			batches = append(batches, batch)
			lastKeyCommands = 2
		}
	}
	for i, batch := range batches {
		landed := len(batch)
		if i == len(batches)-1 {
			landed -= lastKeyCommands
		}
		if err := page.Dispatch(ctx, tab, landed, batch); err != nil {
			return err
		}
	}
	return nil
}

// pressKey presses a key that the code names, times over.
func pressKey(ctx context.Context, tab *target.Tab, chord string, times int) error {
	stroke, err := keys.Parse(chord)
	if err != nil {
		return err
	}
	for ; times > 0; times -= keyBatch {
		commands := slices.Repeat(input.Keys(stroke.Chord()), min(times, keyBatch))
		if err := page.Dispatch(ctx, tab, 0, commands); err != nil {
			return err
		}
	}
	return nil
}

// confirmByEnter presses Enter for a widget that listens for it. The key types nothing, so Chrome does not send the form.
func confirmByEnter(ctx context.Context, tab *target.Tab) error {
	enter := keys.Stroke{Key: "Enter", Code: "Enter", KeyCode: 13}
	return page.Dispatch(ctx, tab, 0, input.Keys(enter.Events()))
}

// replaceSelection puts text in place of what is selected, in one piece.
func replaceSelection(ctx context.Context, tab *target.Tab, text string) error {
	if text == "" {
		return pressKey(ctx, tab, "Backspace", 1)
	}
	return page.Dispatch(ctx, tab, 0, input.Text(text))
}

// Press sends one key with its modifiers, to an element or else to whatever has the focus.
func Press(ctx context.Context, tab *target.Tab, on page.Locator, stroke keys.Stroke) (*target.Effects, error) {
	return tab.Act(ctx, 0, func(a *target.Action) error {
		if !on.IsZero() {
			focus := func(el *page.Element) error { return el.Call(ctx, nil, "focus") }
			if err := page.WithElement(ctx, tab, on, takesInput, focus); err != nil {
				return err
			}
		}
		witness, err := page.ExpectKeys(ctx, tab)
		if err != nil {
			return err
		}
		if err := page.Dispatch(ctx, tab, 0, input.Keys(stroke.Chord())); err != nil {
			return err
		}
		return page.SettleAfter(ctx, a, witness.Confirm)
	})
}

// InsertText puts text at the caret in one piece, with no key events.
func InsertText(ctx context.Context, tab *target.Tab, text string) (*target.Effects, error) {
	return tab.Act(ctx, 0, func(a *target.Action) error {
		return withField(ctx, tab, page.Locator{}, func(el *page.Element) error {
			var field fieldState
			if err := el.Call(ctx, &field, "beforeTyping", false); err != nil {
				return err
			}
			if err := protect(ctx, el, field, text); err != nil {
				return err
			}
			if err := page.Dispatch(ctx, tab, 0, input.Text(text)); err != nil {
				return err
			}
			return page.Settle(ctx, a)
		})
	})
}
