package target

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"image"
	_ "image/jpeg" // Registers the format for DecodeConfig.
	_ "image/png"  // Likewise.
	"math"
	"time"

	"github.com/mafredri/cdp/protocol/page"
	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

const (
	// MaxSide is the longest side that Chrome draws reliably in one piece.
	MaxSide = 16384
	// hiddenAfter is how long a capture may take before the tab is made to draw.
	hiddenAfter = 250 * time.Millisecond
	// stuckAfter is how long a paused page gets to draw. One that stopped in the middle of a frame never does.
	stuckAfter = time.Second
)

type layoutMetrics struct {
	Device struct{ ClientWidth float64 }                     `json:"visualViewport"`
	CSS    struct{ ClientWidth, PageX, PageY, Zoom float64 } `json:"cssVisualViewport"`
	Page   Rect                                              `json:"cssContentSize"`
}

func (m layoutMetrics) pixelRatio() float64 {
	return cmp.Or(m.Device.ClientWidth, 1) / cmp.Or(m.CSS.ClientWidth, m.Device.ClientWidth, 1)
}

// Framing is a part of the page, ready to be captured.
type Framing struct {
	Area       Rect
	PageHeight float64 // Set if a full page was longer than Area.

	viewport Rect
	scroll   Point
	ratio    float64 // Device pixels to a CSS pixel.
	zoom     float64
}

// IsViewport reports whether the area is just what the window shows.
func (f *Framing) IsViewport() bool { return f.Area == f.viewport }

// Frame measures the viewport, or an element, or the whole page.
func (t *Tab) Frame(ctx context.Context, of Locator, fullPage bool) (*Framing, error) {
	f := &Framing{}
	_, err := t.mainDocument(ctx)
	if err == nil && !of.IsZero() {
		err = t.withElement(ctx, of, nil, func(el *element) (err error) { f.Area, err = t.box(ctx, el); return err })
	}
	if err = cmp.Or(err, t.Status().blocker(whilePaused)); err != nil {
		return nil, err
	}
	var metrics layoutMetrics
	var window evaluation
	var inner [3]float64
	sizes := t.main.Send("Page.getLayoutMetrics", nil)
	err = t.call(ctx, t.main, whilePaused, "Runtime.evaluate", runtime.NewEvaluateArgs("[innerWidth, innerHeight, devicePixelRatio]").SetReturnByValue(true).SetSilent(true), &window)
	if err = cmp.Or(err, t.await(ctx, sizes, whilePaused, &metrics)); err != nil {
		return nil, err
	}
	if jsonx.Unmarshal(window.Result.Value, &inner) != nil || inner[0] <= 0 || inner[1] <= 0 {
		return nil, fault.New(fault.NotVisible, "the tab's window has no size").Next("bring it up with chrome_tab show")
	}
	f.viewport, f.ratio = Rect{Width: inner[0], Height: inner[1]}, cmp.Or(inner[2], 1)
	f.scroll, f.zoom = Point{metrics.CSS.PageX, metrics.CSS.PageY}, cmp.Or(metrics.CSS.Zoom, 1)
	switch {
	case fullPage:
		f.Area = Rect{0 - f.scroll.X, 0 - f.scroll.Y, metrics.Page.Width, metrics.Page.Height}
		if f.Area.Height > 2*MaxSide { // At less than half its size, text cannot be read.
			f.Area.Height, f.PageHeight = 2*MaxSide, f.Area.Height
		}
	case of.IsZero():
		f.Area = f.viewport
	default:
		f.Area = Rect{math.Round(f.Area.X), math.Round(f.Area.Y), max(1, math.Round(f.Area.Width)), max(1, math.Round(f.Area.Height))}
	}
	return f, nil
}

// Image is a captured picture.
type Image struct {
	Data          []byte
	Width, Height int
	// Scale is image pixels to a CSS pixel, as measured; 1 unless the image was shrunk.
	Scale float64
}

// Screenshot draws an area with one image pixel to a CSS pixel, or smaller if a side would pass maxSide.
func (t *Tab) Screenshot(ctx context.Context, f *Framing, format string, quality, maxSide int) (*Image, error) {
	args := page.NewCaptureScreenshotArgs().SetFormat(format).SetOptimizeForSpeed(true)
	if format == "jpeg" {
		args.SetQuality(quality)
	}
	area := f.Area
	scale := min(1, float64(maxSide)/max(area.Width, area.Height))
	if scale < 1 || f.ratio != 1 || !f.IsViewport() {
		// A clip is in the page's pixels before zoom, and comes out at the screen's ratio.
		args.SetClip(page.Viewport{X: (area.X + f.scroll.X) * f.zoom, Y: (area.Y + f.scroll.Y) * f.zoom, Width: area.Width * f.zoom, Height: area.Height * f.zoom, Scale: scale / f.ratio})
		args.SetCaptureBeyondViewport(area.X < 0 || area.Y < 0 || area.X+area.Width > f.viewport.Width || area.Y+area.Height > f.viewport.Height)
	}
	// A clip resizes the view for a moment, which would spoil another capture.
	select {
	case t.camera <- struct{}{}:
		defer func() { <-t.camera }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var reply page.CaptureScreenshotReply
	pending := t.main.Send("Page.captureScreenshot", args)
	// A hidden tab draws no frames, unless it is being cast.
	cast := make(chan struct{})
	late := time.AfterFunc(hiddenAfter, func() {
		t.main.Send("Page.startScreencast", page.NewStartScreencastArgs().SetMaxWidth(16).SetMaxHeight(16))
		close(cast)
	})
	drawn, giveUp := context.WithCancel(ctx)
	defer giveUp()
	defer time.AfterFunc(stuckAfter, func() {
		if t.Status().Pause != nil && f.IsViewport() {
			giveUp()
		}
	}).Stop()
	err := t.await(drawn, pending, whilePaused, &reply)
	if !late.Stop() {
		<-cast
		t.main.Send("Page.stopScreencast", nil)
	}
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		reply.Data, err = t.onScreen(ctx, cdpconn.Args{"format": format, "quality": quality, "maxWidth": int(area.Width * scale), "maxHeight": int(area.Height * scale)})
	}
	if errors.Is(err, context.DeadlineExceeded) && t.Status().Pause != nil {
		return nil, fault.New(fault.Paused, "the page stopped while it was drawing").Next("capture only the viewport, or resume it with chrome_debug")
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fault.New(fault.Timeout, "the tab drew no frame: its window may be minimised, or its page busy").Next("bring it up with chrome_tab show, then try again")
	}
	if err != nil {
		return nil, err
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(reply.Data))
	shot := &Image{Data: reply.Data, Width: size.Width, Height: size.Height, Scale: 1}
	if measured := float64(max(size.Width, size.Height)); math.Abs(measured-max(area.Width, area.Height)) > 1 {
		shot.Scale = math.Round(measured/max(area.Width, area.Height)*1e4) / 1e4
	}
	return shot, err
}
