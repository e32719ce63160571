// Package form fills fields and types keys, and reads back what the page made of that.
package form

import (
	"context"
	"strings"

	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/mask"
	"github.com/cdp-node/cdp-node/internal/outline"
)

// fieldState is a form field as the helper reads it.
type fieldState struct {
	Kind    string     `json:"kind"` // text, editor, picked, select, toggle or file.
	Value   any        `json:"value"`
	Secrecy mask.Field `json:"secrecy"`
	Focused bool       `json:"focused"`
	Radio   bool       `json:"radio"`
}

func (f fieldState) text() string {
	text, _ := f.Value.(string)
	return text
}

func (f fieldState) holdsText() bool { return f.Kind == "text" || f.Kind == "editor" }

// shown is the value as a result may give it.
func (f fieldState) shown() any {
	text, isText := f.Value.(string)
	switch {
	case !isText:
		return f.Value
	case f.Secrecy.MayBeSecret() && text != "":
		return mask.Masked
	}
	return events.Cut(text, 200)
}

// takesInput picks the fields among elements that share a name.
func takesInput(n *outline.Node) bool {
	switch n.Role {
	case "textbox", "searchbox", "combobox", "listbox", "spinbutton", "slider", "checkbox", "radio", "switch":
		return true
	}
	return n.InputType() == "file"
}

// protect runs before text goes into a field, and hides it from then on if the field is a secret one.
func protect(ctx context.Context, el *page.Element, field fieldState, text string) error {
	if !field.Secrecy.IsSecret() {
		return nil
	}
	return el.Protect(ctx, strings.TrimRight(text, "\r\n\t"))
}

// protectResult hides what a secret field holds after the input, which may be more than was entered, or respelled.
func protectResult(el *page.Element, after fieldState) {
	if after.Secrecy.IsSecret() && after.holdsText() && mask.IsLegible(after.text()) {
		el.Document.Tab.Env.Log.Secrets.Learn(after.text())
	}
}

// shownUnread is what a result says of a field that could not be read back.
func shownUnread(before fieldState) any {
	if before.Secrecy.MayBeSecret() {
		return mask.Masked // The journal goes by it too.
	}
	return nil
}
