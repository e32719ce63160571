// Package capture makes pictures and files of a tab: screenshots, PDFs, traces, profiles, heap snapshots and videos.
package capture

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

	cdppage "github.com/mafredri/cdp/protocol/page"
	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/input"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/jsvalue"
	"github.com/cdp-node/cdp-node/internal/screencast"
)

const (
	// MaxSide is the longest side that Chrome draws reliably in one piece.
	MaxSide = 16384
	// hiddenAfter is how long a capture may take before the tab is made to draw.
	hiddenAfter = 250 * time.Millisecond
	// stuckAfter is how long a paused page gets to draw. One that stopped in the middle of a frame never does.
	stuckAfter = time.Second
)

// Framing is a part of the page, ready to be captured.
type Framing struct {
	Area       page.Rect
	PageHeight float64 // Set if a full page was longer than Area.

	viewport page.Rect
	scroll   input.Point
	content  page.Rect
	ratio    float64 // Device pixels to a CSS pixel.
	zoom     float64
}

// IsViewport reports whether the area is just what the window shows.
func (f *Framing) IsViewport() bool { return f.Area == f.viewport }

// Frame measures the viewport, or an element, or the whole page.
func Frame(ctx context.Context, tab *target.Tab, of page.Locator, fullPage bool) (*Framing, error) {
	if _, err := page.Main(ctx, tab); err != nil {
		return nil, err
	}
	var box page.Rect
	if !of.IsZero() {
		err := page.WithElement(ctx, tab, of, nil, func(el *page.Element) (err error) {
			box, err = el.Box(ctx)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	f, err := measureWindow(ctx, tab)
	if err != nil {
		return nil, err
	}
	switch {
	case fullPage:
		// Subtracted from 0, since a negative zero would show in the result.
		f.Area = page.Rect{X: 0 - f.scroll.X, Y: 0 - f.scroll.Y, Width: f.content.Width, Height: f.content.Height}
		if f.Area.Height > 2*MaxSide { // At less than half its size, text cannot be read.
			f.PageHeight = f.Area.Height
			f.Area.Height = 2 * MaxSide
		}
	case of.IsZero():
		f.Area = f.viewport
	default:
		f.Area = page.Rect{X: math.Round(box.X), Y: math.Round(box.Y), Width: max(1, math.Round(box.Width)), Height: max(1, math.Round(box.Height))}
	}
	return f, nil
}

// measureWindow gives a Framing with all but its area.
func measureWindow(ctx context.Context, tab *target.Tab) (*Framing, error) {
	if err := tab.Status().Blocker(target.WhilePaused); err != nil {
		return nil, err
	}
	sizes := tab.Session().Send("Page.getLayoutMetrics", nil)
	var evaluated jsvalue.Evaluation
	args := runtime.NewEvaluateArgs("({width: innerWidth, height: innerHeight, ratio: devicePixelRatio})").SetReturnByValue(true).SetSilent(true)
	if err := tab.Call(ctx, tab.Session(), target.WhilePaused, "Runtime.evaluate", args, &evaluated); err != nil {
		sizes.Abandon()
		return nil, err
	}
	var metrics page.LayoutMetrics
	if err := tab.Await(ctx, sizes, target.WhilePaused, &metrics); err != nil {
		return nil, err
	}
	var window struct{ Width, Height, Ratio float64 }
	if jsonx.Unmarshal(evaluated.Result.Value, &window) != nil || window.Width <= 0 || window.Height <= 0 {
		return nil, fault.New(fault.NotVisible, "the tab's window has no size").Next("bring it up with chrome_tab show")
	}
	return &Framing{
		viewport: page.Rect{Width: window.Width, Height: window.Height},
		scroll:   input.Point{X: metrics.CSS.PageX, Y: metrics.CSS.PageY},
		content:  metrics.Page,
		ratio:    cmp.Or(window.Ratio, 1),
		zoom:     cmp.Or(metrics.CSS.Zoom, 1),
	}, nil
}

// clip sets the area, unless it is the viewport as Chrome draws it anyway.
func (f *Framing) clip(args *cdppage.CaptureScreenshotArgs, scale float64) {
	if scale == 1 && f.ratio == 1 && f.IsViewport() {
		return
	}
	area := f.Area
	// A clip is in the page's pixels before zoom, and comes out at the screen's ratio.
	args.SetClip(cdppage.Viewport{
		X:      (area.X + f.scroll.X) * f.zoom,
		Y:      (area.Y + f.scroll.Y) * f.zoom,
		Width:  area.Width * f.zoom,
		Height: area.Height * f.zoom,
		Scale:  scale / f.ratio,
	})
	args.SetCaptureBeyondViewport(area.X < 0 || area.Y < 0 || area.X+area.Width > f.viewport.Width || area.Y+area.Height > f.viewport.Height)
}

// Image is a captured picture.
type Image struct {
	Data          []byte
	Width, Height int
	// Scale is image pixels to a CSS pixel, as measured; 1 unless the image was shrunk.
	Scale float64
}

// Screenshot draws an area with one image pixel to a CSS pixel, or smaller if a side would pass maxSide.
func Screenshot(ctx context.Context, tab *target.Tab, f *Framing, format string, quality, maxSide int) (*Image, error) {
	longSide := max(f.Area.Width, f.Area.Height)
	scale := min(1, float64(maxSide)/longSide)
	args := cdppage.NewCaptureScreenshotArgs().SetFormat(format).SetOptimizeForSpeed(true)
	if format == "jpeg" {
		args.SetQuality(quality)
	}
	f.clip(args, scale)
	unlock, err := tab.LockView(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	data, err := draw(ctx, tab, args, f.IsViewport())
	if errors.Is(err, errStuck) {
		options := screencast.Options{Format: format, Quality: quality, MaxWidth: int(f.Area.Width * scale), MaxHeight: int(f.Area.Height * scale)}
		data, err = lastDrawn(ctx, tab, options)
	}
	if err != nil {
		return nil, explainUndrawn(tab, err)
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	shot := &Image{Data: data, Width: size.Width, Height: size.Height, Scale: 1}
	if measured := float64(max(size.Width, size.Height)); math.Abs(measured-longSide) > 1 {
		shot.Scale = math.Round(measured/longSide*1e4) / 1e4
	}
	return shot, nil
}

var errStuck = errors.New("the page is paused in the middle of a frame")

// draw asks Chrome for a new picture. With mayGiveUp it returns errStuck if a paused page draws none.
func draw(ctx context.Context, tab *target.Tab, args *cdppage.CaptureScreenshotArgs, mayGiveUp bool) ([]byte, error) {
	pending := tab.Session().Send("Page.captureScreenshot", args)
	defer wakeIfHidden(tab)()
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	stuck := time.AfterFunc(stuckAfter, func() {
		if mayGiveUp && tab.Status().Pause != nil {
			giveUp(errStuck)
		}
	})
	defer stuck.Stop()
	var reply cdppage.CaptureScreenshotReply
	err := tab.Await(ctx, pending, target.WhilePaused, &reply)
	return reply.Data, err
}

// wakeIfHidden starts a tiny screencast unless done is called soon. A hidden tab draws frames only while it is being cast.
func wakeIfHidden(tab *target.Tab) (done func()) {
	started := make(chan struct{})
	late := time.AfterFunc(hiddenAfter, func() {
		tab.Session().Send("Page.startScreencast", cdppage.NewStartScreencastArgs().SetMaxWidth(16).SetMaxHeight(16))
		close(started)
	})
	return func() {
		if !late.Stop() {
			<-started
			tab.Session().Send("Page.stopScreencast", nil)
		}
	}
}

// lastDrawn gives the last picture that the tab drew, which needs nothing of the page.
func lastDrawn(ctx context.Context, tab *target.Tab, options screencast.Options) (data []byte, err error) {
	frames := make(chan screencast.Frame, 1)
	stop, err := screencast.Start(ctx, tab.Session(), tab.ID, options, func(frame screencast.Frame) {
		if len(frames) == 0 {
			frames <- frame
		}
	})
	if err != nil {
		return nil, err
	}
	defer stop()
	select {
	case frame := <-frames:
		err = jsonx.Unmarshal(frame.Image, &data)
		return data, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func explainUndrawn(tab *target.Tab, err error) error {
	switch {
	case !errors.Is(err, context.DeadlineExceeded):
		return err
	case tab.Status().Pause != nil:
		return fault.New(fault.Paused, "the page stopped while it was drawing").Next("capture only the viewport, or resume it with chrome_debug")
	}
	return fault.New(fault.Timeout, "the tab drew no frame: its window may be minimised, or its page busy").
		Next("bring it up with chrome_tab show, then try again")
}
