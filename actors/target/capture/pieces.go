package capture

import (
	"bytes"
	"context"
	"image"
	"image/draw"
	"image/png"
	"math"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/input"
)

// This file puts a picture together from parts, for what is never all drawn at once.

const (
	// maxPiecedPixels bounds the memory of such a picture, at four bytes each.
	maxPiecedPixels = 12 << 20
	// pieceLimit bounds the time for all its parts.
	pieceLimit = 12 * time.Second
	// stride is the share of a part after which the next begins. The rest is drawn again, as a bar at the edge may hide it.
	stride = 2.0 / 3
)

// subject is an element to picture, or with whole set, all that the element scrolls down to.
type subject struct {
	framing *Framing
	el      *page.Element
	whole   bool
	owners  []*page.Element // Of the frames around it, the innermost first.
}

func newSubject(ctx context.Context, f *Framing, el *page.Element, whole bool) (*subject, error) {
	s := &subject{framing: f, el: el, whole: whole}
	for d := el.Document; !d.IsMain(); d = s.owners[len(s.owners)-1].Document {
		owner, err := d.Owner(ctx)
		if err != nil {
			s.release()
			return nil, err
		}
		s.owners = append(s.owners, owner)
	}
	return s, nil
}

func (s *subject) release() {
	for _, owner := range s.owners {
		owner.Release()
	}
}

// sighting is where a subject lies in the tab's viewport.
type sighting struct {
	box       page.Rect
	visible   page.Rect // The window through which it is seen.
	scale     float64   // The tab's pixels to one of the subject's frame.
	isClipped bool      // A box or a frame cuts it off, and not just the viewport.
}

func (s *subject) locate(ctx context.Context) (sighting, error) {
	var seen sighting
	var ports []page.Rect
	for i, el := range slices.Concat([]*page.Element{s.el}, s.owners) {
		var view struct {
			Subject page.Rect
			Ports   []page.Rect
		}
		if err := el.Call(ctx, &view, "viewOf", s.whole && i == 0); err != nil {
			return seen, err
		}
		carry, err := carrier(ctx, el.Document)
		if err != nil {
			return seen, err
		}
		if i == 0 {
			seen.box = carry(view.Subject)
			seen.scale = carry(page.Rect{Width: 1}).Width
		}
		for _, port := range view.Ports {
			ports = append(ports, carry(port))
		}
	}
	seen.visible = ports[0]
	for i, port := range ports {
		seen.visible = intersection(seen.visible, port)
		isViewport := i == len(ports)-1
		seen.isClipped = seen.isClipped || !isViewport && !holds(port, seen.box)
	}
	return seen, nil
}

// carrier returns a function that carries a rectangle from a document's viewport to the tab's.
func carrier(ctx context.Context, d page.Document) (func(page.Rect) page.Rect, error) {
	const span = 1000
	origin, err := d.ToTop(ctx, input.Point{})
	if err != nil {
		return nil, err
	}
	far, err := d.ToTop(ctx, input.Point{X: span})
	scale := (far.X - origin.X) / span
	return func(r page.Rect) page.Rect {
		return page.Rect{X: origin.X + r.X*scale, Y: origin.Y + r.Y*scale, Width: r.Width * scale, Height: r.Height * scale}
	}, err
}

// show scrolls a point of the subject into view. The point counts from the subject's corner, in the tab's pixels.
func (s *subject) show(ctx context.Context, at image.Point, scale float64) error {
	inFrame := input.Point{X: float64(at.X) / scale, Y: float64(at.Y) / scale}
	s.prepare(s.el.Document)
	if err := s.el.Call(ctx, nil, "showPart", s.whole, inFrame); err != nil {
		return err
	}
	for i, owner := range s.owners {
		seen, err := s.locate(ctx)
		if err != nil {
			return err
		}
		frame, err := (&subject{el: owner, owners: s.owners[i+1:]}).locate(ctx)
		if err != nil {
			return err
		}
		inOwner := input.Point{X: seen.box.X + float64(at.X) - frame.box.X, Y: seen.box.Y + float64(at.Y) - frame.box.Y}
		s.prepare(owner.Document)
		if err := owner.Call(ctx, nil, "showPart", false, inOwner); err != nil {
			return err
		}
	}
	return nil
}

