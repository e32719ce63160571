// Package form fills fields and types keys, and reads back what the page made of that.
package form

import (
	"strings"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/outline"
)

// minLearned keeps a short password from blanking ordinary words in the log.
const minLearned = 6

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

func (f fieldState) holdsText() bool { return f.Kind == "text" || f.Kind == "editor" }

// shown is the value as a result may give it.
func (f fieldState) shown() any {
	text, isText := f.Value.(string)
	switch {
	case !isText:
		return f.Value
	case f.Secret && text != "":
		return events.Masked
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

// protect keeps what goes into a password field out of the log, wherever the page then puts it.
func protect(tab *target.Tab, field fieldState, text string) {
	text = strings.TrimRight(text, "\r\n\t")
	if field.Secret && len(text) >= minLearned {
		tab.Env.Log.Secrets.Learn(text)
	}
}
