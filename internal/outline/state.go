package outline

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/cdp-node/cdp-node/internal/outline/words"
)

// Option is one choice of a select element.
type Option struct {
	Key                Key
	Label, Value       string
	Selected, Disabled bool
}

// Options returns all the choices of a select element. A secret one does not
// say which is selected.
func (n *Node) Options() []Option { return n.doc.options[n] }

// Number returns an attribute that is a whole number, or 0.
func (n *Node) Number(attr string) int {
	value, _ := strconv.Atoi(strings.TrimSpace(n.attr(attr)))
	return value
}

func (d *document) readValues() {
	var textboxes []*Node
	for i := 1; i < len(d.nodes); i++ {
		n := &d.nodes[i]
		if n.Role != "" || isNativeField(n) {
			n.readValue()
		}
		if n.Role == "textbox" && n.Tag != "input" && n.visible() && !n.Secret {
			textboxes = append(textboxes, n)
		}
	}
	readCodeEditors(textboxes)
}

func (n *Node) readValue() {
	switch {
	case n.Tag == "input":
		n.Secret = isSecret(n)
		switch n.InputType() {
		case "file":
			n.Value = strings.TrimPrefix(n.Value, `C:\fakepath\`)
		case "range":
			n.Value = cmp.Or(n.attr("aria-valuetext"), n.Value)
		}
	case n.Tag == "textarea":
		n.Secret = isSecret(n)
	case n.Tag == "select":
		n.Secret = isSecret(n)
		n.readOptions()
	case n.Role == "slider" || n.Role == "spinbutton" || n.Role == "progressbar" || n.Role == "meter":
		n.Value = cmp.Or(n.attr("aria-valuetext"), n.attr("aria-valuenow"), n.attr("value"))
	case n.Role == "textbox" || n.Role == "searchbox" || n.Role == "combobox" && n.is(editable):
		n.Secret = isSecret(n)
		n.Value = editorText(n)
	}
	if n.Secret {
		n.Value = hideValue(n.Value)
	}
	if n.Secret || isNativeField(n) {
		n.dropContent()
	}
}

// dropContent hides the descendants of a field, whose value speaks for them.
func (n *Node) dropContent() {
	for c := n.first; c != nil; c = c.next {
		c.dropContent()
		c.flags &^= rendered
		c.text = ""
	}
	n.first = nil
}

func (n *Node) readOptions() {
	var options []Option
	var chosen []string
	var gather func(parent *Node, disabled bool)
	gather = func(parent *Node, disabled bool) {
		for c := parent.first; c != nil; c = c.next {
			if c.Tag != "option" {
				gather(c, disabled || c.has("disabled"))
				continue
			}
			text := words.Squeeze(sourceText(c))
			o := Option{
				Key: c.Key, Label: cmp.Or(words.Squeeze(c.attr("label")), text), Value: text,
				Selected: c.is(picked) && !n.Secret, Disabled: disabled || c.has("disabled"),
			}
			if value, ok := c.Attr("value"); ok {
				o.Value = value
			}
			if c.is(picked) {
				chosen = append(chosen, o.Label)
			}
			if !c.has("hidden") || o.Selected {
				options = append(options, o)
			}
		}
	}
	gather(n, false)
	n.doc.options[n] = options
	n.Value = strings.Join(chosen, ", ")
}

// ariaStates gives the state for an attribute's value.
var ariaStates = map[[2]string]State{
	{"aria-checked", "true"}: Checked, {"aria-checked", "mixed"}: Mixed,
	{"aria-pressed", "true"}: Pressed, {"aria-pressed", "mixed"}: Mixed,
	{"aria-expanded", "true"}: Expanded, {"aria-expanded", "false"}: Collapsed,
	{"aria-selected", "true"}: Selected, {"aria-disabled", "true"}: Disabled,
	{"aria-required", "true"}: Required, {"aria-readonly", "true"}: ReadOnly,
	{"aria-invalid", "true"}: Invalid, {"aria-multiselectable", "true"}: Multiple, {"aria-modal", "true"}: Modal,
	{"aria-sort", "ascending"}: Ascending, {"aria-sort", "descending"}: Descending,
	{"aria-current", "true"}: Current, {"aria-current", "page"}: Current, {"aria-current", "step"}: Current,
	{"aria-current", "date"}: Current, {"aria-current", "time"}: Current, {"aria-current", "location"}: Current,
}

func (n *Node) readStates() {
	for i := 0; i+1 < len(n.attrs); i += 2 {
		if name := n.doc.str(n.attrs[i]); strings.HasPrefix(name, "aria-") && name != "aria-label" {
			n.State |= ariaStates[[2]string{name, strings.ToLower(n.doc.str(n.attrs[i+1]))}]
		}
	}
	if n.State.Has(Disabled) {
		n.flags |= inAriaDisabled
	}
	n.setState(Disabled, n.Interactive && n.is(inAriaDisabled))
	switch n.Tag {
	case "input", "select", "textarea", "button":
		n.setState(Disabled, n.has("disabled") || n.is(inDisabled))
		n.setState(Required, n.has("required"))
		n.setState(ReadOnly, n.has("readonly"))
		n.setState(Multiple, n.has("multiple"))
		if kind := n.InputType(); kind == "checkbox" || kind == "radio" {
			n.State &^= Checked
			n.setState(Checked, n.is(picked) && !n.State.Has(Mixed))
		}
	case "summary":
		n.setState(Expanded, n.Parent.has("open"))
		n.setState(Collapsed, !n.Parent.has("open"))
	case "dialog":
		n.setState(Modal, isModal(n))
	}
	if n.Role == "heading" {
		n.Level = 2
		if level := n.Number("aria-level"); level > 0 {
			n.Level = level
		} else if tagRoles[n.Tag] == "heading" {
			n.Level = int(n.Tag[1] - '0')
		}
	}
}

// markFocus marks where keys go: the element with the focus, and the item that it points to.
func (d *document) markFocus() {
	n := d.focused
	if n == nil {
		return
	}
	n.State |= Focused
	if item := n.byID(n.attr("aria-activedescendant")); item != nil {
		item.State |= Focused
	}
}

func (n *Node) setState(s State, on bool) {
	if on {
		n.State |= s
	}
}
