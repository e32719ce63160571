// Package form fills fields and types keys, and reads back what the page made of that.
package form

import (
	"context"
	"strings"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/mask"
	"github.com/cdp-node/cdp-node/internal/outline"
)

// maxShown is how many characters of a field's value a result gives.
const maxShown = 200

// fieldState is a form field as the helper reads it.
type fieldState struct {
	// Kind is text, editor, code, picked, select, toggle or file. A fill also knows choice, date, stepper, segments, boxes, radios and cell.
	Kind    string     `json:"kind"`
	Value   any        `json:"value"`
	Secrecy mask.Field `json:"secrecy"`
	Focused bool       `json:"focused"`
	// Refilled is set, and nothing else, if a later entry of the fill has set the same field.
	Refilled bool `json:"refilled"`

	Radio    bool      `json:"radio"`    // Of a toggle.
	Shown    []string  `json:"shown"`    // Of a choice: its text, or its tags.
	Drawn    string    `json:"drawn"`    // Of code: what is on the screen.
	Whole    bool      `json:"whole"`    // Of code: Value is what the editor itself gave.
	Min      string    `json:"min"`      // Of a stepper.
	Max      string    `json:"max"`      // Of a stepper.
	Segments []segment `json:"segments"` // Of a date in segments.
	LacksEnd bool      `json:"lacksEnd"` // Of a date: it begins a range whose end is empty.
	Boxes    int       `json:"boxes"`    // Of a row of boxes.
}

// Doubt marks input that went in, but cannot be read back. It is no failure.
type Doubt struct {
	Verified *bool  `json:"verified,omitempty"` // False, or else nil.
	Note     string `json:"note,omitempty"`
}

// Unverified is the Doubt with that note, or no doubt if the note is empty.
func Unverified(note string) Doubt {
	if note == "" {
		return Doubt{}
	}
	return Doubt{Verified: new(false), Note: note}
}

func (f fieldState) text() string {
	text, _ := f.Value.(string)
	return text
}

func (f fieldState) holdsText() bool {
	return f.Kind == "text" || f.Kind == "editor" || f.Kind == "boxes"
}

// shown is the value as a result may give it.
func (f fieldState) shown() any {
	text, isText := f.Value.(string)
	switch {
	case !isText:
		return f.Value
	case f.Secrecy.MayBeSecret() && text != "":
		return mask.Masked
	}
	return events.Cut(text, maxShown)
}

// takesInput picks the fields among elements that share a name.
func takesInput(n *outline.Node) bool {
	switch n.Role {
	case "textbox", "searchbox", "combobox", "listbox", "spinbutton", "slider", "checkbox", "radio", "switch", "radiogroup":
		return true
	case "group": // A date in segments, or a row of boxes.
		return holdsOnlyParts(n)
	}
	return n.InputType() == "file"
}

// holdsOnlyParts reports whether a group is several fields of one of the kinds that stand for a single value.
func holdsOnlyParts(group *outline.Node) bool {
	roles := map[string]int{}
	group.Walk(func(n *outline.Node) bool {
		if n.Role != "group" && takesInput(n) {
			roles[n.Role]++
		}
		return true
	})
	return len(roles) == 1 && roles["spinbutton"]+roles["textbox"]+roles["radio"] > 1
}

// protect runs before text goes into a field, and hides it from then on if the field is a secret one.
func protect(ctx context.Context, el *page.Element, field fieldState, text string) error {
	if !field.Secrecy.IsSecret() {
		return nil
	}
	return el.Protect(ctx, strings.TrimRight(text, "\r\n\t"))
}

// protectResult hides what a secret field holds after the input, which may be more than was entered, or respelled.
func protectResult(tab *target.Tab, after fieldState) {
	if after.Secrecy.IsSecret() && after.holdsText() && mask.IsLegible(after.text()) {
		tab.Env.Log.Secrets.Learn(after.text())
	}
}

// shownUnread is what a result says of a field that could not be read back.
func shownUnread(before fieldState) any {
	if before.Secrecy.MayBeSecret() {
		return mask.Masked // The journal goes by it too.
	}
	return nil
}
