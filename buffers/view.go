package buffers

import (
	"context"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/cdp-node/cdp-node/events"
)

// readBatch is how many events one request to the stream asks for.
const readBatch = 512

// view is one subject as it stood at one moment: the hot tail, and before it the stream.
type view struct {
	log             *Log
	stream, subject string
	head, floor     mark
	tail            []events.Event
	open            map[string]uint64
	lastSeq         uint64 // Of the whole stream.
}

func (l *Log) view(ctx context.Context, q Query) (*view, error) {
	if q.MirrorOf != "" {
		return l.mirrorView(ctx, q.MirrorOf, q.TargetID, q.Kind)
	}
	s, err := l.await(ctx, q.TargetID, q.Kind)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	v := &view{log: l, stream: events.Stream, subject: s.public, head: s.head, floor: s.floor, tail: s.tail, open: maps.Clone(s.open), lastSeq: l.health.LastSeq}
	// Of what may have aged out, only the stream can say.
	for oldest := time.Now().Add(-l.retention.Age); len(v.tail) > 0 && v.tail[0].Time.Before(oldest); v.tail = v.tail[1:] {
		v.floor = markOf(&v.tail[0])
	}
	return v, nil
}

// forward visits the events after a cursor, oldest first, while visit returns true.
func (v *view) forward(ctx context.Context, after uint64, visit func(*events.Event) bool) error {
	if more, err := v.stored(ctx, after, v.floor.seq, readBatch, visit); !more {
		return err
	}
	for i := sort.Search(len(v.tail), func(i int) bool { return v.tail[i].Seq > after }); i < len(v.tail); i++ {
		if !visit(&v.tail[i]) {
			break
		}
	}
	return nil
}

// stored visits the stream's events in (after, upTo], and reports whether to go on.
func (v *view) stored(ctx context.Context, after, upTo uint64, size int, visit func(*events.Event) bool) (bool, error) {
	for after < upTo {
		batch, err := events.ReadStream(ctx, v.log.js, v.stream, v.subject, after, size)
		if err != nil || len(batch) == 0 {
			return err == nil, err
		}
		for i := range batch {
			if after = batch[i].Seq; after > upTo {
				break
			}
			if !visit(&batch[i]) {
				return false, nil
			}
		}
	}
	return true, nil
}

// backward visits all events, newest first, while visit returns true.
func (v *view) backward(ctx context.Context, visit func(*events.Event) bool) error {
	window, rest := v.tail, v.floor
	for size := uint64(64); ; size = min(size*2, readBatch) {
		for i := range slices.Backward(window) {
			if !visit(&window[i]) {
				return nil
			}
		}
		if rest.ordinal == 0 {
			return nil
		}
		start, err := v.windowStart(ctx, rest, size)
		if err != nil || start.seq == 0 {
			return err
		}
		window = nil
		keep := func(event *events.Event) bool { window = append(window, *event); return true }
		if _, err := v.stored(ctx, start.seq-1, rest.seq, int(min(rest.ordinal-start.ordinal+1, readBatch)), keep); err != nil {
			return err
		}
		rest = mark{start.seq - 1, start.ordinal - 1}
	}
}

// windowStart finds the first of about size events that end at end, or zero if
// none is left. The stream reads only forwards, so this doubles a step back,
// telling by ordinals how many events it spans, and halves one that overshot.
func (v *view) windowStart(ctx context.Context, end mark, size uint64) (mark, error) {
	var best mark
	short, long := uint64(0), uint64(0) // Steps known to span too few, and too many.
	for step := min(size, end.seq); ; {
		first, err := events.ReadStream(ctx, v.log.js, v.stream, v.subject, end.seq-step, 1)
		if err != nil {
			return mark{}, err
		}
		spanned := uint64(0)
		if len(first) > 0 && first[0].Seq <= end.seq {
			best, spanned = markOf(&first[0]), end.ordinal-min(end.ordinal, first[0].Ordinal)+1
		}
		switch {
		case spanned > 2*size:
			long = step
		case spanned*2 < size && best.ordinal != 1 && step < end.seq:
			short = step
		default:
			return best, nil
		}
		if step = min(short*2, end.seq); long != 0 {
			if step = (short + long) / 2; step == short {
				return best, nil
			}
		}
	}
}

// unfinished finds the latest event of each request that was in flight after last, the view's newest. They come newest first.
func (v *view) unfinished(ctx context.Context, last *events.Event) (open []events.Event, err error) {
	newest, isRequest := last.Data.(*events.Request)
	if !isRequest || newest.InFlight == 0 {
		return nil, nil
	}
	seen := map[string]bool{}
	err = v.backward(ctx, func(event *events.Event) bool {
		request := event.Data.(*events.Request)
		if !seen[request.RequestID] && request.Pending {
			open = append(open, *event)
		}
		seen[request.RequestID] = true
		return len(open) < newest.InFlight
	})
	return open, err
}
