package outline

import (
	"slices"

	"github.com/cdp-node/cdp-node/internal/outline/words"
)

// This file has the one rule for what is there. The outline, lookups by name
// and waits all go by it.

const (
	// maxSliver is the width or height, in CSS pixels, up to which a box that clips shows nothing: it may be all border.
	maxSliver = 2
	// maxDot is the size up to which a box that clips in both directions is the usual way to keep text for screen readers.
	maxDot = 4
	// farAway is a distance from its parent at which a box can only be meant to be off the page.
	farAway = 900
)

// shown reports whether the node belongs in the tree.
func (n *Node) shown() bool { return n.is(rendered) }

// styledVisible reports whether display and visibility let the node show, which is all that accessible names ask.
func (n *Node) styledVisible() bool { return n.flags&(rendered|invisible) == rendered }

// visible reports whether the node itself is there for a user.
func (n *Node) visible() bool { return n.flags&(rendered|invisible|unseen) == rendered }

// Usable reports whether the node is a control that an action can reach.
func (n *Node) Usable() bool { return n.Interactive && !n.is(blocked|inert) && !n.State.Has(Offscreen) }

// Shows reports whether a person can see the element or something in it, after scrolling if need be.
func (n *Node) Shows() bool {
	shows := false
	n.Walk(func(c *Node) bool {
		hasArea := !c.Box.Empty() || c.is(guessed|defersContent)
		shows = shows || c.isDrawn() && hasArea
		return !shows
	})
	return shows
}

// IsListed reports whether an outline may have something of the element, if only as transparent.
func (n *Node) IsListed() bool {
	return n.visible() || slices.ContainsFunc(n.Children, (*Node).IsListed)
}

func (n *Node) isDrawn() bool { return n.visible() && !n.is(awaitsScroll) && !n.State.Has(Transparent) }

// enclosure is what the boxes around a node do to it.
type enclosure struct {
	window    *Node // The nearest box that clips.
	collapsed bool  // One of them has no room.
	dot       bool  // One of them is about a pixel large.
	offPage   bool
}

// sight walks a document, and marks what nobody can see.
type sight struct {
	*document
	reach map[*Node]Rect
}

func (d *document) markUnseen(reach map[*Node]Rect) {
	s := sight{d, reach}
	for c := d.root().first; c != nil; c = c.next {
		s.walk(c, enclosure{}, enclosure{}, false)
	}
	// A styled checkbox is a hidden input, which is used through its label.
	for label, control := range d.controls {
		if label.visible() && !label.is(forScreenReaders) && !control.is(saysAriaHidden) {
			control.flags &^= unseen
			control.State &^= Offscreen | Transparent
		}
	}
}

// walk takes the enclosure of n's parent, and that of its nearest positioned ancestor, by which an absolute box goes.
func (s sight) walk(n *Node, around, aroundAbsolute enclosure, transparent bool) {
	if !n.is(rendered) {
		return
	}
	switch {
	case n.is(fixed | topLayer):
		around = enclosure{}
	case n.is(absolute):
		around = aroundAbsolute
	}
	if n.is(topLayer) {
		transparent = false
	}
	box := n.Box
	if n.first != nil {
		box = box.union(s.reach[n])
	}
	around.offPage = around.offPage || s.isOffPage(n, box, around)
	n.flags |= n.Parent.flags & awaitsScroll
	if n.is(zeroOpacity) && !transparent {
		transparent = !s.markAwaitingScroll(n, box)
	}
	inside := around.within(n)
	if isField(n) && !n.is(ariaHidden) && (n.Role != "listbox" || isNativeField(n)) {
		s.judgeField(n, around, transparent)
	} else {
		s.judge(n, box, around, inside, transparent)
	}
	n.setState(Inert, n.Interactive && n.is(inert))
	if n.is(positioned) {
		aroundAbsolute = inside
	}
	for c := n.first; c != nil; c = c.next {
		s.walk(c, inside, aroundAbsolute, transparent)
	}
}

// within returns the enclosure of n's content.
func (e enclosure) within(n *Node) enclosure {
	isReplaced := n.Tag == "iframe" || n.Tag == "svg" || n.Tag == "img"
	if !n.is(clips) || !n.is(block|inlineBlock) && !isReplaced || n.Tag == "html" {
		return e
	}
	e.window = n
	if n.Tag == "body" || n.is(defersContent) {
		return e // The body's overflow goes to the viewport, and deferred content has no size yet.
	}
	short := min(n.Box.Width, n.Box.Height)
	if short > 0 && max(n.Box.Width, n.Box.Height) <= maxDot {
		e.dot = true
	} else if short <= maxSliver {
		e.collapsed = true
	}
	return e
}

