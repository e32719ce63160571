package outline

import "strings"

// Key identifies a DOM node for as long as its document lives.
type Key struct {
	Session string // The CDP session.
	Frame   string // The frame id of the node's document.
	Node    int    // The backendNodeId.
}

// Roles that ARIA does not define.
const (
	RoleText      = "text"      // A text node; Name is its text, with spaces as written.
	RoleClickable = "clickable" // An element that only a listener or its cursor makes a control.
)

// Masked stands in for the value of a secret field that is not empty.
const Masked = "••••"

// Node is an element or text node. An element with no Role is a wrapper, which
// adds no line.
type Node struct {
	Key         Key
	Role        string
	Name        string // The accessible name.
	Value       string
	Tag         string // In lower case; empty for text.
	Children    []*Node
	Parent      *Node
	Box         Rect // Zero if the node has no box.
	Level       int  // Of a heading.
	State       State
	Interactive bool
	Secret      bool // A password or card field.

	flags       flag
	order, last int32 // The node's place in a walk of the page, and that of its last descendant.
	doc         *document
	scope       *scope
	attrs       []int32 // Names and values in turn, as indexes of doc.strings.
	text        string
	first, next *Node // The flat tree, hidden nodes included.
	saidBy      *Node // The node whose name already tells this one's text.
}

// Rect is a box in CSS pixels from the corner of the top viewport.
type Rect struct{ X, Y, Width, Height float64 }

// Center returns the middle of the box.
func (r Rect) Center() (x, y float64) { return r.X + r.Width/2, r.Y + r.Height/2 }

// Empty reports whether the box has no area.
func (r Rect) Empty() bool { return r.Width <= 0 || r.Height <= 0 }

func (r Rect) union(o Rect) Rect {
	if r.Empty() {
		return o
	}
	if o.Empty() {
		return r
	}
	x, y := min(r.X, o.X), min(r.Y, o.Y)
	return Rect{x, y, max(r.X+r.Width, o.X+o.Width) - x, max(r.Y+r.Height, o.Y+o.Height) - y}
}

// State is a set of states.
type State uint16

// The states, in the order that a line shows them.
const (
	Checked State = 1 << iota
	Mixed
	Selected
	Pressed
	Expanded
	Collapsed
	Current
	Disabled
	Required
	ReadOnly
	Invalid
	Multiple
	Modal
	Scrollable
	Unread // A frame whose content was not among the captures.
)

var stateNames = [...]string{
	"checked", "mixed", "selected", "pressed", "expanded", "collapsed", "current", "disabled",
	"required", "readonly", "invalid", "multiple", "modal", "scrollable", "unread",
}

// Has reports whether any of the given states is set.
func (s State) Has(states State) bool { return s&states != 0 }

func (s State) String() string {
	var names []string
	for i, name := range stateNames {
		if s.Has(1 << i) {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

type flag uint32

const (
	isText flag = 1 << iota
	isPseudo
	laidOut     // Has a layout object of its own.
	holdsLayout // Has content that is laid out.
	rendered    // Is laid out, or something inside it is.
	invisible   // Shows nothing itself, though a descendant may.
	concealed   // Is aria-hidden, inert or behind a modal dialog.
	block
	inlineBlock
	pointer
	overflows // Has overflow auto or scroll.
	clips
	topLayer
	skipsContent  // Has content-visibility:hidden.
	defersContent // Has content-visibility:auto.
	guessed       // Is deferred content, taken to be rendered.
	listens
	picked // Is a checked input or a selected option.
	shadowOpen
	shadowClosed
	editable
	preformatted
	inDisabled // Is inside a disabled fieldset or optgroup.
	inAriaDisabled
	inSection
	inControl
	inButton // Is inside a control that has no parts to click.
	holdsControl
	holdsText     // Has text that no control inside it accounts for.
	nameIsContent // Is named by what it contains.
	nameIsEcho    // Is named by a heading that has a line of its own.
)

func (n *Node) is(f flag) bool { return n.flags&f != 0 }

// shown reports whether the node belongs in the tree.
func (n *Node) shown() bool { return n.flags&(rendered|concealed) == rendered }

// visible reports whether the node itself is perceived.
func (n *Node) visible() bool { return n.flags&(rendered|concealed|invisible) == rendered }

func (n *Node) contains(o *Node) bool { return n.order <= o.order && o.order <= n.last }

// Attr returns an attribute and whether it is there. A secret field's value is masked.
func (n *Node) Attr(name string) (string, bool) {
	for i := 0; i+1 < len(n.attrs); i += 2 {
		if n.doc.str(n.attrs[i]) == name {
			value := n.doc.str(n.attrs[i+1])
			if n.Secret && strings.Contains(name, "value") {
				value = mask(value)
			}
			return value, true
		}
	}
	return "", false
}

func (n *Node) attr(name string) string {
	value, _ := n.Attr(name)
	return value
}

func (n *Node) has(name string) bool {
	_, ok := n.Attr(name)
	return ok
}

// keyword returns an attribute whose value is matched in any case.
func (n *Node) keyword(name string) string { return strings.ToLower(n.attr(name)) }

// child returns the first child with the tag.
func (n *Node) child(tag string) *Node {
	c := n.first
	for c != nil && c.Tag != tag {
		c = c.next
	}
	return c
}

// Walk visits n and its descendants in order. It skips the children of a node
// for which visit returns false.
func (n *Node) Walk(visit func(*Node) bool) {
	if visit(n) {
		for _, c := range n.Children {
			c.Walk(visit)
		}
	}
}

func set(words string) map[string]bool {
	s := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}
