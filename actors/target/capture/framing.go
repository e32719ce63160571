package capture

import (
	"context"
	"fmt"
	"image"
	"math"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/fault"
)

const (
	// maxPageHeight is how much of a page a picture covers. At less than half its size, text cannot be read.
	maxPageHeight = 2 * MaxSide
	// sweepLimit bounds the scrolling that makes a page load what it keeps for later.
	sweepLimit = 5 * time.Second
	// loadLimit bounds each wait for what that scrolling starts.
	loadLimit = 2 * time.Second
	// releaseLimit bounds the undoing of what was done for a picture.
	releaseLimit = 2 * time.Second
)

// Framing is a part of the page, ready to be captured. Until Release, no other picture of the tab is taken.
type Framing struct {
	// Area is what the picture covers, in the pixels of a click after Release.
	Area page.Rect
	// Notes say what the picture leaves out, and where Area does not give click points.
	Notes []string
	// PageHeight is set if a full page was longer than Area.
	PageHeight float64

	tab      *target.Tab
	window   window
	region   page.Rect   // Area as the page now lies.
	pieced   *image.RGBA // The picture, if it had to be put together from parts.
	prepared []page.Document
	unlock   func()
}

// IsViewport reports whether the area is just what the window shows.
func (f *Framing) IsViewport() bool { return f.Area == f.window.viewport }

func (f *Framing) note(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}

// Frame measures the viewport, or an element, or the whole page. The caller releases the result.
func Frame(ctx context.Context, tab *target.Tab, of page.Locator, fullPage bool) (*Framing, error) {
	main, err := page.Main(ctx, tab)
	if err != nil {
		return nil, err
	}
	unlock, err := tab.LockView(ctx)
	if err != nil {
		return nil, err
	}
	f := &Framing{tab: tab, unlock: unlock}
	switch {
	case fullPage:
		err = f.frameFullPage(ctx, main)
	case of.IsZero():
		err = f.measure(ctx)
		f.region = f.window.viewport
		f.Area = f.region
	default:
		err = page.WithElement(ctx, tab, of, nil, func(el *page.Element) error { return f.frameElement(ctx, el) })
	}
	if err != nil {
		f.Release(ctx)
		return nil, explainUndrawn(tab, err)
	}
	return f, nil
}

// Release scrolls the page back to where it was.
func (f *Framing) Release(ctx context.Context) {
	defer f.unlock()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseLimit)
	defer cancel()
	for _, d := range f.prepared {
		_ = d.Call(ctx, nil, "endPicture") // A document that is gone has nothing to undo.
	}
}

func (f *Framing) measure(ctx context.Context) (err error) {
	f.window, err = measureWindow(ctx, f.tab)
	return err
}

func (f *Framing) frameElement(ctx context.Context, el *page.Element) error {
	f.Notes = nil // Of an earlier try.
	if _, err := el.Box(ctx); err != nil {
		return err
	}
	var cover string
	if err := el.Call(ctx, &cover, "uncover"); err != nil {
		return err
	}
	s, err := newSubject(ctx, f, el, false)
	if err != nil {
		return err
	}
	defer s.release()
	seen, err := s.locate(ctx)
	if err != nil {
		return err
	}
	if holds(seen.visible, seen.box) {
		if cover != "" {
			f.note("%s lies over the element; dismiss it to see what is under it", cover)
		}
		f.awaitLoaded(ctx, el.Document, false, time.Now())
		seen, err = s.locate(ctx)
		f.region = rounded(seen.box)
		f.Area = f.region
	} else {
		err = f.frameLargeElement(ctx, s, seen)
	}
	if err != nil {
		return err
	}
	f.noteScrollers(ctx, el.Document, el, nil)
	f.noteFrame(ctx, el)
	return f.measure(ctx)
}

// frameLargeElement takes an element that is not all in view at once.
func (f *Framing) frameLargeElement(ctx context.Context, s *subject, seen sighting) error {
	f.Area = rounded(seen.box)
	if seen.isClipped || f.Area.Width*f.Area.Height <= maxPiecedPixels/2 {
		pieced, err := s.piece(ctx)
		if err != nil {
			return err
		}
		f.pieced = pieced
		f.Area = page.Rect{
			X: f.Area.X + float64(pieced.Rect.Min.X), Y: f.Area.Y + float64(pieced.Rect.Min.Y),
			Width: float64(pieced.Rect.Dx()), Height: float64(pieced.Rect.Dy()),
		}
		if seen.isClipped {
			f.note("the picture was put together by scrolling, so click by ref or name, and not by its pixels")
		}
		return nil
	}
	// It is most of a long page, which Chrome draws faster in one piece.
	main, err := page.Main(ctx, f.tab)
	if err != nil {
		return err
	}
	if _, err := f.sweep(ctx, main); err != nil {
		return err
	}
	seen, err = s.locate(ctx)
	f.region = rounded(seen.box)
	f.Area.Width = f.region.Width
	f.Area.Height = f.region.Height
	return err
}

func (f *Framing) frameFullPage(ctx context.Context, main page.Document) error {
	if err := f.measure(ctx); err != nil {
		return err
	}
	before := f.window
	if f.tab.Status().Pause != nil {
		f.note("the page is paused, so what it loads on scrolling is missing")
		f.coverPage(before)
		return nil
	}
	scroller, err := main.Element(ctx, "mainScroller")
	if err != nil {
		return err
	}
	if scroller == nil {
		err = f.frameDocument(ctx, main, before)
	} else {
		defer scroller.Release()
		err = f.unroll(ctx, scroller)
	}
	if err != nil {
		return err
	}
	f.noteScrollers(ctx, main, nil, scroller)
	f.noteFrames(ctx)
	return nil
}

