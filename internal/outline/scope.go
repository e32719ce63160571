package outline

import (
	"strings"

	"github.com/cdp-node/cdp-node/internal/outline/live"
)

// scope is a shadow root; nil is the document. A snapshot gives the flat tree
// and says only whether a node is in some shadow root. Where a nested one
// begins is inferred: at a custom element, or where open and closed change.
type scope struct {
	host      *Node
	outermost *scope
}

type scopedID struct {
	scope  *scope
	id     string
	nested bool // Anywhere under the scope, for when the inference was wrong.
}

func (d *document) indexIDs() {
	const shadow = shadowOpen | shadowClosed
	d.ids = map[scopedID]*Node{}
	hosted := map[*Node]*scope{}
	for i := 1; i < len(d.nodes); i++ {
		n := &d.nodes[i]
		switch p := n.Parent; {
		case !n.is(shadow):
		case p.Tag == "slot" && p.scope != nil && p.scope.host.scope != nil:
			n.scope = p.scope.host.scope
		case p.flags&shadow != n.flags&shadow || strings.Contains(p.Tag, "-"):
			n.scope = hosted[p]
			if n.scope == nil {
				n.scope = &scope{host: p}
				n.scope.outermost = n.scope
				if p.scope != nil {
					n.scope.outermost = p.scope.outermost
				}
				hosted[p] = n.scope
			}
		default:
			n.scope = p.scope
		}
		if id := n.attr("id"); id != "" {
			d.addID(scopedID{n.scope, id, false}, n)
			if n.scope != nil {
				d.addID(scopedID{n.scope.outermost, id, true}, n)
			}
		}
	}
}

func (d *document) addID(id scopedID, n *Node) {
	if d.ids[id] == nil {
		d.ids[id] = n
	}
}

// byID resolves an id that n refers to.
func (n *Node) byID(id string) *Node {
	found := n.doc.ids[scopedID{n.scope, id, false}]
	if found == nil && n.scope != nil {
		return n.doc.ids[scopedID{n.scope.outermost, id, true}]
	}
	return found
}

func labelable(n *Node) bool {
	switch n.Tag {
	case "input":
		return n.InputType() != "hidden"
	case "button", "select", "textarea", "meter", "output", "progress":
		return true
	}
	return len(n.attrs) > 0 && strings.Contains(n.Tag, "-") && n.has(live.Labelled)
}

// pairLabels finds the control of each label element.
func (d *document) pairLabels() {
	d.labels = map[*Node][]*Node{}
	d.controls = map[*Node]*Node{}
	firstInside := make([]int32, len(d.nodes))
	for i := len(d.nodes) - 1; i > 0; i-- {
		if labelable(&d.nodes[i]) {
			firstInside[i] = int32(i)
		}
		if firstInside[i] != 0 {
			firstInside[d.raw.Parent[i]] = firstInside[i]
		}
	}
	for i := range d.nodes {
		label := &d.nodes[i]
		if label.Tag != "label" {
			continue
		}
		control := &d.nodes[firstInside[i]]
		if id, ok := label.Attr("for"); ok {
			control = label.byID(id)
		} else if (control.scope == nil) != (label.scope == nil) {
			continue
		}
		if control != nil && labelable(control) {
			d.controls[label] = control
			d.labels[control] = append(d.labels[control], label)
		}
	}
}

// Control returns the control of a label element, shown or not; else nil.
func (n *Node) Control() *Node { return n.doc.controls[n] }

// Labels returns the label elements of a control, shown or not.
func (n *Node) Labels() []*Node { return n.doc.labels[n] }
