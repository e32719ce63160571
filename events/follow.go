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
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cdp-node/cdp-node/internal/fault"
)

const (
	followBatch = 512
	// surveyEvery is how often a feed looks for stores that are new, gone or cut by retention.
	surveyEvery = time.Second
	// maxOrdinals bounds the subjects whose last ordinal a feed keeps.
	maxOrdinals = 4096
)

// Options describe a feed.
type Options struct {
	Filter
	// After is where to start. Nil means now, or with NoFollow the beginning.
	After Cursor
	// NoFollow ends the feed at the last event that was stored when it opened.
	NoFollow bool
	// OnGap, if set, is told when retention removed events before the feed came to them.
	OnGap func(Gap)
}

// Gap counts events that a feed will never get. Some may not have matched its filter.
type Gap struct {
	Node   string `json:"node"`
	Missed uint64 `json:"missed"`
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
	js      jetstream.JetStream
	hub     *Hub // If set, it has the newest events, and says when there are more.

	sources  []*source
	surveyed time.Time
	ordinals map[stream]uint64

	bell  *nats.Subscription
	rung  chan struct{}
	pause time.Duration // Until the next look, should no bell ring.
	woken <-chan struct{}
}

// source is a store, and how far the feed has come in it.
type source struct {
	Store
	delivered uint64 // The cursor.
	read      uint64 // All that matches up to here is delivered or in queue.
	queue     []*Entry
}

// stream is the events that share a run of ordinals.
type stream struct {
	node, targetID string
	kind           Kind
}

// Follow opens a feed of the node behind conn, and of the nodes that it mirrors.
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
	f := &Feed{options: options, js: js, ordinals: map[stream]uint64{}, rung: make(chan struct{}, 1), surveyed: time.Now()}
	stores, err := Stores(ctx, js)
	if err != nil {
		return nil, err
	}
	var nodes []string
	for _, store := range stores {
		if nodes = append(nodes, store.Node); f.wants(store) {
			f.sources = append(f.sources, &source{Store: store})
		}
	}
	if len(f.sources) == 0 {
		return nil, fault.New(fault.InvalidArgument, "there is no node %q", options.Node).Next("the nodes are %q", nodes)
	}
	for _, p := range options.After {
		if p.Node != "" && !slices.Contains(nodes, p.Node) {
			return nil, fault.New(fault.Conflict, "the cursor names the node %q, which has no store here", p.Node).Next("the nodes are %q; leave that one out of the cursor", nodes)
		}
	}
	for i, s := range f.sources {
		from, named := options.After.of(s.Node)
		if !named && i == 0 {
			from, _ = options.After.of("")
		}
		if options.After == nil && !options.NoFollow {
			from.Seq = s.LastSeq
		}
		if err := f.start(ctx, s, from); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *Feed) wants(store Store) bool { return f.options.Node == "" || f.options.Node == store.Node }

func (f *Feed) start(ctx context.Context, s *source, from Position) error {
	if err := s.holds(from); err != nil {
		return err
	}
	if (from.Seq > 0 || from.Epoch != "") && from.Seq < s.LastSeq && f.options.OnGap != nil {
		removed, err := s.removedAfter(ctx, f.js, from.Seq)
		if err != nil {
			return err
		}
		f.missed(s, removed)
	}
	s.read = max(from.Seq+1, s.FirstSeq) - 1
	s.delivered = s.read
	return nil
}

// holds refuses a position in another store.
func (s Store) holds(p Position) error {
	if p.Epoch != "" && p.Epoch != s.Epoch || p.Seq > s.LastSeq {
		return fault.New(fault.Conflict, "cursor %s is from another store, or one that was deleted: that of %s ends at %s", Cursor{p}, s.Node, Cursor{{Seq: s.LastSeq, Epoch: s.Epoch}}).
			Next("give cursor 0 to read this store from the beginning, or none for new events only")
	}
	return nil
}

func (f *Feed) missed(s *source, count uint64) {
	if count > 0 && f.options.OnGap != nil {
		f.options.OnGap(Gap{s.Node, count})
	}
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
	if len(f.sources) == 1 && s.Stream == Stream {
		return Position{Seq: s.delivered, Epoch: s.Epoch}
	}
	return Position{s.Node, s.delivered, s.Epoch}
}

// AppendCursor appends the text of Cursor.
func (f *Feed) AppendCursor(text []byte) []byte {
	for _, s := range f.sources {
		text = append(f.position(s).append(text), ',')
	}
	return text[:len(text)-1]
}

// AppendJSON appends the entry that was just delivered as one line of JSON,
// without the line end: its envelope as it is stored, with seq and cursor.
func (f *Feed) AppendJSON(line []byte, entry *Entry) []byte {
	line = strconv.AppendUint(append(line, `{"seq":`...), entry.Seq, 10)
	line = f.AppendCursor(append(line, `,"cursor":"`...))
	return append(append(line, `",`...), entry.stored[1:]...)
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
	entry := oldest.queue[0]
	if oldest.queue, oldest.delivered = oldest.queue[1:], entry.Seq; len(oldest.queue) == 0 {
		oldest.queue = nil
	}
	return entry, nil
}