func (f *Framing) frameDocument(ctx context.Context, main page.Document, before window) error {
	if holds(before.viewport, before.content) {
		f.coverPage(before)
		return nil
	}
	forgets, err := f.sweep(ctx, main)
	if err != nil {
		return err
	}
	if err := f.measure(ctx); err != nil {
		return err
	}
	f.coverPage(before)
	if f.window.content.Height > before.content.Height+before.viewport.Height {
		f.note("the page grew as it was scrolled, so it may have more below")
	}
	if !forgets {
		return nil
	}
	root, err := main.Element(ctx, "pageElement")
	if err != nil || root == nil {
		return err
	}
	defer root.Release()
	s, err := newSubject(ctx, f, root, true)
	if err != nil {
		return err
	}
	f.pieced, err = s.piece(ctx)
	if err != nil {
		return err
	}
	f.Area = page.Rect{Y: f.Area.Y, Width: float64(f.pieced.Rect.Dx()), Height: float64(f.pieced.Rect.Dy())}
	return nil
}

// coverPage sets the area to the whole document. before is the window as it will be again after Release.
func (f *Framing) coverPage(before window) {
	size := f.window.content
	if size.Height > maxPageHeight {
		f.note("the end of the page is left out")
		f.PageHeight = size.Height
		size.Height = maxPageHeight
	}
	// Subtracted from 0, since a negative zero would show in the result.
	f.region = page.Rect{X: 0 - f.window.scroll.X, Y: 0 - f.window.scroll.Y, Width: size.Width, Height: size.Height}
	f.Area = page.Rect{X: 0 - before.scroll.X, Y: 0 - before.scroll.Y, Width: size.Width, Height: size.Height}
}

// sweep makes the page load and draw all its length. It reports whether the page takes away what is out of view.
func (f *Framing) sweep(ctx context.Context, main page.Document) (forgets bool, err error) {
	began := time.Now()
	f.prepared = append(f.prepared, main)
	var swept struct{ Finished, Forgets bool }
	if err := main.Call(ctx, &swept, "sweep", maxPageHeight, sweepLimit.Milliseconds()); err != nil {
		return false, err
	}
	if !swept.Finished {
		f.note("the page was too slow to scroll through, so what it loads further down is missing")
	}
	f.awaitLoaded(ctx, main, true, began)
	return swept.Forgets, nil
}

// awaitLoaded waits for the requests that scrolling has started since a time, and for images. It reports whether all came.
func (f *Framing) awaitLoaded(ctx context.Context, d page.Document, everywhere bool, since time.Time) bool {
	bounded, cancel := context.WithTimeout(ctx, loadLimit)
	defer cancel()
	missing := 0
	_ = d.Call(ctx, &missing, "awaitPainted", everywhere, loadLimit.Milliseconds()) // The capture says what stops the page.
	waited, err := f.tab.Network().AwaitLoads(bounded, since)
	if waited && err == nil {
		_ = d.Call(ctx, &missing, "awaitPainted", everywhere, loadLimit.Milliseconds())
	}
	if missing > 0 || waited && err != nil {
		f.note("some content was still loading; wait with chrome_wait networkIdle, and capture again")
		return false
	}
	return true
}

// noteScrollers names the boxes under el, or in the page, whose content is not all in the picture.
func (f *Framing) noteScrollers(ctx context.Context, d page.Document, el, unrolled *page.Element) {
	var boxes []string
	if d.Call(ctx, &boxes, "partlyShown", el, unrolled) == nil && len(boxes) > 0 {
		f.note("what is scrolled out of view in %s is left out; capture an element inside it to see all of that", strings.Join(boxes, ", "))
	}
}

// noteFrames says so if a frame is longer than the picture shows.
func (f *Framing) noteFrames(ctx context.Context) {
	_, _ = page.EachDocument(ctx, f.tab, func(ctx context.Context, d page.Document) (bool, error) {
		return !d.IsMain() && f.noteOverflow(ctx, d), nil
	})
}

// noteFrame is noteFrames for an element that may hold a frame.
func (f *Framing) noteFrame(ctx context.Context, el *page.Element) {
	info, err := el.Info(ctx)
	if err != nil || info.FrameID == "" || info.FrameID == el.Document.FrameID {
		return
	}
	if frame, _ := f.tab.Frames().ByID(ctx, info.FrameID); frame != nil {
		bounded, cancel := context.WithTimeout(ctx, page.FrameLimit)
		defer cancel()
		f.noteOverflow(bounded, page.Document{Document: frame})
	}
}

func (f *Framing) noteOverflow(ctx context.Context, frame page.Document) (overflows bool) {
	if frame.Call(ctx, &overflows, "overflowsFrame") == nil && overflows {
		f.note("what is scrolled out of view in the frame %.200s is left out; capture an element inside it by its ref", target.CleanURL(frame.URL))
	}
	return overflows
}

func rounded(r page.Rect) page.Rect {
	// Zero is added, since a negative zero would show in the result.
	return page.Rect{X: math.Round(r.X) + 0, Y: math.Round(r.Y) + 0, Width: max(1, math.Round(r.Width)), Height: max(1, math.Round(r.Height))}
}

var errOutOfSight = fault.New(fault.NotVisible, "no part of the element can be scrolled into view").
	Next("open or reveal it first; chrome_snapshot shows what is visible")
