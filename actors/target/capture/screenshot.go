// Package capture makes pictures and files of a tab: screenshots, PDFs, traces, profiles, heap snapshots and videos.
package capture

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"image"
	"image/jpeg"
	"image/png"
	"math"
	"time"

	cdppage "github.com/mafredri/cdp/protocol/page"
	"github.com/mafredri/cdp/protocol/runtime"
	"golang.org/x/image/draw"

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

// window is how the tab's viewport lies over its page.
type window struct {
	viewport page.Rect
	scroll   input.Point // From the page's top left corner.
	content  page.Rect
	ratio    float64 // Device pixels to a CSS pixel.
	zoom     float64
}

func measureWindow(ctx context.Context, tab *target.Tab) (window, error) {
	if err := tab.Status().Blocker(target.WhilePaused); err != nil {
		return window{}, err
	}
	sizes := tab.Session().Send("Page.getLayoutMetrics", nil)
	var evaluated jsvalue.Evaluation
	args := runtime.NewEvaluateArgs("({width: innerWidth, height: innerHeight, ratio: devicePixelRatio})").SetReturnByValue(true).SetSilent(true)
	if err := tab.Call(ctx, tab.Session(), target.WhilePaused, "Runtime.evaluate", args, &evaluated); err != nil {
		sizes.Abandon()
		return window{}, err
	}
	var metrics struct {
		Layout  struct{ PageX float64 }                       `json:"cssLayoutViewport"`
		Visual  struct{ OffsetX, PageX, PageY, Zoom float64 } `json:"cssVisualViewport"`
		Content page.Rect                                     `json:"cssContentSize"`
	}
	if err := tab.Await(ctx, sizes, target.WhilePaused, &metrics); err != nil {
		return window{}, err
	}
	var inner struct{ Width, Height, Ratio float64 }
	if jsonx.Unmarshal(evaluated.Result.Value, &inner) != nil || inner.Width <= 0 || inner.Height <= 0 {
		return window{}, fault.New(fault.NotVisible, "the tab's window has no size").Next("bring it up with chrome_tab show")
	}
	// In a page that is written from right to left, only the layout viewport counts from the left edge. It is in whole pixels.
	left := metrics.Visual.PageX
	if fromEdge := metrics.Layout.PageX + metrics.Visual.OffsetX; fromEdge > left+1 {
		left = fromEdge
	}
	return window{
		viewport: page.Rect{Width: inner.Width, Height: inner.Height},
		scroll:   input.Point{X: left, Y: metrics.Visual.PageY},
		content:  metrics.Content,
		ratio:    cmp.Or(inner.Ratio, 1),
		zoom:     cmp.Or(metrics.Visual.Zoom, 1),
	}, nil
}

// clip sets the region, unless it is the viewport as Chrome draws it anyway.
func (w window) clip(args *cdppage.CaptureScreenshotArgs, region page.Rect, scale float64) {
	if scale == 1 && w.ratio == 1 && region == w.viewport {
		return
	}
	// A clip is in the page's pixels before zoom, and comes out at the screen's ratio.
	args.SetClip(cdppage.Viewport{
		X:      (region.X + w.scroll.X) * w.zoom,
		Y:      (region.Y + w.scroll.Y) * w.zoom,
		Width:  region.Width * w.zoom,
		Height: region.Height * w.zoom,
		Scale:  scale / w.ratio,
	})
	args.SetCaptureBeyondViewport(!holds(w.viewport, region))
}

// Encoding is the form of an image file.
type Encoding struct {
	Format  string // png or jpeg.
	Quality int    // Of a JPEG.
}

// Image is a captured picture.
type Image struct {
	Data          []byte
	Width, Height int
	// Scale is image pixels to a CSS pixel, as measured; 1 unless the image was shrunk.
	Scale float64
}

// Screenshot draws the area with one image pixel to a CSS pixel, or smaller if a side would pass maxSide.
func (f *Framing) Screenshot(ctx context.Context, as Encoding, maxSide int) (*Image, error) {
	longSide := max(f.Area.Width, f.Area.Height)
	scale := min(1, float64(maxSide)/longSide)
	var data []byte
	var err error
	if f.pieced != nil {
		data, err = encode(f.pieced, as, scale)
	} else {
		data, err = f.drawRegion(ctx, f.region, as, scale)
	}
	if err != nil {
		return nil, explainUndrawn(f.tab, err)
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

func (f *Framing) drawRegion(ctx context.Context, region page.Rect, as Encoding, scale float64) ([]byte, error) {
	args := cdppage.NewCaptureScreenshotArgs().SetFormat(as.Format).SetOptimizeForSpeed(true)
	if as.Format == "jpeg" {
		args.SetQuality(as.Quality)
	}
	f.window.clip(args, region, scale)
	data, err := drawAnew(ctx, f.tab, args, region == f.window.viewport)
	if !errors.Is(err, errStuck) {
		return data, err
	}
	return lastDrawn(ctx, f.tab, screencast.Options{
		Format: as.Format, Quality: as.Quality, MaxWidth: int(region.Width * scale), MaxHeight: int(region.Height * scale),
	})
}

func encode(picture *image.RGBA, as Encoding, scale float64) ([]byte, error) {
	if scale < 1 {
		scaled := func(size int) int { return max(1, int(math.Round(float64(size)*scale))) }
		shrunk := image.NewRGBA(image.Rect(0, 0, scaled(picture.Rect.Dx()), scaled(picture.Rect.Dy())))
		draw.BiLinear.Scale(shrunk, shrunk.Rect, picture, picture.Rect, draw.Src, nil)
		picture = shrunk
	}
	var data bytes.Buffer
	var err error
	if as.Format == "jpeg" {
		err = jpeg.Encode(&data, picture, &jpeg.Options{Quality: as.Quality})
	} else {
		err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&data, picture)
	}
	return data.Bytes(), err
}

var errStuck = errors.New("the page is paused in the middle of a frame")

// drawAnew asks Chrome for a new picture. With mayGiveUp it returns errStuck if a paused page draws none.
func drawAnew(ctx context.Context, tab *target.Tab, args *cdppage.CaptureScreenshotArgs, mayGiveUp bool) ([]byte, error) {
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
