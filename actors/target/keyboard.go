package target

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mafredri/cdp/protocol/input"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/keys"
	"github.com/cdp-node/cdp-node/internal/outline"
)

const (
	// keyBatch bounds the keys in flight, and so how many still arrive after a cancellation.
	keyBatch = 256
	// minLearned keeps a short password from blanking ordinary words in the log.
	minLearned = 6
)

// fieldState is a form field as the helper reads it.
type fieldState struct {
	Kind    string `json:"kind"` // text, editor, picked, select, toggle or file.
	Value   any    `json:"value"`
	Secret  bool   `json:"secret"`
	Focused bool   `json:"focused"`
	Radio   bool   `json:"radio"`
}

func (f fieldState) text() string {
	text, _ := f.Value.(string)
	return text
}

// shown is the value as a result may give it.
func (f fieldState) shown() any {
	if text, isText := f.Value.(string); isText && f.Secret && text != "" {
		return events.Masked
	} else if isText {
		return events.Cut(text, 200)
	}
	return f.Value
}

func takesInput(n *outline.Node) bool {
	return slices.Contains([]string{"textbox", "searchbox", "combobox", "listbox", "spinbutton", "slider", "checkbox", "radio", "switch"}, n.Role) || n.InputType() == "file"
}

func keyCommands(events []*input.DispatchKeyEventArgs) (commands []command) {
	for _, event := range events {
		commands = append(commands, command{"Input.dispatchKeyEvent", event})
	}
	return commands
}

func insertText(text string) []command {
	return []command{{"Input.insertText", input.NewInsertTextArgs(text)}}
}

// protect keeps what goes into a password field out of the log, wherever the page then puts it.
func (t *Tab) protect(field fieldState, text string) {
	if text = strings.TrimRight(text, "\r\n\t"); field.Secret && len(text) >= minLearned {
		t.env.Log.Secrets.Learn(text)
	}
}

// TypeText sends text as key presses, after the field's present text. With no
// locator it types at the caret. It returns what the field then holds.
func (t *Tab) TypeText(ctx context.Context, into Locator, text string) (value any, effects *Effects, err error) {
	typeInto := func(a *action, el *element, named bool) error {
		var before fieldState
		if err := t.invoke(ctx, el.document, &before, "beforeTyping", el, named); err != nil {
			return err
		}
		if named && !before.Focused {
			if err := t.focusByClick(ctx, el, before); err != nil {
				return err
			}
		}
		t.protect(before, text)
		if err := t.sendText(ctx, text); err != nil {
			return err
		}
		var after fieldState
		err := t.settle(ctx, a, func(ctx context.Context) error {
			_ = t.invoke(ctx, el.document, &after, "readBack", el, false)
			return nil
		})
		// Enter and Tab may clear the field or leave it, and so may the page itself, as with one-time codes.
		if value = after.shown(); err != nil || !after.Focused || after.Kind != "text" && after.Kind != "editor" || strings.ContainsAny(text, "\r\n\t") {
			return err
		}
		// At the caret, the keys may have replaced a selection by the same text.
		unchanged := after.text() == before.text() && (named && text != "" || !strings.Contains(after.text(), text))
		if unchanged || !strings.Contains(essence(after.text()), essence(text)) || before.text() == "" && otherAmount(after.text(), text) {
			return fault.New(fault.Rejected, "the keys were sent, but the field holds %q", value).Next("the page limits or rewrites what is typed; check its rules for this field")
		}
		return nil
	}
	effects, err = t.act(ctx, 0, func(a *action) error {
		if !into.IsZero() {
			return t.withElement(ctx, into, takesInput, func(el *element) error { return typeInto(a, el, true) })
		}
		el, err := t.focusedElement(ctx)
		if err != nil {
			return err
		}
		defer el.release()
		err = typeInto(a, el, false)
		if p, ok := errors.AsType[*problem](err); ok {
			p.subject = into.String()
		}
		return err
	})
	return value, effects, err
}

func (t *Tab) focusByClick(ctx context.Context, el *element, field fieldState) error {
	// A click would open the list of a select, and land on any part of a date.
	if field.Kind == "text" || field.Kind == "editor" {
		if err := t.clickElement(ctx, el); err != nil {
			return err
		}
	}
	if err := t.invoke(ctx, el.document, nil, "focus", el); err != nil {
		return err
	}
	return t.invoke(ctx, el.document, nil, "beforeTyping", el, true)
}

// focusedElement follows the focus into frames and closed shadow roots.
func (t *Tab) focusedElement(ctx context.Context) (*element, error) {
	d, err := t.mainDocument(ctx)
	if err != nil {
		return nil, err
	}
	el, err := t.handle(ctx, d, "focused", nil)
	for el != nil && err == nil {
		var node describedNode
		var frame *document
		var inner *element
		if node, err = t.backendNode(ctx, el); err != nil {
			break
		}
		_ = t.actor.Ask(func(s *state) { frame = s.page.documents[node.FrameID] })
		if frame != nil && frame != el.document {
			inner, err = t.handle(ctx, frame, "focused", nil)
		} else if len(node.ShadowRoots) > 0 && node.ShadowRoots[0].RootType == "closed" {
			var root *element
			if root, err = t.resolve(ctx, nodeRef{el.document, node.ShadowRoots[0].ID}); err == nil {
				inner, err = t.handle(ctx, el.document, "focused", root)
				root.release()
			}
		}
		if inner == nil && err == nil {
			return el, nil
		}
		el.release()
		el = inner
	}
	return nil, cmp.Or(err, error(&problem{Kind: "not_editable", Detail: "there is none", subject: Locator{}.String()}))
}

// sendText fails if the page stops for a dialog or a breakpoint before the last key.
func (t *Tab) sendText(ctx context.Context, text string) error {
	var batches [][]command
	last := 1 // The commands of the last key.
	for _, run := range keys.Split(text) {
		if last = 2; run.Text != "" {
			batches, last = append(batches, insertText(run.Text)), 1
		}
		for strokes := range slices.Chunk(run.Strokes, keyBatch) {
			var batch []command
			for _, stroke := range strokes {
				batch = append(batch, keyCommands(stroke.Events())...)
			}
			batches = append(batches, batch)
		}
	}
	for i, batch := range batches {
		landed := len(batch)
		if i == len(batches)-1 {
			landed -= last
		}
		if err := t.dispatch(ctx, landed, batch); err != nil {
			return err
		}
	}
	return nil
}

// Press sends one key with its modifiers, to an element or else to whatever has the focus.
func (t *Tab) Press(ctx context.Context, on Locator, stroke keys.Stroke) (*Effects, error) {
	return t.act(ctx, 0, func(a *action) error {
		if !on.IsZero() {
			if err := t.withElement(ctx, on, takesInput, func(el *element) error { return t.invoke(ctx, el.document, nil, "focus", el) }); err != nil {
				return err
			}
		}
		if err := t.dispatch(ctx, 0, keyCommands(stroke.Chord())); err != nil {
			return err
		}
		return t.settle(ctx, a, nil)
	})
}
