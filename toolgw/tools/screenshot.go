package tools

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target/capture"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	Register(toolgw.Tool{
		Name: "chrome_screenshot", Group: groupInteraction, Position: 8, Timeout: actionLimit, Traits: ReadsAtOnce,
		Description: "Capture the page's viewport, full length or one element. Pixels are click coordinates, unless the result has scale or an area. " +
			"persist saves a file instead.",
	}, screenshot)
}

// The limits on an image that may reach a model. One that is too large stays
// in the conversation, and fails every later turn.
const (
	MaxImageSide  = 2000
	maxImageBytes = 3500 << 10
)

type screenshotArgs struct {
	Format   string `json:"format,omitempty" enum:"png|jpeg"`
	Quality  *int   `json:"quality,omitempty"`
	FullPage bool   `json:"fullPage,omitempty"`
	Ref      string `json:"ref,omitempty"`
	Selector string `json:"selector,omitempty"`
	Persist  bool   `json:"persist,omitempty"`
	wire.Place
}

func (a *screenshotArgs) element() page.Locator {
	return page.Locator{Ref: a.Ref, Selector: a.Selector}
}

func (a *screenshotArgs) CheckArgs() error {
	if a.FullPage && !a.element().IsZero() {
		return toolgw.Invalid("fullPage does not go with an element", "leave one out")
	}
	return checkOptional(a.element())
}

type screenshotResult struct {
	Format      string `json:"format" mask:"-"`
	Persisted   bool   `json:"persisted"`
	Width       int    `json:"width"`
	Height      int    `json:"height"`
	Base64Bytes int    `json:"base64Bytes,omitempty"`
	// Path is the saved image, or beside a shrunk one its larger original.
	Path string `json:"path,omitempty" mask:"-"`
	// A pixel p of the image is the click point Area + p/Scale.
	Scale float64    `json:"scale,omitempty"`
	Area  *page.Rect `json:"area,omitempty"`
	Note  string     `json:"note,omitempty"`
	Hint  string     `json:"hint,omitempty"`
	data  []byte
}

func (r *screenshotResult) Image() ([]byte, string) { return r.data, "image/" + r.Format }

func screenshot(ctx context.Context, c *Call, args *screenshotArgs) (*screenshotResult, error) {
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	framing, err := capture.Frame(ctx, tab, args.element(), args.FullPage)
	if err != nil {
		return nil, err
	}
	defer framing.Release(ctx)
	as := capture.Encoding{Format: cmp.Or(args.Format, "png"), Quality: min(max(valueOr(args.Quality, 80), 0), 100)}
	result := &screenshotResult{Format: as.Format, Persisted: args.Persist, Note: strings.Join(framing.Notes, ". ")}
	shot, err := framing.Screenshot(ctx, as, capture.MaxSide)
	if err != nil {
		return nil, err
	}
	tooLarge := max(shot.Width, shot.Height) > MaxImageSide || len(shot.Data) > maxImageBytes
	if args.Persist || tooLarge {
		if result.Path, err = c.writeOutput("screenshot-*."+result.Format, shot.Data); err != nil {
			return nil, err
		}
	}
	if tooLarge && !args.Persist {
		shot, err = framing.Screenshot(ctx, as, MaxImageSide)
		if err == nil && len(shot.Data) > maxImageBytes {
			result.Format = "jpeg"
			shot, err = framing.Screenshot(ctx, capture.Encoding{Format: result.Format, Quality: min(as.Quality, 80)}, MaxImageSide)
		}
		if err != nil {
			return nil, err
		}
		result.Hint = "the image was shrunk, and path has the larger one; divide its pixels by scale to click"
	}
	result.Width = shot.Width
	result.Height = shot.Height
	if shot.Scale != 1 {
		result.Scale = shot.Scale
	}
	if !framing.IsViewport() {
		result.Area = &framing.Area
	}
	if framing.PageHeight != 0 {
		result.Hint = fmt.Sprintf("only the top %.0f of the page's %.0f pixels are covered; scroll and capture the viewport for the rest",
			framing.Area.Height, framing.PageHeight)
	}
	if !args.Persist {
		result.data = shot.Data
		result.Base64Bytes = base64.StdEncoding.EncodedLen(len(shot.Data))
	}
	return result, nil
}