// await returns once an event is queued.
func (f *Feed) await(ctx context.Context) error {
	for !f.Buffered() {
		advanced, err := f.fill(ctx)
		switch conn := f.js.Conn(); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && conn.IsClosed():
			return fault.New(fault.NodeLost, "the node went away").Next("resume from cursor %s", f.Cursor())
		case err != nil && (f.options.NoFollow || fault.Is(err, fault.Conflict, fault.Protocol)):
			return err
		case err != nil: // The server is restarting, and may come back with another store.
			f.surveyed, f.pause = time.Time{}, surveyEvery/4
			f.wait(ctx)
		case advanced:
		case f.options.NoFollow:
			return io.EOF
		case f.hub != nil || f.bell != nil:
			f.wait(ctx)
		default:
			// Listen only when caught up, and for one message, so that nothing is ever
			// pushed at a reader that has stalled. Then look once more.
			if f.bell, err = conn.Subscribe(f.options.Subject(), f.ring); err != nil {
				f.wait(ctx)
			} else {
				_ = f.bell.AutoUnsubscribe(1)
			}
		}
	}
	return nil
}

func (f *Feed) ring(*nats.Msg) {
	select {
	case f.rung <- struct{}{}:
	default:
	}
}

// wait returns when there may be more to read. A mirror gets an event a little after its bell, hence the growing pause.
func (f *Feed) wait(ctx context.Context) {
	f.pause = cmp.Or(f.pause, surveyEvery)
	select {
	case <-f.rung:
		if f.bell, f.pause = nil, 0; f.sources[len(f.sources)-1].Stream != Stream {
			f.pause = time.Millisecond
		}
	case <-time.After(f.pause):
		f.pause = min(2*f.pause, surveyEvery)
	case <-f.woken:
	case <-ctx.Done():
	}
}

// Close frees the feed.
func (f *Feed) Close() {
	if f.bell != nil {
		_ = f.bell.Unsubscribe()
	}
	if f.hub != nil {
		f.hub.leave()
	}
	f.bell, f.hub = nil, nil
}

// fill reads once from each store, and reports whether any had more.
func (f *Feed) fill(ctx context.Context) (advanced bool, err error) {
	if f.hub != nil {
		f.woken = f.hub.nextChange()
	}
	if !f.options.NoFollow && time.Since(f.surveyed) >= surveyEvery {
		if err := f.survey(ctx); err != nil {
			return false, err
		}
	}
	for _, s := range f.sources {
		if s.delivered = s.read; f.options.NoFollow && s.read >= s.LastSeq {
			continue
		}
		entries, upTo, err := f.readAfter(ctx, s)
		if err != nil {
			return false, err
		}
		advanced, s.read = advanced || upTo > s.read, upTo
		for _, entry := range entries {
			if f.options.NoFollow && entry.Seq > s.LastSeq {
				s.read = s.LastSeq
			} else if f.passes(s, entry) {
				s.queue = append(s.queue, entry)
			}
		}
	}
	return advanced, nil
}

// readAfter gives the next events, and the sequence up to which no other can match.
func (f *Feed) readAfter(ctx context.Context, s *source) ([]*Entry, uint64, error) {
	if f.hub != nil {
		if entries, upTo, held := f.hub.after(s.Store, s.read); held {
			return entries, upTo, nil
		}
		select {
		case f.hub.readers <- struct{}{}:
			defer func() { <-f.hub.readers }()
		case <-ctx.Done():
			return nil, 0, ctx.Err()
		}
	}
	messages, err := fetch(ctx, f.js, s.Stream, f.options.Subject(), s.read, followBatch)
	if len(messages) == 0 || err != nil {
		return nil, max(s.read, s.LastSeq), err
	}
	entries := make([]*Entry, 0, len(messages))
	for _, message := range messages {
		if f.options.takes(kindOf(message.Subject)) {
			event, err := Decode(message.Subject, message.Sequence, message.Data)
			if err != nil {
				return nil, 0, fault.New(fault.Protocol, "%s holds what is not an event: %v", s.Stream, err).Next("resume after it, from cursor %d", message.Sequence)
			}
			entries = append(entries, &Entry{event, message.Data})
		}
	}
	return entries, messages[len(messages)-1].Sequence, nil
}

// passes filters an event, and notes a jump in the ordinals of those that pass.
func (f *Feed) passes(s *source, entry *Entry) bool {
	anyLane := f.options.Filter
	if anyLane.Lane = ""; !anyLane.Match(&entry.Event) {
		return false
	}
	matches := f.options.Match(&entry.Event)
	if f.options.OnGap != nil {
		key := stream{entry.Node, entry.TargetID, entry.Kind}
		if last, seen := f.ordinals[key]; seen && matches && entry.Ordinal > last {
			f.missed(s, entry.Ordinal-last-1)
		} else if len(f.ordinals) >= maxOrdinals {
			clear(f.ordinals)
		}
		f.ordinals[key] = entry.Ordinal
	}
	return matches
}

// survey takes in new stores, and notices one that was replaced or has lost what the feed had yet to read.
func (f *Feed) survey(ctx context.Context) error {
	stores, err := Stores(ctx, f.js)
	if err != nil {
		return err
	}
	f.surveyed = time.Now()
	for _, store := range stores {
		i := slices.IndexFunc(f.sources, func(s *source) bool { return s.Stream == store.Stream })
		if i < 0 {
			if f.wants(store) {
				f.sources = append(f.sources, &source{Store: store, read: max(store.FirstSeq, 1) - 1})
			}
			continue
		}
		s := f.sources[i]
		if err := store.holds(f.position(s)); err != nil {
			return err
		}
		if s.Store = store; store.FirstSeq > s.read+1 {
			f.missed(s, store.FirstSeq-s.read-1)
			s.read = store.FirstSeq - 1
			clear(f.ordinals)
		}
	}
	// A mirror that was removed has no more to give.
	first := f.sources[0]
	f.sources = slices.DeleteFunc(f.sources, func(s *source) bool {
		return s != first && !slices.ContainsFunc(stores, func(store Store) bool { return store.Stream == s.Stream })
	})
	return nil
}
