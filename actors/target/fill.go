package target

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/mafredri/cdp/protocol/dom"
	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/keys"
	"github.com/cdp-node/cdp-node/internal/settings"
)

// Entry is what one field is to hold: Values, Files or a Secret.
type Entry struct {
	Locator
	Values []string // One, or any number for a multiple select. A toggle takes true or false.
	Files  []Upload
	Secret *settings.Secret
}

// Upload is a checked local file.
type Upload struct {
	Path string
	Size int64
}

// Filled is what became of one field.
type Filled struct {
	Locator
	OK    bool `json:"ok"`
	Value any  `json:"value,omitempty"` // As read back from the page.
	*fault.Error
}

// Fill sets fields in order, and reads each back. A field that fails does not
// stop the others; the error is that of the first.
func (t *Tab) Fill(ctx context.Context, entries []Entry) (results []Filled, effects *Effects, err error) {
	effects, err = t.act(ctx, 0, func(a *action) error {
		var first error
		for _, entry := range entries {
			result := Filled{Locator: entry.Locator}
			err := t.withElement(ctx, entry.Locator, takesInput, func(el *element) (err error) {
				result.Value, err = t.fillField(ctx, el, entry)
				return err
			})
			result.OK, result.Error, first = err == nil, fault.From(err), cmp.Or(first, err)
			results = append(results, result)
		}
		// Reading the last field back was the round trip.
		return cmp.Or(t.settle(ctx, a, func(context.Context) error { return nil }), first)
	})
	return results, effects, err
}

// fillField returns what the field holds afterwards, if the page is still there to tell.
func (t *Tab) fillField(ctx context.Context, el *element, entry Entry) (any, error) {
	values := entry.Values
	if entry.Secret != nil {
		var host string
		if err := t.invoke(ctx, el.document, &host, "host"); err != nil {
			return nil, err
		}
		if !settings.MatchHost(entry.Secret.Hosts, host) {
			return nil, fault.New(fault.Blocked, "the secret is not for the host %q", host).Next("it may be typed only on %s", strings.Join(entry.Secret.Hosts, ", "))
		}
		values = []string{entry.Secret.Value}
	}
	for _, file := range entry.Files {
		values = append(values, file.Path)
	}
	var field, after fieldState
	err := t.invoke(ctx, el.document, &field, "beginFill", el, append([]string{}, values...), entry.Files != nil)
	if interrupted(err) && t.Status().Dialog != nil {
		return nil, fault.From(err).Next("the field may have been set; answer the dialog with chrome_dialog, then check it")
	}
	if err != nil {
		return nil, err
	}
	holds, err := t.enter(ctx, el, field, values, entry.Files)
	if err != nil {
		return nil, err
	}
	if t.invoke(ctx, el.document, &after, "readBack", el, true) != nil {
		return nil, ctx.Err() // The page took the input, and reacted by moving on or stopping.
	}
	if after.Secret = after.Secret || entry.Secret != nil; !holds(after) {
		return after.shown(), fault.New(fault.Rejected, "%s holds %q after the input", entry.Locator, fmt.Sprint(after.shown())).
			Next("the page limits or rewrites it; check its rules for this field")
	}
	return after.shown(), nil
}

// enter does the part of a fill that takes real input, and returns the test of its success.
func (t *Tab) enter(ctx context.Context, el *element, field fieldState, values []string, files []Upload) (func(fieldState) bool, error) {
	switch field.Kind {
	case "toggle":
		return t.toggle(ctx, el, field, values[0])
	case "file":
		return t.upload(ctx, el, values, files)
	case "text", "editor":
		if !field.Focused {
			return nil, &problem{Kind: "not_editable", Detail: "it does not keep the focus"}
		}
		text := values[0]
		commands := insertText(text)
		if text == "" {
			stroke, _ := keys.Parse("Backspace")
			commands = keyCommands(stroke.Events())
		}
		t.protect(field, text)
		return func(after fieldState) bool { return sameText(after.text(), text) }, t.dispatch(ctx, 0, commands)
	case "picked":
		return func(after fieldState) bool {
			return after.Value == field.Value && (after.text() == "") == (values[0] == "") && sameChoice(after.text(), values[0])
		}, nil
	}
	return func(after fieldState) bool { return reflect.DeepEqual(after.Value, field.Value) }, nil
}

func (t *Tab) toggle(ctx context.Context, el *element, field fieldState, value string) (func(fieldState) bool, error) {
	value = strings.ToLower(value)
	wanted := slices.Contains([]string{"true", "on", "yes", "1", "checked"}, value)
	switch {
	case !wanted && !slices.Contains([]string{"false", "off", "no", "0", "unchecked", ""}, value):
		return nil, &problem{Kind: "value", Detail: "it takes true or false"}
	case field.Radio && !wanted && field.Value == true:
		return nil, &problem{Kind: "value", Detail: "a radio button is cleared only by choosing another"}
	}
	holds := func(after fieldState) bool { return after.Value == wanted }
	if holds(field) {
		return holds, nil
	}
	control, err := t.handle(ctx, el.document, "control", el)
	if err != nil {
		return nil, err
	}
	defer control.release()
	control.patient = el.patient
	return holds, t.clickElement(ctx, control)
}

func (t *Tab) upload(ctx context.Context, el *element, paths []string, files []Upload) (func(fieldState) bool, error) {
	control, err := t.handle(ctx, el.document, "control", el)
	if err != nil {
		return nil, err
	}
	defer control.release()
	wanted := []any{}
	for _, file := range files {
		wanted = append(wanted, map[string]any{"name": filepath.Base(file.Path), "size": float64(file.Size)})
	}
	err = t.call(ctx, el.session.Session, 0, "DOM.setFileInputFiles", dom.NewSetFileInputFilesArgs(paths).SetObjectID(runtime.RemoteObjectID(control.objectID)), nil)
	// A Chrome on another machine takes the path and finds an empty file. A page that uploads at once often clears the input.
	return func(after fieldState) bool {
		return reflect.DeepEqual(after.Value, wanted) || reflect.DeepEqual(after.Value, []any{})
	}, err
}
