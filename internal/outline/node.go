package outline

import (
	"strings"

	"github.com/cdp-node/cdp-node/internal/outline/words"
)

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
	Interactive bool // A control. Usable tells whether it can be acted on now.
	Secret      bool // A password or card field.

	flags       flag
	paint       int32 // What has a higher number is drawn over it.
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
	return Rect{x, y, max(r.right(), o.right()) - x, max(r.bottom(), o.bottom()) - y}
}

func (r Rect) right() float64  { return r.X + r.Width }
func (r Rect) bottom() float64 { return r.Y + r.Height }

func (r Rect) sharesRow(o Rect) bool    { return r.Y < o.bottom() && o.Y < r.bottom() }
func (r Rect) sharesColumn(o Rect) bool { return r.X < o.right() && o.X < r.right() }
func (r Rect) overlaps(o Rect) bool     { return r.sharesRow(o) && r.sharesColumn(o) }

// State is a set of states.
type State uint32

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
	Ascending
	Descending
	Scrollable
	Partial     // An editor that draws only some of its lines.
	Transparent // Not drawn until something reveals it, such as the pointer or scrolling.
	Offscreen   // A control that is there for screen readers, where no pointer reaches it.
	Inert
	Focused
	Unread // A frame whose content was not among the captures.
)

var stateNames = [...]string{
	"checked", "mixed", "selected", "pressed", "expanded", "collapsed", "current", "disabled",
	"required", "readonly", "invalid", "multiple", "modal", "ascending", "descending", "scrollable", "partial",
	"transparent", "offscreen", "inert", "focused", "unread",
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

func (n *Node) contains(o *Node) bool { return n.order <= o.order && o.order <= n.last }

// Attr returns an attribute and whether it is there. A secret field's value is masked.
func (n *Node) Attr(name string) (string, bool) {
	for i := 0; i+1 < len(n.attrs); i += 2 {
		if n.doc.str(n.attrs[i]) == name {
			value := n.doc.str(n.attrs[i+1])
			if n.Secret && strings.Contains(name, "value") {
				value = hideValue(value)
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

var set = words.Set
