// Package screencast receives the frames that a tab draws.
package screencast

import (
	"context"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// Options say how frames are encoded.
type Options struct {
	Format              string // jpeg or png.
	Quality             int
	MaxWidth, MaxHeight int
}

// Frame is one picture of a tab.
type Frame struct {
	Image         jsonx.Raw // A JSON string in base64, as Chrome gave it.
	Width, Height float64   // Of the viewport, not of the image.
}

// Start calls show with a tab's present picture and then with each new one, until stop is called.
// show runs on the connection's reader, and must not block. Each cast attaches a session of its own
// next to via, so no screenshot or raw command disturbs it.
func Start(ctx context.Context, via cdpconn.Session, targetID string, options Options, show func(Frame)) (stop func(), err error) {
	own, detach, err := via.Attach(ctx, targetID)
	if err != nil {
		return nil, err
	}
	var newest float64
	own.Handle(func(event cdpconn.Event) {
		var frame struct {
			Data     jsonx.Raw `json:"data"`
			ID       int       `json:"sessionId"`
			Metadata struct{ DeviceWidth, DeviceHeight, Timestamp float64 }
		}
		if event.Method != "Page.screencastFrame" || jsonx.Unmarshal(event.Params, &frame) != nil {
			return
		}
		own.Send("Page.screencastFrameAck", cdpconn.Args{"sessionId": frame.ID})
		// Chrome encodes frames in parallel, so one may come after its successor. It must not stay on show.
		if frame.Metadata.Timestamp >= newest {
			newest = frame.Metadata.Timestamp
			show(Frame{Image: frame.Data, Width: frame.Metadata.DeviceWidth, Height: frame.Metadata.DeviceHeight})
		}
	})
	args := cdpconn.Args{
		"format":        options.Format,
		"quality":       options.Quality,
		"maxWidth":      options.MaxWidth,
		"maxHeight":     options.MaxHeight,
		"sendLastFrame": true, // Or the last frame of a burst may be dropped, and the picture stay behind.
	}
	if err := own.Call(ctx, "Page.startScreencast", args, nil); err != nil {
		detach()
		return nil, err
	}
	return detach, nil
}