// isOffPage reports whether a box lies where no scrolling brings it into view.
func (s sight) isOffPage(n *Node, box Rect, around enclosure) bool {
	switch {
	case box.Empty() || s.root().Box.Empty():
		return false
	case n.is(fixed):
		return !box.overlaps(s.root().Box)
	case around.window == nil:
		return box.right() <= s.extent.X || box.bottom() <= s.extent.Y
	}
	// Inside a box that scrolls, any place may be one that was scrolled past.
	return n.is(absolute) && box.right() <= s.extent.X && box.right() < n.Parent.Box.X-farAway
}

// markAwaitingScroll marks a transparent part of the page that is out of view.
// Many pages fade their content in as it is scrolled to, so it is listed, as transparent.
func (s sight) markAwaitingScroll(n *Node, box Rect) bool {
	isSection := n.is(block) && !n.is(absolute|fixed|ariaHidden|ignoresPointer) && !n.Interactive
	_, middle := box.Center()
	inView := middle > s.root().Box.Y && middle < s.root().Box.bottom()
	if !isSection || box.Empty() || inView {
		return false
	}
	n.flags |= awaitsScroll
	n.State |= Transparent
	if n.Role == "" || n.Role == "region" {
		n.Role = "group"
	}
	return true
}

func (s sight) judge(n *Node, box Rect, around, inside enclosure, transparent bool) {
	if inside.dot {
		n.flags |= forScreenReaders
	}
	hasNoArea := n.is(laidOut) && box.Empty()
	switch {
	case inside.collapsed || inside.offPage:
		n.flags |= unseen
	case n.is(ariaHidden) && (inside.dot || transparent || isCutOff(box, around.window)):
		n.flags |= unseen // It is neither for the eye nor for a screen reader, as a carousel's other slides are.
	case n.is(saysAriaHidden) && isNativeField(n) && n.attr("tabindex") == "-1":
		n.flags |= unseen // It only mirrors a widget's value, for the form.
	case n.is(isText):
		if transparent || hasNoArea && !words.Blank(n.text) {
			n.flags |= unseen
		}
	case transparent && n.is(ignoresPointer):
		n.flags |= unseen
	case transparent && !n.Interactive:
		n.flags |= unseen
		if n.styledVisible() && n.is(pointer) {
			n.flags |= revealable
		}
	case n.Interactive:
		n.setState(Transparent, transparent) // The pointer may reveal it, and a click reaches it.
		n.setState(Offscreen, inside.dot || hasNoArea)
	}
}

// isCutOff reports whether a box lies outside a window that a person cannot scroll.
func isCutOff(box Rect, window *Node) bool {
	return window != nil && window.Tag != "body" && !window.is(overflows) && !box.Empty() && !box.overlaps(window.Box)
}

// judgeField goes by a field's surroundings, and not by its own size or opacity:
// a widget often draws a field itself, and keeps a tiny or transparent one to take the input.
func (s sight) judgeField(n *Node, around enclosure, transparent bool) {
	isHidden := around.collapsed || around.offPage || transparent && n.is(ignoresPointer) && !n.Parent.visible()
	if isHidden && !takesEditorKeys(n) && !isInNarrowWidget(n, around) {
		n.flags |= unseen
		return
	}
	n.setState(Transparent, transparent && (!n.Parent.visible() || !isNativeField(n)) && !isHidden)
	n.setState(Offscreen, toggleRoles[n.Role] && (around.dot || n.is(laidOut) && n.Box.Empty() && s.reach[n].Empty()))
}

// isInNarrowWidget reports whether n is the input of a drop-down that has shrunk to its arrow.
func isInNarrowWidget(n *Node, around enclosure) bool {
	holder := n.Parent
	return n.Role == "combobox" && holder == around.window && holder.Box.Height > maxSliver && holder.Parent.visible()
}

// takesEditorKeys reports whether n is a text area that a code editor or terminal has put out of sight.
func takesEditorKeys(n *Node) bool {
	holder := n.Parent
	if n.Tag != "textarea" || holder.Parent == nil {
		return false
	}
	return holder.visible() || max(holder.Box.Width, holder.Box.Height) <= maxDot && holder.Parent.visible()
}
