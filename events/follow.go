package events

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/streams"
)

// surveyEvery is how often a feed looks for stores that are new or gone, and for their losses.
const surveyEvery = time.Second

// Options describe a feed.
type Options struct {
	Filter
	// After is where to start. Nil means now, or with NoFollow the beginning.
	After Cursor
	// NoFollow ends the feed at the last event that was stored when it opened.
	NoFollow bool
	// OnGap, if set, is told of events that the feed does not get, and why. Follow and Next call it.
	OnGap func(Gap)
}

// Entry is an event as a feed delivers it. Feeds may share one, so it must not be changed.
type Entry struct {
	Event
	stored []byte
}

// Feed delivers each matching event once, and those of one node in order. It
// pulls from the store at its reader's pace, so a slow reader holds up nobody.
// It is for one goroutine.
type Feed struct {
	options Options
	client  streams.Client
	hub     *Hub // If set, it has the newest events, and says when there are more.

	sources   []*source
	surveyed  time.Time
	delivered bool // It has delivered an event.

	alarm      *streams.Alarm
	pause      time.Duration // Until the next look, should nothing wake the feed.
	hubChanged <-chan struct{}
}

// Follow opens a feed of the node behind conn, and of the workers whose events it copies.
// A bad filter or cursor is an *Error. If conn reconnects, the feed carries on.
func Follow(ctx context.Context, conn *nats.Conn, options Options) (*Feed, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	js, err := Streams(conn)
	if err != nil {
		return nil, err
	}
	options.lanePrefix = lanePrefix(conn)
	f := &Feed{options: options, client: streams.Of(js), surveyed: time.Now(), alarm: streams.NewAlarm(conn, options.Subject())}
	stores, err := f.client.List(ctx)
	if err != nil {
		return nil, err
	}
	nodes := nodesOf(stores)
	if len(nodes) == 0 || options.Node != "" && !slices.Contains(nodes, options.Node) {
		return nil, fault.New(fault.InvalidArgument, "there is no node %q", options.Node).Next("the nodes are %q", nodes)
	}
	for _, p := range options.After {
		if p.Node != "" && !slices.Contains(nodes, p.Node) {
			return nil, fault.New(fault.Conflict, "the cursor names the node %q, which has no store here", p.Node).
				Next("the nodes are %q; leave that one out of the cursor", nodes)
		}
	}
	for _, node := range nodes {
		if !f.wants(node) {
			continue
		}
		epochs := storesOf(stores, node)
		if err := f.addSource(ctx, epochs, f.startOf(epochs)); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *Feed) wants(node string) bool { return f.options.Node == "" || f.options.Node == node }

// startOf is where the feed begins in a node's stores.
func (f *Feed) startOf(epochs []Store) Position {
	newest := epochs[len(epochs)-1]
	if f.options.After == nil && !f.options.NoFollow {
		return Position{Seq: newest.LastSeq, Epoch: newest.Epoch}
	}
	from, named := f.options.After.of(newest.Node)
	if !named && len(f.sources) == 0 {
		from, _ = f.options.After.of("")
	}
	return from
}

// Cursor is the place after the last event that was delivered. Give it as After to resume.
func (f *Feed) Cursor() Cursor {
	cursor := make(Cursor, len(f.sources))
	for i, s := range f.sources {
		cursor[i] = f.position(s)
	}
	return cursor
}

func (f *Feed) position(s *source) Position {
	store := s.scan.store
	if len(f.sources) == 1 && !store.IsCopy() {
		return Position{Seq: s.delivered, Epoch: store.Epoch}
	}
	return Position{Node: store.Node, Seq: s.delivered, Epoch: store.Epoch}
}

// AppendCursor appends the text of Cursor.
func (f *Feed) AppendCursor(text []byte) []byte {
	for i, s := range f.sources {
		if i > 0 {
			text = append(text, ',')
		}
		text = f.position(s).append(text)
	}
	return text
}

// AppendJSON appends the entry that was just delivered as one line of JSON,
// without the line end: its envelope as it is stored, with seq and cursor.
func (f *Feed) AppendJSON(line []byte, entry *Entry) []byte {
	line = append(line, `{"seq":`...)
	line = strconv.AppendUint(line, entry.Seq, 10)
	line = append(line, `,"cursor":"`...)
	line = f.AppendCursor(line)
	line = append(line, `",`...)
	return append(line, entry.stored[1:]...)
}

// Buffered reports whether Next has an event in hand. If not, it is time to flush output.
func (f *Feed) Buffered() bool {
	return slices.ContainsFunc(f.sources, func(s *source) bool { return len(s.queue) > 0 })
}

// All yields events until a NoFollow feed ends, or until an error, which it yields last. It closes the feed.
func (f *Feed) All(ctx context.Context) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		defer f.Close()
		for {
			entry, err := f.Next(ctx)
			if errors.Is(err, io.EOF) || !yield(entry, err) || err != nil {
				return
			}
		}
	}
}