func (s *subject) prepare(d page.Document) {
	if !slices.Contains(s.framing.prepared, d) {
		s.framing.prepared = append(s.framing.prepared, d)
	}
}

// piecing is a picture in the making. Its coordinates count from the subject's corner.
type piecing struct {
	*subject
	canvas  *image.RGBA
	painted image.Rectangle
	scale   float64
	giveUp  time.Time
	isLate  bool // Some content did not load in time, so none is awaited any more.
}

// piece scrolls through the subject, and returns all of it that came into view.
func (s *subject) piece(ctx context.Context) (*image.RGBA, error) {
	seen, err := s.locate(ctx)
	if err != nil {
		return nil, err
	}
	size := rounded(seen.box)
	width := min(int(size.Width), MaxSide)
	height := min(int(size.Height), MaxSide, maxPiecedPixels/width)
	p := &piecing{subject: s, canvas: image.NewRGBA(image.Rect(0, 0, width, height)), scale: seen.scale, giveUp: time.Now().Add(pieceLimit)}
	previous := image.Rectangle{}
	for y := 0; y < height && time.Now().Before(p.giveUp); {
		last, err := p.addRow(ctx, y, previous)
		if err != nil {
			return nil, err
		}
		if last.Empty() {
			break
		}
		previous = last
		y = nextStart(y, last.Min.Y, last.Max.Y)
	}
	if p.painted.Empty() {
		return nil, errOutOfSight
	}
	if p.painted.Dx() < int(size.Width)-2 || p.painted.Dy() < int(size.Height)-2 {
		s.framing.note("the picture has only %d by %d of the %.0f by %.0f pixels; the rest is cut off by the page, or too long: "+
			"scroll and capture the viewport for it", p.painted.Dx(), p.painted.Dy(), size.Width, size.Height)
	}
	return p.canvas.SubImage(p.painted).(*image.RGBA), nil
}

// addRow adds the parts that begin at y. It returns the window of the last, which is empty if scrolling shows nothing below above.
func (p *piecing) addRow(ctx context.Context, y int, above image.Rectangle) (last image.Rectangle, err error) {
	for x := 0; x < p.canvas.Rect.Max.X && time.Now().Before(p.giveUp); {
		window, corner, err := p.bringUp(ctx, image.Pt(x, y))
		if err != nil {
			return last, err
		}
		isStuck := x == 0 && y > 0 && window.Max.Y <= above.Max.Y || x > 0 && window.Max.X <= last.Max.X
		part := window.Intersect(image.Rectangle{Min: image.Pt(x, y), Max: p.canvas.Rect.Max})
		if isStuck || part.Empty() {
			break
		}
		if err := p.addPart(ctx, part, corner); err != nil {
			return last, err
		}
		last = window
		x = nextStart(x, window.Min.X, window.Max.X)
		if window.Min.X <= 0 && window.Max.X >= p.canvas.Rect.Max.X {
			break
		}
	}
	return last, nil
}

// nextStart says where the next part begins, after one that was wanted from at and seen through a window.
func nextStart(at, windowStart, windowEnd int) int {
	from := max(at, windowStart)
	return from + max(1, int(stride*float64(windowEnd-from)))
}

// bringUp shows a point. It returns the window, and where the subject's corner lies in the viewport.
func (p *piecing) bringUp(ctx context.Context, at image.Point) (window image.Rectangle, corner image.Point, err error) {
	began := time.Now()
	if err := p.show(ctx, at, p.scale); err != nil {
		return window, corner, err
	}
	if p.isLate {
		p.el.Document.AwaitDrawn(ctx)
	} else {
		p.isLate = !p.framing.awaitLoaded(ctx, p.el.Document, false, began)
	}
	seen, err := p.locate(ctx)
	corner = pixels(seen.box).Min
	return pixels(seen.visible).Sub(corner), corner, err
}

