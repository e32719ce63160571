package capture

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
)

const (
	videoLimit     = time.Hour
	videoSide      = 1280
	videoFrameRate = 25
	// videoReserve is the room in the file for what Chrome still holds when it is told to stop.
	videoReserve = 32 << 20
)

// videoRecorder records a video. Chrome encodes it, as an MP4 in fragments, so it plays even if it is cut short.
type videoRecorder struct {
	recorderBase
	handle   string // Of the stream that Chrome writes.
	to       boundedWriter
	playable bool // A fragment has come.
	writeErr error
}

func (*videoRecorder) limit() time.Duration { return videoLimit }

func (r *videoRecorder) start(ctx context.Context) error {
	var reply struct{ Stream string }
	args := cdpconn.Args{"maxWidth": videoSide, "maxHeight": videoSide, "frameRate": videoFrameRate}
	err := r.tab.Call(ctx, r.own, target.WhilePaused, "Page.startScreenRecording", args, &reply)
	if refusal, refused := errors.AsType[*cdpconn.Error](err); refused && refusal.UnknownMethod() {
		return fault.New(fault.Unsupported, "this Chrome cannot record a video: it lacks Page.startScreenRecording").
			Next("use a newer Chrome; version 156 has it")
	}
	r.handle = reply.Stream
	r.to = boundedWriter{to: r.file}
	return err
}

// fetch moves what Chrome has encoded so far into the file.
func (r *videoRecorder) fetch(ctx context.Context) error {
	stream := r.own.Stream(ctx, r.handle)
	for r.writeErr == nil {
		piece, err := stream.Next()
		if err != nil || len(piece) == 0 {
			return err
		}
		_, r.writeErr = r.to.Write(piece)
		r.playable = r.playable || bytes.Contains(piece, []byte("moof"))
	}
	return r.writeErr
}

func (r *videoRecorder) tend(ctx context.Context) bool {
	_ = r.fetch(ctx) // If it matters, finish meets it again.
	return r.writeErr == nil && r.to.written < files.MaxBytes-videoReserve
}

func (r *videoRecorder) finish(ctx context.Context, _ *Recorded) error {
	err := r.tab.Call(ctx, r.own, target.WhileAnything, "Page.stopScreenRecording", nil, nil)
	if err == nil {
		err = r.fetch(ctx)
	}
	switch {
	case !r.playable && err == nil:
		return fault.New(fault.NotVisible, "the tab drew no frame while it was recorded").
			Next("record for longer, or bring it up with chrome_tab show")
	case r.playable && r.tab.Status().Gone != nil: // What has come so far plays.
		return r.writeErr
	}
	return err
}
