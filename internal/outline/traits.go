package outline

import (
	"strings"

	"github.com/cdp-node/cdp-node/internal/outline/words"
)

// This file has what a renderer needs to know of a node, beyond its fields.

const (
	// MaxShownName is how many bytes of a name a line shows.
	MaxShownName = 200
	// minPicture is the width and height, in CSS pixels, above which an image is more than an icon.
	minPicture = 32
	// minChart is the same for a canvas that the page hides from screen readers.
	minChart = 150
)

// Size is the number of the node's descendants.
func (n *Node) Size() int { return int(n.last - n.order) }

// IsBlock reports whether the node starts and ends a line.
func (n *Node) IsBlock() bool { return n.is(block) }

// KeepsSpaces reports whether white space in the node is drawn as it is written.
func (n *Node) KeepsSpaces() bool { return n.is(preformatted) }

// IsBlocked reports whether the node is behind a modal.
func (n *Node) IsBlocked() bool { return n.is(blocked) }

// TakesInput reports whether the node is neither inert nor behind a modal.
func (n *Node) TakesInput() bool { return !n.is(blocked | inert) }

// HasControlRole reports whether the node is a control by its role, and not just by a listener.
func (n *Node) HasControlRole() bool { return controlRoles[n.Role] }

// HoldsControl reports whether there is a control inside the node.
func (n *Node) HoldsControl() bool { return n.is(holdsControl) }

// IsCell reports whether the node is a cell or a header of a table or grid.
func (n *Node) IsCell() bool {
	return n.Role == "cell" || n.Role == "gridcell" || n.Role == "columnheader" || n.Role == "rowheader"
}

// IsEditor reports whether the node's value is editable content, or the text of a code editor.
func (n *Node) IsEditor() bool { return n.is(editable) && len(n.Children) > 0 || n.is(drawsCode) }

// IsBullet reports whether the node is a list item's marker, and not its number.
func (n *Node) IsBullet() bool { return n.Tag == "::marker" && !strings.ContainsAny(n.text, ".)") }

// IsPicture reports whether the node is an image that is worth a look, even with no name.
func (n *Node) IsPicture() bool {
	isLarge := min(n.Box.Width, n.Box.Height) > minPicture
	return n.Role == "image" && isLarge && !n.is(inControl) && (n.Tag == "img" || !n.is(ariaHidden))
}

// IsOrnament reports whether the element is hidden from screen readers, and says nothing by itself.
func (n *Node) IsOrnament() bool {
	switch {
	case !n.is(ariaHidden) || n.Interactive:
		return false
	case n.Role == "image":
		return !n.IsPicture() && n.is(inControl|saysAriaHidden)
	case n.Role == "canvas":
		return min(n.Box.Width, n.Box.Height) < minChart
	}
	return !n.is(nameIsContent) && !n.ShowsValue()
}

// NameIsContent reports whether the node is named by what it contains.
func (n *Node) NameIsContent() bool { return n.is(nameIsContent) }

// NameIsEcho reports whether the node's name only repeats what has a line of its own.
func (n *Node) NameIsEcho() bool { return n.is(nameIsEcho) }

// IsSaidWithin reports whether the name or value of a node under root already tells n's text.
func (n *Node) IsSaidWithin(root *Node) bool { return n.saidBy != nil && root.contains(n.saidBy) }

// MarkedName is Name with the marks of its struck, raised and lowered parts.
func (n *Node) MarkedName() string {
	if marked, ok := n.doc.markedNames[n]; ok {
		return marked
	}
	return n.Name
}

// ShowsValue reports whether the node has a value that more than a form's submission sees.
func (n *Node) ShowsValue() bool {
	if n.Value == "" || n.Role == "" {
		return false
	}
	kind := n.InputType()
	return kind == "file" || kind != "checkbox" && kind != "radio" && inputRoles[kind] != "button"
}

// Placeholder returns the hint that an empty field shows, unless it is the name.
func (n *Node) Placeholder() string {
	if n.Value != "" || !n.Interactive {
		return ""
	}
	if text := words.Squeeze(n.attr("placeholder")); text != n.Name {
		return text
	}
	return ""
}

// Run gathers inline text, with its marks. Its zero value is empty.
type Run struct{ writer textWriter }

// Add adds a node of RoleText, unless it is an icon that stands by itself or in a control.
func (r *Run) Add(n *Node) {
	if isDecoration(n) && (n.is(inControl) || len(r.writer.text) == 0) {
		r.Space()
		return
	}
	r.writer.marks = true
	r.writer.leaf(n)
}

// Space sets what follows apart.
func (r *Run) Space() { r.writer.separate(' ') }

// Break adds a line end.
func (r *Run) Break() { r.writer.write("\n", true) }

// Edge notes that an inline element begins or ends.
func (r *Run) Edge(n *Node) { r.writer.edge(n) }

// Take returns the text, and empties the run.
func (r *Run) Take() string { return r.writer.take() }