// Next waits for the next event. At the end of a NoFollow feed it gives io.EOF.
// It may be called again after ctx has ended, with another.
func (f *Feed) Next(ctx context.Context) (*Entry, error) {
	if err := f.await(ctx); err != nil {
		return nil, err
	}
	var oldest *source
	for _, s := range f.sources {
		if len(s.queue) > 0 && (oldest == nil || s.queue[0].Time.Before(oldest.queue[0].Time)) {
			oldest = s
		}
	}
	f.delivered = true
	return oldest.pop(), nil
}

// await returns once an event is queued.
func (f *Feed) await(ctx context.Context) error {
	for !f.Buffered() {
		advanced, err := f.fill(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && f.client.Conn.IsClosed():
			return fault.New(fault.NodeLost, "the node went away").Next("resume from cursor %s", f.Cursor())
		case err != nil && (f.options.NoFollow || fault.Is(err, fault.Conflict)):
			return err
		case err != nil: // The server is restarting, and may come back with another store.
			f.surveyed = time.Time{}
			f.pause = surveyEvery / 4
			f.wait(ctx)
		case advanced:
		case f.options.NoFollow:
			f.end()
			return io.EOF
		case f.hub == nil && f.alarm.Set():
			// An event may have come just before the alarm was set, so look once more.
		default:
			f.wait(ctx)
		}
	}
	return nil
}

// end tells a feed that found nothing of every loss, since any of them may be the reason.
func (f *Feed) end() {
	if f.delivered {
		return
	}
	for _, s := range f.sources {
		s.scan.losses.tellHeld()
	}
}

// wait returns when there may be more to read.
func (f *Feed) wait(ctx context.Context) {
	f.pause = cmp.Or(f.pause, surveyEvery)
	select {
	case <-f.alarm.Rung():
		f.pause = 0
		if f.sources[len(f.sources)-1].scan.store.IsCopy() {
			f.pause = time.Millisecond // A copy gets an event a little after it is announced.
		}
	case <-time.After(f.pause):
		f.pause = min(2*f.pause, surveyEvery)
	case <-f.hubChanged:
	case <-ctx.Done():
	}
}

// Close frees the feed.
func (f *Feed) Close() {
	f.alarm.Stop()
	if f.hub != nil {
		f.hub.leave()
		f.hub = nil
	}
}

// fill reads once from each node's store, and reports whether any had more.
func (f *Feed) fill(ctx context.Context) (advanced bool, err error) {
	if f.hub != nil {
		f.hubChanged = f.hub.nextChange()
	}
	if !f.options.NoFollow && time.Since(f.surveyed) >= surveyEvery {
		if err := f.survey(ctx); err != nil {
			return false, err
		}
	}
	for _, s := range f.sources {
		moved, err := f.advance(ctx, s)
		if err != nil {
			return false, err
		}
		advanced = advanced || moved
	}
	return advanced, nil
}