func (p *piecing) addPart(ctx context.Context, part image.Rectangle, corner image.Point) error {
	drawn, err := p.framing.decoded(ctx, part.Add(corner))
	if err != nil {
		return err
	}
	draw.Draw(p.canvas, part, drawn, image.Point{}, draw.Src)
	p.painted = p.painted.Union(part)
	return nil
}

// decoded draws a part of the viewport as it is now.
func (f *Framing) decoded(ctx context.Context, part image.Rectangle) (image.Image, error) {
	if err := f.measure(ctx); err != nil {
		return nil, err
	}
	region := page.Rect{X: float64(part.Min.X), Y: float64(part.Min.Y), Width: float64(part.Dx()), Height: float64(part.Dy())}
	data, err := f.drawRegion(ctx, region, Encoding{Format: "png"}, 1)
	if err != nil {
		return nil, err
	}
	return png.Decode(bytes.NewReader(data))
}

// unroll pictures a page whose content scrolls in a box: the viewport, with that box as long as its content.
func (f *Framing) unroll(ctx context.Context, scroller *page.Element) error {
	s, err := newSubject(ctx, f, scroller, true)
	if err != nil {
		return err
	}
	seen, err := s.locate(ctx)
	if err != nil {
		return err
	}
	viewport := pixels(f.window.viewport)
	shell, err := f.decoded(ctx, viewport)
	if err != nil {
		return err
	}
	content, err := s.piece(ctx)
	if err != nil {
		return err
	}
	port := pixels(seen.visible)
	extra := max(0, content.Rect.Dy()-port.Dy())
	canvas := image.NewRGBA(image.Rect(0, 0, viewport.Dx(), viewport.Dy()+extra))
	fill := func(area image.Rectangle, from image.Image, at image.Point) {
		draw.Draw(canvas, area, from, at, draw.Src)
	}
	fill(viewport, shell, image.Point{})
	// The sides go on in the colours that they have at the foot of the box, and what is under the box moves down.
	gapEnd := port.Max.Y + extra
	fill(image.Rect(0, port.Max.Y, port.Min.X, gapEnd), image.NewUniform(shell.At(0, port.Max.Y-1)), image.Point{})
	fill(image.Rect(port.Max.X, port.Max.Y, viewport.Max.X, gapEnd), image.NewUniform(shell.At(viewport.Max.X-1, port.Max.Y-1)), image.Point{})
	fill(image.Rect(0, gapEnd, viewport.Max.X, canvas.Rect.Max.Y), shell, image.Pt(0, port.Max.Y))
	fill(content.Rect.Sub(content.Rect.Min).Add(port.Min), content, content.Rect.Min)
	f.pieced = canvas
	f.Area = page.Rect{Width: float64(canvas.Rect.Dx()), Height: float64(canvas.Rect.Dy())}
	f.note("the page scrolls in a box, which is shown unrolled; click by ref or name, and not by the picture's pixels")
	return nil
}

func pixels(r page.Rect) image.Rectangle {
	round := func(v float64) int { return int(math.Round(v)) }
	return image.Rect(round(r.X), round(r.Y), round(r.X+max(0, r.Width)), round(r.Y+max(0, r.Height)))
}

func intersection(a, b page.Rect) page.Rect {
	x, y := max(a.X, b.X), max(a.Y, b.Y)
	return page.Rect{X: x, Y: y, Width: min(a.X+a.Width, b.X+b.Width) - x, Height: min(a.Y+a.Height, b.Y+b.Height) - y}
}

// holds reports whether inner lies in outer, but for rounding.
func holds(outer, inner page.Rect) bool {
	shared := intersection(outer, inner)
	return shared.Width >= inner.Width-1 && shared.Height >= inner.Height-1
}
