package form

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/actors/target/page/pointer"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/input"
	"github.com/cdp-node/cdp-node/internal/keys"
	"github.com/cdp-node/cdp-node/internal/settings"
)

// Entry is what one field is to hold: Values, Files or a Secret.
type Entry struct {
	page.Locator
	Values []string // One, or any number for a multiple select. A toggle takes true or false.
	Files  []files.Upload
	Secret *settings.Secret
}

// Filled is what became of one field.
type Filled struct {
	page.Locator
	OK    bool `json:"ok"`
	Value any  `json:"value,omitempty"` // As read back from the page.
	*fault.Error
}

// Fill sets fields in order, and reads each back. A field that fails does not
// stop the others; the error is that of the first.
func Fill(ctx context.Context, tab *target.Tab, entries []Entry) (results []Filled, effects *target.Effects, err error) {
	effects, err = tab.Act(ctx, 0, func(a *target.Action) error {
		var firstFailure error
		for _, entry := range entries {
			value, err := fillEntry(ctx, a, entry)
			results = append(results, Filled{Locator: entry.Locator, OK: err == nil, Value: value, Error: fault.From(err)})
			firstFailure = cmp.Or(firstFailure, err)
		}
		// Reading the last field back was the round trip.
		if err := page.SettleAfter(ctx, a, func(context.Context) error { return nil }); err != nil {
			return err
		}
		return firstFailure
	})
	return results, effects, err
}

// fillEntry returns what the field holds afterwards, if the page is still there to tell.
func fillEntry(ctx context.Context, a *target.Action, entry Entry) (value any, err error) {
	if entry.Files != nil {
		value, _, err = giveFiles(ctx, a, entry.Locator, entry.Files)
		return value, err
	}
	err = page.WithElement(ctx, a.Tab, entry.Locator, takesInput, func(el *page.Element) (err error) {
		value, err = fillField(ctx, el, entry)
		return err
	})
	return value, err
}

func fillField(ctx context.Context, el *page.Element, entry Entry) (any, error) {
	values, err := valuesFor(ctx, el, entry)
	if err != nil {
		return nil, err
	}
	var field fieldState
	err = el.Call(ctx, &field, "beginFill", values)
	if target.Interrupted(err) && el.Document.Tab.Status().Dialog != nil {
		return nil, fault.From(err).Next("the field may have been set; answer the dialog with chrome_dialog, then check it")
	}
	if err != nil {
		return nil, err
	}
	field.Secrecy.Marked = field.Secrecy.Marked || entry.Secret != nil
	succeeded, err := enter(ctx, el, field, values)
	if err != nil {
		return nil, err
	}
	var after fieldState
	if el.Call(ctx, &after, "readBack", true) != nil {
		return shownUnread(field), ctx.Err() // The page took the input, and reacted by moving on or stopping.
	}
	after.Secrecy.Marked = after.Secrecy.Marked || field.Secrecy.IsSecret()
	protectResult(el, after)
	if !succeeded(after) {
		return after.shown(), fault.New(fault.Rejected, "%s holds %q after the input", entry.Locator, fmt.Sprint(after.shown())).
			Next("the page limits or rewrites it; check its rules for this field")
	}
	return after.shown(), nil
}

// valuesFor gives an entry's values, never nil. A secret is given only to a document of its hosts.
func valuesFor(ctx context.Context, el *page.Element, entry Entry) ([]string, error) {
	secret := entry.Secret
	if secret == nil {
		return append([]string{}, entry.Values...), nil
	}
	var host string
	if err := el.Document.Call(ctx, &host, "host"); err != nil {
		return nil, err
	}
	if !settings.MatchHost(secret.Hosts, host) {
		return nil, fault.New(fault.Blocked, "the secret is not for the host %q", host).
			Next("it may be typed only on %s", strings.Join(secret.Hosts, ", "))
	}
	return []string{secret.Value}, nil
}

// check tells from a field's state whether a fill has succeeded.
type check func(after fieldState) bool

// enter does the part of a fill that takes real input. The helper has set the other kinds of field already.
func enter(ctx context.Context, el *page.Element, field fieldState, values []string) (check, error) {
	switch field.Kind {
	case "toggle":
		return setToggle(ctx, el, field, values[0])
	case "text", "editor":
		return replaceText(ctx, el, field, values[0])
	case "picked":
		return func(after fieldState) bool {
			sameEmptiness := (after.text() == "") == (values[0] == "")
			return after.Value == field.Value && sameEmptiness && sameChoice(after.text(), values[0])
		}, nil
	}
	return func(after fieldState) bool { return reflect.DeepEqual(after.Value, field.Value) }, nil
}

// replaceText types over the text that the helper has selected.
func replaceText(ctx context.Context, el *page.Element, field fieldState, text string) (check, error) {
	if !field.Focused {
		return nil, &page.Problem{Kind: "not_editable", Detail: "it does not keep the focus"}
	}
	commands := input.Text(text)
	if text == "" {
		backspace, _ := keys.Parse("Backspace")
		commands = input.Keys(backspace.Events())
	}
	if err := protect(ctx, el, field, text); err != nil {
		return nil, err
	}
	if err := page.Dispatch(ctx, el.Document.Tab, 0, commands); err != nil {
		return nil, err
	}
	return func(after fieldState) bool { return sameText(after.text(), text) }, nil
}

func setToggle(ctx context.Context, el *page.Element, field fieldState, value string) (check, error) {
	var wanted bool
	switch strings.ToLower(value) {
	case "true", "on", "yes", "1", "checked":
		wanted = true
	case "false", "off", "no", "0", "unchecked", "":
	default:
		return nil, &page.Problem{Kind: "value", Detail: "it takes true or false"}
	}
	isSet := func(state fieldState) bool { return state.Value == wanted }
	if isSet(field) {
		return isSet, nil
	}
	if field.Radio && !wanted {
		return nil, &page.Problem{Kind: "value", Detail: "a radio button is cleared only by choosing another"}
	}
	control, err := el.Related(ctx, "control")
	if err != nil {
		return nil, err
	}
	defer control.Release()
	return isSet, pointer.ClickElement(ctx, control)
}
