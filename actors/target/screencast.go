package target

import (
	"context"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// maxPictureSide bounds a live picture, in its own pixels.
const maxPictureSide = 1920

// Picture is one frame of a tab's live view.
type Picture struct {
	JPEG jsonx.Raw `json:"jpeg"` // In base64, as Chrome gave it.
	// Width and Height are the viewport's, in the pixels that a Gesture uses.
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// Cast calls show with the tab's present picture and then each new one, until
// stop is called. show runs on the connection's reader, and must not block.
// Each cast has a session of its own, which no screenshot or raw command disturbs.
func (t *Tab) Cast(ctx context.Context, show func(*Picture)) (stop func(), err error) {
	return t.cast(ctx, cdpconn.Args{"format": "jpeg", "quality": 75, "maxWidth": maxPictureSide, "maxHeight": maxPictureSide}, show)
}

// onScreen gives the last picture that the tab drew, which needs nothing of the page.
func (t *Tab) onScreen(ctx context.Context, args cdpconn.Args) (image []byte, err error) {
	pictures := make(chan *Picture, 1)
	stop, err := t.cast(ctx, args, func(p *Picture) {
		if len(pictures) == 0 {
			pictures <- p
		}
	})
	if err != nil {
		return nil, err
	}
	defer stop()
	select {
	case p := <-pictures:
		err = jsonx.Unmarshal(p.JPEG, &image)
		return image, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (t *Tab) cast(ctx context.Context, args cdpconn.Args, show func(*Picture)) (stop func(), err error) {
	own, stop, err := aside(ctx, t.main, t.ID)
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
		if event.Method == "Page.screencastFrame" && jsonx.Unmarshal(event.Params, &frame) == nil {
			own.Send("Page.screencastFrameAck", cdpconn.Args{"sessionId": frame.ID})
			// Chrome encodes frames side by side, so one may come after its successor, and would stay on show.
			if frame.Metadata.Timestamp >= newest {
				newest = frame.Metadata.Timestamp
				show(&Picture{frame.Data, frame.Metadata.DeviceWidth, frame.Metadata.DeviceHeight})
			}
		}
	})
	// Without sendLastFrame, the last frame of a burst may be dropped and the picture stay behind.
	args["sendLastFrame"] = true
	if err = own.Call(ctx, "Page.startScreencast", args, nil); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}
