package outline

import (
	"cmp"
	"slices"
	"strings"
)

var (
	neverRendered = set("head script style template noscript title desc metadata defs datalist rp param source track noframes")
	inlineTags    = set(`a abbr b bdi bdo cite code data del dfn em font i img ins kbd label mark q s samp slot small span
		strong sub sup time tt u var wbr`)
)

// markRendered finds the nodes that take part in layout.
func (d *document) markRendered() {
	// An element with display:contents has no box, but its children have.
	for i := len(d.nodes) - 1; i > 0; i-- {
		n := &d.nodes[i]
		if !n.is(laidOut | rendered) {
			continue
		}
		n.flags |= rendered
		n.Parent.flags |= rendered
		if !n.is(isPseudo) {
			n.Parent.flags |= holdsLayout
		}
		if !n.Parent.is(laidOut) {
			n.Parent.Box = n.Parent.Box.union(n.Box)
			n.Parent.paint = n.paint
		}
	}
	d.root().flags |= rendered
	for i := 1; i < len(d.nodes); i++ {
		n := &d.nodes[i]
		if n.is(holdsLayout) {
			n.flags &^= defersContent
			n.orderRows()
		}
		switch p := n.Parent; {
		case !p.is(rendered) || p.is(skipsContent) || foldedAway(n):
			n.flags &^= rendered // Skipped content keeps the boxes that it once had.
		case p.is(defersContent|guessed) && !n.is(laidOut) && !hiddenByMarkup(n):
			n.flags |= rendered | guessed | p.flags&inheritedStyles
			n.paint = p.paint
			if n.Tag == "pre" {
				n.flags |= preformatted
			}
			if !n.is(isText) && !inlineTags[n.Tag] {
				n.flags |= block
			}
		case n.Tag == "area" && p.Tag == "map":
			n.flags |= rendered
			n.paint = p.paint
		case !n.is(laidOut):
			n.flags |= p.flags & (invisible | pointer | ignoresPointer)
		}
	}
}

// foldedAway reports whether n is the content of a closed details element.
func foldedAway(n *Node) bool {
	return n.Parent.Tag == "details" && n.Tag != "summary" && !n.Parent.has("open")
}

func hiddenByMarkup(n *Node) bool {
	if n.is(isText) {
		return false
	}
	style := strings.ReplaceAll(n.keyword("style"), " ", "")
	return n.Tag == "" || neverRendered[n.Tag] || n.has("hidden") || n.has("popover") ||
		n.Tag == "dialog" && !n.has("open") || n.Tag == "input" && n.InputType() == "hidden" ||
		strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden")
}

// orderRows puts the rows of a virtual list in the order in which they are
// drawn. Such a list reuses its elements, and places each by a style.
func (n *Node) orderRows() {
	var rows []*Node
	for c := n.first; c != nil; c = c.next {
		if !c.is(absolute) || c.Tag != n.first.Tag || c.Box.X != n.first.Box.X || c.Box.Width != n.first.Box.Width {
			return
		}
		rows = append(rows, c)
	}
	slices.SortStableFunc(rows, func(a, b *Node) int { return cmp.Compare(a.Box.Y, b.Box.Y) })
	n.first = nil
	for _, row := range slices.Backward(rows) {
		row.next = n.first
		n.first = row
	}
}

// measureReach returns the whole area of each node whose content sticks out of
// it, and marks the boxes that scroll.
func (d *document) measureReach() map[*Node]Rect {
	const slack = 4 // Glyphs may stick out of a line by a few pixels.
	content := make([]Rect, len(d.nodes))
	larger := map[*Node]Rect{}
	for i := len(d.nodes) - 1; i > 0; i-- {
		n := &d.nodes[i]
		if !n.is(rendered) {
			continue
		}
		reach := n.Box
		if !content[i].Empty() {
			reach = reach.union(content[i])
		}
		sticksOut := reach.Height > n.Box.Height+slack || reach.Width > n.Box.Width+slack
		if sticksOut && n.is(overflows) && !n.Box.Empty() && n.Tag != "html" && n.Tag != "body" {
			n.State |= Scrollable
			if n.Role == "" || n.Role == "region" {
				n.Role = "group"
			}
		}
		if n.is(clips) {
			reach = n.Box
		} else if sticksOut {
			larger[n] = reach
		}
		parent := d.raw.Parent[i]
		content[parent] = content[parent].union(reach)
	}
	return larger
}
