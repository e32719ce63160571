package outline

import "strings"

var (
	neverRendered = set("head script style template noscript title desc metadata defs datalist rp param source track noframes")
	inlineTags    = set(`a abbr b bdi bdo cite code data del dfn em font i img ins kbd label mark q s samp slot small span
		strong sub sup time tt u var wbr`)
)

// markRendered finds the nodes that take part in layout.
func (d *document) markRendered() {
	// An element with display:contents has no box, but its children have.
	for i := len(d.nodes) - 1; i > 0; i-- {
		if n := &d.nodes[i]; n.is(laidOut | rendered) {
			n.flags |= rendered
			n.Parent.flags |= rendered
			if !n.is(isPseudo) {
				n.Parent.flags |= holdsLayout
			}
			if !n.Parent.is(laidOut) {
				n.Parent.Box = n.Parent.Box.union(n.Box)
			}
		}
	}
	d.root().flags |= rendered
	for i := 1; i < len(d.nodes); i++ {
		n := &d.nodes[i]
		if n.is(holdsLayout) {
			n.flags &^= defersContent
		}
		switch p := n.Parent; {
		case !p.is(rendered) || p.is(skipsContent) || foldedAway(n):
			n.flags &^= rendered // Skipped content keeps the boxes that it once had.
		case p.is(defersContent|guessed) && !n.is(laidOut) && !hiddenByMarkup(n):
			n.flags |= rendered | guessed | p.flags&invisible
			if !n.is(isText) && !inlineTags[n.Tag] {
				n.flags |= block
			}
		case n.Tag == "area" && p.Tag == "map":
			n.flags |= rendered
		case !n.is(laidOut):
			n.flags |= p.flags & (invisible | pointer)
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

func isModal(n *Node) bool { return n.Tag == "dialog" && n.is(topLayer) && n.has("open") }

// markConcealed finds what is drawn but withheld from the user. Opacity and
// size hide nothing: that is how styled checkboxes are made.
func (d *document) markConcealed() {
	var modals []*Node
	for i := range d.nodes {
		if n := &d.nodes[i]; n.is(rendered) && isModal(n) {
			modals = append(modals, n)
		}
	}
	if len(modals) > 0 {
		d.root().flags |= concealed
	}
	for i := 1; i < len(d.nodes); i++ {
		n := &d.nodes[i]
		if !isModal(n) {
			n.flags |= n.Parent.flags & concealed
		}
		if len(n.attrs) > 0 && (n.has("inert") || n.keyword("aria-hidden") == "true" && n.Tag != "html" && n.Tag != "body") {
			n.flags |= concealed
		}
	}
	for _, modal := range modals {
		for p := modal.Parent; p != nil && p.is(concealed); p = p.Parent {
			p.flags = p.flags&^concealed | invisible
		}
	}
}
