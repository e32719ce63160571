package outline

import "github.com/cdp-node/cdp-node/internal/outline/words"

// Field is an input, select or textarea element.
type Field struct {
	Node        *Node
	Tag         string
	Type        string // As the DOM's type property: "text", "select-one", "textarea".
	Name, ID    string
	Label       string // The text of its first label element.
	Placeholder string
	AriaLabel   string
	Value       string // As the DOM's value property; empty if Secret.
	Required    bool
	Checked     bool
	Visible     bool
	Secret      bool
}

// Fields returns the form fields of all frames, a frame at a time. Invisible
// ones are included; inputs of type hidden are not.
func (p *Page) Fields() []Field {
	var fields []Field
	for _, d := range p.docs {
		for i := range d.nodes {
			if n := &d.nodes[i]; isNativeField(n) && n.InputType() != "hidden" {
				fields = append(fields, newField(n))
			}
		}
	}
	return fields
}

func newField(n *Node) Field {
	f := Field{
		Node: n, Tag: n.Tag, Type: n.InputType(), Name: n.attr("name"), ID: n.attr("id"),
		Placeholder: n.attr("placeholder"), AriaLabel: n.attr("aria-label"), Value: n.Value,
		Required: n.State.Has(Required), Checked: n.State.Has(Checked), Visible: n.visible(), Secret: n.Secret,
	}
	if labels := n.Labels(); len(labels) > 0 {
		f.Label = words.Squeeze(sourceText(labels[0]))
	}
	switch n.Tag {
	case "textarea":
		f.Type = "textarea"
	case "select":
		f.Type = "select-one"
		f.Value = ""
		if n.has("multiple") {
			f.Type = "select-multiple"
		}
		for _, o := range n.Options() {
			if o.Selected {
				f.Value = o.Value
				break
			}
		}
	}
	if n.Secret {
		f.Value = ""
	}
	return f
}
