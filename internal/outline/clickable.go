package outline

var (
	// collectionRoles listen on behalf of their items.
	collectionRoles = set(`list table grid treegrid tree menu menubar tablist tabpanel radiogroup toolbar dialog alertdialog
		form main navigation iframe application document`)
	appRootIDs = set("root app __next __nuxt ___gatsby")
)

// markClickable finds the controls that have no role to say so. It goes from
// the leaves up, since what holds a control is seldom one itself.
func (d *document) markClickable() {
	for i := len(d.nodes) - 1; i > 0; i-- {
		n := &d.nodes[i]
		if !n.shown() {
			continue
		}
		if n.is(isText) && !blank(n.text) {
			n.flags |= holdsText
		}
		if n.Tag != "" && n.visible() && !n.Interactive && !n.is(isPseudo) && d.clickable(n) {
			n.Interactive = true
			if n.Role == "" || n.Role == "region" {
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
	if !n.is(listens|pointer) || n.is(editable|inButton) || n.Tag == "html" || n.Tag == "body" || isCollection(n) {
		return false
	}
	if control := n.Control(); control != nil {
		return !control.visible() && !n.is(holdsControl) // It stands in for a hidden checkbox or file input.
	}
	if n.Box.Empty() && !n.is(holdsText) || n.is(holdsControl) && !n.is(holdsText) {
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
	if n.Box.Width*n.Box.Height > view.Width*view.Height/2 || appRootIDs[n.attr("id")] {
		return false
	}
	return !n.is(holdsControl) || n.has("onclick") || n.Role == "row" || n.Role == "listitem"
}

func isCollection(n *Node) bool { return collectionRoles[n.Role] || n.Tag == "tbody" }

// inLabel reports whether n is a near part of a label, like a drawn checkbox.
func inLabel(n *Node) bool {
	for range 4 {
		if n = n.Parent; n == nil {
			break
		}
		if n.Control() != nil {
			return true
		}
	}
	return false
}

// markScrollable finds the boxes whose content reaches past their edges.
func (d *document) markScrollable() {
	const slack = 4 // Glyphs may stick out of a line by a few pixels.
	content := make([]Rect, len(d.nodes))
	for i := len(d.nodes) - 1; i > 0; i-- {
		n := &d.nodes[i]
		if !n.is(rendered) {
			continue
		}
		reach := n.Box.union(content[i])
		if n.is(overflows) && !n.Box.Empty() && n.Tag != "html" && n.Tag != "body" &&
			(reach.Height > n.Box.Height+slack || reach.Width > n.Box.Width+slack) {
			n.State |= Scrollable
			if n.Role == "" || n.Role == "region" {
				n.Role = "group"
			}
		}
		if n.is(clips) {
			reach = n.Box
		}
		parent := d.raw.parent[i]
		content[parent] = content[parent].union(reach)
	}
}
