package outline

import (
	"slices"

	"github.com/cdp-node/cdp-node/internal/outline/words"
)

// scrollbarRoom is how much of the viewport, in CSS pixels, a backdrop may leave uncovered.
const scrollbarRoom = 20

func isDialog(n *Node) bool { return n.Role == "dialog" || n.Role == "alertdialog" }

// isModal reports whether n is a dialog element that showModal opened.
func isModal(n *Node) bool { return n.Tag == "dialog" && n.is(topLayer) && n.has("open") }

// Modal returns the dialog or menu that keeps input from the node, or nil.
func (n *Node) Modal() *Node {
	if !n.is(blocked) {
		return nil
	}
	if root := n.doc.root(); root.is(blocked) && root.Parent != nil {
		return root.Parent.Modal()
	}
	return n.doc.modal
}

// Modal returns a dialog or menu that has text or controls behind it, or nil.
func (p *Page) Modal() *Node {
	for _, d := range p.docs {
		for i := 0; d.modal != nil && i < len(d.nodes); i++ {
			n := &d.nodes[i]
			if n.is(blocked) && (n.Interactive || n.Role == RoleText && !words.Blank(n.text)) {
				return n.Modal()
			}
		}
	}
	return nil
}

// markBlocked finds the uppermost modal, and marks all that is behind it.
func (d *document) markBlocked() {
	var popups []*Node
	var native *Node
	withholdsControls := false
	for i := 1; i < len(d.nodes); i++ {
		n := &d.nodes[i]
		n.flags |= d.root().flags & blocked
		switch {
		case !n.visible() || n.Tag == "":
		case n.is(topLayer) && isModal(n):
			if native == nil || n.paint > native.paint {
				native = n
			}
		case n.is(ariaHidden | inert):
			withholdsControls = withholdsControls || n.Interactive
		case isDialog(n) || n.Role == "menu" || n.Role == "listbox" && !isNativeField(n):
			popups = append(popups, n)
		}
	}
	if native != nil {
		d.blockOutside(native)
		return
	}
	// A menu counts as modal only if the page says so, by hiding other controls from screen readers.
	popups = slices.DeleteFunc(popups, func(n *Node) bool { return !isDialog(n) && !withholdsControls })
	d.blockBehind(popups)
}

func (d *document) blockOutside(modal *Node) {
	d.modal = modal
	inside := make([]bool, len(d.nodes))
	for i := 1; i < len(d.nodes); i++ {
		n := &d.nodes[i]
		inside[i] = n == modal || inside[d.raw.Parent[i]]
		if !inside[i] {
			n.flags |= blocked
		}
	}
}

// blockBehind marks what a scripted modal keeps the pointer from: by a backdrop
// that is painted over it, or by turning pointer events off in the rest of the page.
func (d *document) blockBehind(popups []*Node) {
	const maxPopups = 16 // The uppermost ones are tried, which keeps the time linear.
	if len(popups) == 0 {
		return
	}
	slices.SortStableFunc(popups, func(a, b *Node) int { return int(b.paint - a.paint) })
	var backdrop *Node
	for _, popup := range popups[:min(len(popups), maxPopups)] {
		backdrop = d.backdropOf(popup)
		if backdrop != nil || isSoleTarget(popup) {
			d.modal = popup
			break
		}
	}
	for i := 1; d.modal != nil && i < len(d.nodes); i++ {
		n := &d.nodes[i]
		isShutOut := n.is(ariaHidden|inert) && n.is(ignoresPointer) && n.paint < d.modal.paint
		if isShutOut || backdrop != nil && n.paint < backdrop.paint {
			n.flags |= blocked
		}
	}
}

// isSoleTarget reports whether a popup takes the pointer in a body that does not.
func isSoleTarget(popup *Node) bool {
	body := popup
	for body != nil && body.Tag != "body" {
		body = body.Parent
	}
	return body != nil && body.is(ignoresPointer) && !popup.is(ignoresPointer)
}

// backdropOf returns a box that covers the page, and is around the popup or right beside and beneath what is.
func (d *document) backdropOf(popup *Node) *Node {
	for branch := popup; branch.Parent != nil; branch = branch.Parent {
		if d.coversPage(branch) {
			return branch
		}
		var previous *Node
		for c := branch.Parent.first; c != nil; c = c.next {
			if !c.is(rendered) || c.is(isText) {
				continue
			}
			if c == branch && previous != nil && d.coversPage(previous) && previous.paint <= branch.paint {
				return previous
			}
			if previous == branch && d.coversPage(c) && c.paint <= branch.paint {
				return c
			}
			previous = c
		}
	}
	return nil
}

func (d *document) coversPage(n *Node) bool {
	if !n.is(fixed|absolute) || !n.styledVisible() || n.is(ignoresPointer|inert) {
		return false
	}
	page := d.root().Box
	if n.is(absolute) {
		page.Y = d.extent.Y
		page.Height = d.extent.Height
	}
	return n.Box.X <= page.X+scrollbarRoom && n.Box.right() >= page.right()-scrollbarRoom &&
		n.Box.Y <= page.Y+1 && n.Box.bottom() >= page.bottom()-scrollbarRoom
}
