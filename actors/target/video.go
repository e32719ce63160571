package target

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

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

// filmer records a video. Chrome encodes it, as an MP4 in fragments, so it plays even if it is cut short.
type filmer struct {
	studio
	film     stream
	to       bounded
	playable bool // A fragment has come.
	err      error
}

func (*filmer) limit() time.Duration { return videoLimit }

func (r *filmer) start(ctx context.Context) error {
	var reply struct{ Stream string }
	err := r.tab.call(ctx, r.own, whilePaused, "Page.startScreenRecording", cdpconn.Args{"maxWidth": videoSide, "maxHeight": videoSide, "frameRate": videoFrameRate}, &reply)
	if refusal, refused := errors.AsType[*cdpconn.Error](err); refused && refusal.UnknownMethod() {
		return fault.New(fault.Unsupported, "this Chrome cannot record a video: it lacks Page.startScreenRecording").Next("use a newer Chrome; version 156 has it")
	}
	r.film, r.to = stream{from: r.own, handle: reply.Stream}, bounded{to: r.file}
	return err
}

// fetch moves what Chrome has encoded so far into the file.
func (r *filmer) fetch(ctx context.Context) error {
	for r.film.ctx = ctx; r.err == nil; {
		piece, err := r.film.next()
		if err != nil || len(piece) == 0 {
			return err
		}
		_, r.err = r.to.Write(piece)
		r.playable = r.playable || bytes.Contains(piece, []byte("moof"))
	}
	return r.err
}

func (r *filmer) tend(ctx context.Context) bool {
	_ = r.fetch(ctx) // If it matters, finish meets it again.
	return r.err == nil && r.to.written < files.MaxBytes-videoReserve
}

func (r *filmer) finish(ctx context.Context, _ *Recorded) error {
	err := r.tab.call(ctx, r.own, whileAnything, "Page.stopScreenRecording", nil, nil)
	if err == nil {
		err = r.fetch(ctx)
	}
	switch {
	case !r.playable:
		return cmp.Or[error](err, fault.New(fault.NotVisible, "the tab drew no frame while it was recorded").Next("record for longer, or bring it up with chrome_tab show"))
	case r.tab.Status().Gone != nil:
		return r.err
	}
	return err
}
