package outline

import "math"

// maxFrameDepth bounds recursion through frames; deeper ones are Unread.
const maxFrameDepth = 32

// viewport maps a frame's snapshot pixels to the top viewport's CSS pixels.
type viewport struct{ x, y, scale float64 }

func (v viewport) apply(r Rect) Rect {
	return Rect{v.x + r.X*v.scale, v.y + r.Y*v.scale, r.Width * v.scale, r.Height * v.scale}
}

// inside returns the viewport of a frame, given its element's box and its own
// size. The difference is taken for an even border, or else for a transform.
func (v viewport) inside(owner, frame Rect) viewport {
	dx := owner.Width - frame.Width*v.scale
	dy := owner.Height - frame.Height*v.scale
	if !frame.Empty() && math.Abs(dx) > 2 {
		proportional := math.Abs(owner.Width/frame.Width*frame.Height-owner.Height) < 4
		if dx < 0 || proportional && math.Abs(dx-dy) > 2 {
			return viewport{owner.X, owner.Y, owner.Width / frame.Width}
		}
	}
	return viewport{owner.X + dx/2, owner.Y + dy/2, v.scale}
}

// place moves a document's boxes into view and interprets it. It does the same
// for its frames, each of which becomes the only child of its element.
func (p *Page) place(d *document, view viewport, depth int) {
	d.placed = true
	p.docs = append(p.docs, d)
	d.moveBoxes(view)
	d.interpret()
	for i := 1; i < len(d.nodes); i++ {
		n := &d.nodes[i]
		if n.Tag == "" {
			continue
		}
		content := d.frames[n]
		if content == nil || content.placed || depth == maxFrameDepth {
			n.setState(Unread, n.Role == "iframe")
			continue
		}
		root := content.root()
		root.flags |= n.flags & (ariaHidden | inert | blocked | awaitsScroll)
		if !n.visible() || n.is(skipsContent|forScreenReaders) {
			root.flags |= skipsContent
		}
		if !n.State.Has(Focused) {
			content.focused = nil
		}
		n.State &^= Focused
		p.place(content, view.inside(n.Box, root.Box), depth+1)
		root.Parent = n
		n.first = root
		if n.visible() && n.Role == "" {
			n.Role = "iframe" // An object or embed element.
		}
	}
	d.raw = nil
}

func (d *document) moveBoxes(view viewport) {
	scrolled := viewport{view.x - d.raw.ScrollX*view.scale, view.y - d.raw.ScrollY*view.scale, view.scale}
	// A page that is written from right to left grows leftwards, and a snapshot does not give the direction.
	overflow := max(0, d.raw.Width-d.root().Box.Width)
	d.extent = scrolled.apply(Rect{-overflow, 0, overflow + d.raw.Width, d.raw.Height})
	d.root().Box = view.apply(d.root().Box)
	for i := 1; i < len(d.nodes); i++ {
		if n := &d.nodes[i]; n.Box != (Rect{}) {
			n.Box = scrolled.apply(n.Box)
		}
	}
}
