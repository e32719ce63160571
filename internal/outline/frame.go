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
	dx, dy := owner.Width-frame.Width*v.scale, owner.Height-frame.Height*v.scale
	if !frame.Empty() && math.Abs(dx) > 2 {
		proportional := math.Abs(owner.Width/frame.Width*frame.Height-owner.Height) < 4
		if dx < 0 || proportional && math.Abs(dx-dy) > 2 {
			return viewport{owner.X, owner.Y, owner.Width / frame.Width}
		}
	}
	return viewport{owner.X + dx/2, owner.Y + dy/2, v.scale}
}

// place interprets a document, moves its boxes into view, and does the same
// for its frames, each of which becomes the only child of its element.
func (p *Page) place(d *document, view viewport, depth int) {
	d.placed = true
	p.docs = append(p.docs, d)
	d.interpret()
	d.root().Box = view.apply(d.root().Box)
	scrolled := viewport{view.x - d.raw.scrollX*view.scale, view.y - d.raw.scrollY*view.scale, view.scale}
	for i := 1; i < len(d.nodes); i++ {
		n := &d.nodes[i]
		if n.Box != (Rect{}) {
			n.Box = scrolled.apply(n.Box)
		}
		if n.Tag == "" {
			continue
		}
		content := d.frames[n]
		if content == nil || content.placed || depth == maxFrameDepth {
			n.setState(Unread, n.Role == "iframe")
			continue
		}
		root := content.root()
		if !n.visible() || n.is(skipsContent) {
			root.flags |= skipsContent
		}
		p.place(content, view.inside(n.Box, root.Box), depth+1)
		root.Parent, n.first = n, root
		if n.visible() && n.Role == "" {
			n.Role = "iframe" // An object or embed element.
		}
	}
	d.raw = nil
}
