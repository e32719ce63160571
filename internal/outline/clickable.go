package outline

import (
	"strings"

	"github.com/cdp-node/cdp-node/internal/outline/words"
)

var (
	// collectionRoles listen on behalf of their items.
	collectionRoles = set(`list table grid treegrid tree menu menubar tablist tabpanel radiogroup toolbar dialog alertdialog
		form main navigation iframe application document`)
	// itemHolders have rows or items, for which a listener on them is taken to be.
	itemHolders = set("list table grid treegrid")
	appRootIDs  = set("root app __next __nuxt ___gatsby")
)

// markClickable finds the controls that have no role to say so. It goes from
// the leaves up, since what holds a control is seldom one itself.
func (d *document) markClickable() {
	d.markDelegated()
	for i := len(d.nodes) - 1; i > 0; i-- {
		n := &d.nodes[i]
		if !n.shown() {
			continue
		}
		if n.is(isText) && !words.Blank(n.text) && !isDecoration(n) {
			n.flags |= holdsText
		}
		if n.Tag != "" && !n.Interactive && !n.is(isPseudo) && (n.visible() || n.is(revealable)) && d.clickable(n) {
			n.Interactive = true
			if n.is(revealable) {
				n.flags &^= unseen
				n.State |= Transparent
			}
			if n.Role == "" || n.Role == "region" || n.Role == "image" && n.is(ariaHidden) {
				n.Role = RoleClickable
			}
			if control := n.Control(); control != nil {
				n.State |= control.State
			}
		}
		if n.Interactive && n.visible() {
			n.Parent.flags |= holdsControl
		} else {
			n.Parent.flags |= n.flags & (holdsControl | holdsText)
		}
	}
}

func (d *document) clickable(n *Node) bool {
	if n.Tag == "video" || n.Tag == "audio" {
		return n.has("controls")
	}
	if n.is(delegated) && n.is(holdsText) && !n.is(delegates) {
		return true
	}
	if !n.is(listens|pointer) || n.is(editable|inButton) || n.Tag == "html" || n.Tag == "body" || isCollection(n) {
		return false
	}
	if control := n.Control(); control != nil {
		return !control.visible() && !n.is(holdsControl) // It stands in for a hidden checkbox or file input.
	}
	if n.Box.Empty() && !n.is(holdsText) || n.is(holdsControl) && !n.is(holdsText) {
		return false
	}
	if n.is(ariaHidden) && n.is(ignoresPointer) {
		return false
	}
	if n.is(inControl) {
		return n.is(listens) && !n.is(holdsText|holdsControl) // Such as the cross that closes a tab.
	}
	if n.is(pointer) {
		if n.is(listens) {
			return true
		}
		p := n.Parent // The cursor is inherited; it marks the element where it begins.
		return (!p.is(pointer) || isCollection(p)) && !inLabel(n)
	}
	if n.Tag == "label" {
		return false // Components listen on it to move the focus to their field.
	}
	if n.has("onclick") && !n.is(holdsControl) || n.Tag == "canvas" {
		return true
	}
	view := d.root().Box
	if n.Box.Width*n.Box.Height > view.Width*view.Height/2 || isPageRoot(n) {
		return false
	}
	return !n.is(holdsControl) || n.has("onclick") || n.Role == "row" || n.Role == "listitem"
}

func isCollection(n *Node) bool { return collectionRoles[n.Role] || n.is(delegates) || isRowGroup(n) }

// inLabel reports whether n is a near part of a label, like a drawn checkbox.
func inLabel(n *Node) bool {
	for range 4 {
		n = n.Parent
		if n == nil {
			break
		}
		if n.Control() != nil {
			return true
		}
	}
	return false
}

// listensForItems reports whether n's listener is there for a series of like children, as in a list made of divs.
func listensForItems(n *Node) bool {
	const fewest = 2
	var model *Node
	count := 0
	for c := n.first; c != nil; c = c.next {
		if !c.visible() || c.is(isPseudo) || c.is(isText) && words.Blank(c.text) {
			continue
		}
		if model == nil {
			model = c
		}
		if !c.is(block) || c.Tag != model.Tag || firstClass(c) != firstClass(model) || !carriesData(c) {
			return false
		}
		count++
	}
	return count >= fewest
}

func firstClass(n *Node) string {
	class, _, _ := strings.Cut(n.attr("class"), " ")
	return class
}

// carriesData reports whether n has a data attribute with a value, by which a listener above can tell it from its siblings.
func carriesData(n *Node) bool {
	for i := 0; i+1 < len(n.attrs); i += 2 {
		if strings.HasPrefix(n.doc.str(n.attrs[i]), "data-") && n.doc.str(n.attrs[i+1]) != "" {
			return true
		}
	}
	return false
}

// markDelegated passes the listener of a table or list on to its rows or items.
func (d *document) markDelegated() {
	for i := 1; i < len(d.nodes); i++ {
		n := &d.nodes[i]
		if n.is(listens) && !n.is(editable|inControl) && !n.Interactive && !isPageRoot(n) {
			if itemHolders[n.Role] || isRowGroup(n) {
				n.flags |= delegates
			} else if n.Role == "" && !n.is(pointer) && listensForItems(n) {
				n.flags |= delegates
				for c := n.first; c != nil; c = c.next {
					c.flags |= delegated
				}
			}
		}
		if !n.Parent.is(delegates) || n.is(delegated) {
			continue
		}
		if n.Role == "row" && !isHeaderRow(n) || n.Role == "listitem" {
			n.flags |= delegated
		} else if n.Role == "" && n.Tag != "thead" && n.Tag != "tfoot" {
			n.flags |= delegates
		}
	}
}

func isRowGroup(n *Node) bool { return n.Tag == "tbody" || n.attr("role") == "rowgroup" }

func isHeaderRow(row *Node) bool {
	for c := row.first; c != nil; c = c.next {
		if c.Role != "" && c.Role != "columnheader" {
			return false
		}
	}
	return true
}

func isPageRoot(n *Node) bool { return n.Tag == "html" || n.Tag == "body" || appRootIDs[n.attr("id")] }
