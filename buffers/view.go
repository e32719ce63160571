package buffers

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/streams"
)

// readBatch is how many messages one request to a stream asks for.
const readBatch = 512

// view is one subject as it stood at one moment: the hot tail, and before it the stream.
// It reads the stream through events.Scan, and adds going backwards.
type view struct {
	js          jetstream.JetStream
	store       events.Store
	filter      events.Filter
	head, floor mark
	tail        []events.Event
	open        map[string]uint64
	// damagedAfter, if set, is an event after which the subject had a last record that cannot be read.
	damagedAfter uint64
}

func subjectFilter(node, targetID string, kind events.Kind) events.Filter {
	return events.Filter{Node: node, TargetID: cmp.Or(targetID, events.NoTarget), Kinds: []events.Kind{kind}}
}

func (l *Log) ownView(targetID string, kind events.Kind) *view {
	store := events.Store{Stream: events.Stream, Node: l.config.Node, LastSeq: l.lastSeq.Load()}
	return &view{js: l.js, store: store, filter: subjectFilter(store.Node, targetID, kind)}
}

func (l *Log) view(ctx context.Context, q Query) (*view, error) {
	if q.MirrorOf != "" {
		return l.copyView(ctx, q)
	}
	s, err := l.await(ctx, q.TargetID, q.Kind)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	v := l.ownView(q.TargetID, q.Kind)
	v.head, v.floor = s.head, s.floor
	v.tail = s.tail
	v.damagedAfter = s.damagedAfter
	v.open = maps.Clone(s.open)
	// Of what may have aged out, only the stream can say.
	oldest := time.Now().Add(-l.config.Retention.Age)
	for len(v.tail) > 0 && v.tail[0].Time.Before(oldest) {
		v.floor = markOf(&v.tail[0])
		v.tail = v.tail[1:]
	}
	return v, nil
}

// copyView reads the hub's copy of a worker's events. It has no hot tail.
func (l *Log) copyView(ctx context.Context, q Query) (*view, error) {
	store, err := l.storeOfTab(ctx, q.MirrorOf, q.TargetID)
	if err != nil {
		return nil, err
	}
	v := &view{js: l.js, store: store, filter: subjectFilter(q.MirrorOf, q.TargetID, q.Kind), open: map[string]uint64{}}
	open, err := v.load(ctx)
	for _, event := range open {
		v.open[event.Data.(*events.Request).RequestID] = event.Seq
	}
	v.store.LastSeq = max(v.store.LastSeq, v.head.seq)
	return v, err
}

// storeOfTab gives the newest of a node's epochs that has a tab, or else the present one.
func (l *Log) storeOfTab(ctx context.Context, node, targetID string) (events.Store, error) {
	epochs, err := l.StoresOf(ctx, node)
	if err != nil {
		return events.Store{}, err
	}
	for _, store := range slices.Backward(epochs) {
		if len(epochs) > 1 && l.hasTab(ctx, store, targetID) {
			return store, nil
		}
	}
	return epochs[len(epochs)-1], nil
}

// StoresOf lists the epochs of a node, oldest first. There is at least one.
func (l *Log) StoresOf(ctx context.Context, node string) ([]events.Store, error) {
	stores, err := events.Stores(ctx, l.js)
	if err != nil {
		return nil, err
	}
	stores = slices.DeleteFunc(stores, func(store events.Store) bool { return store.Node != node })
	if len(stores) == 0 {
		return nil, fault.New(fault.NotFound, "no event of the node %s has come here", node).Next("read them on that node")
	}
	return stores, nil
}

// load finds the subject's newest event, and the latest event of each request that was in flight after it, newest first.
func (v *view) load(ctx context.Context) (open []*events.Event, err error) {
	last, err := v.newest(ctx)
	if last == nil {
		return nil, err
	}
	v.head, v.floor = markOf(last), markOf(last)
	request, isRequest := last.Data.(*events.Request)
	if !isRequest || request.InFlight == 0 {
		return nil, nil
	}
	seen := map[string]bool{}
	err = v.backward(ctx, func(event *events.Event) bool {
		earlier := event.Data.(*events.Request)
		if !seen[earlier.RequestID] && earlier.Pending {
			open = append(open, event)
		}
		seen[earlier.RequestID] = true
		return len(open) < request.InFlight
	})
	return open, err
}

// newest gives the subject's last event that can be read, or nil.
func (v *view) newest(ctx context.Context) (*events.Event, error) {
	client, subject := streams.Of(v.js), v.filter.Subject()
	message, err := client.Last(ctx, v.store.Stream, subject)
	if err != nil {
		return nil, err
	}
	if event, err := events.Decode(subject, message.Seq, message.Data); err == nil && event.Ordinal > 0 {
		return &event, nil
	}
	// The subject is new, or its last record is damaged.
	oldest, err := client.Fetch(ctx, v.store.Stream, subject, 0, 1)
	if len(oldest.Messages) == 0 {
		return nil, err
	}
	var last *events.Event
	for entry, err := range v.stored(ctx, 0, v.store.LastSeq, readBatch) {
		if err != nil {
			return nil, err
		}
		last = &entry.Event
		v.damagedAfter = last.Seq
	}
	return last, nil
}

// stored yields the stream's events in (after, upTo].
func (v *view) stored(ctx context.Context, after, upTo uint64, batch int) iter.Seq2[*events.Entry, error] {
	span := events.Span{Store: v.store, Filter: v.filter, After: after, Batch: batch}
	span.Store.LastSeq = upTo
	return events.Scan(ctx, v.js, span)
}

// explain finds out why events are missing in (after, upTo].
func (v *view) explain(ctx context.Context, after, upTo uint64, onGap func(events.Gap)) error {
	stores, err := events.Stores(ctx, v.js)
	i := slices.IndexFunc(stores, func(store events.Store) bool { return store.Stream == v.store.Stream })
	if i < 0 {
		return err
	}
	span := events.Span{Store: stores[i], Filter: v.filter, After: after, Batch: 2, OnGap: onGap}
	for entry, err := range events.Scan(ctx, v.js, span) {
		if err != nil || entry.Seq >= upTo {
			return err
		}
	}
	return nil
}

// forward visits the events after a cursor, oldest first, while visit returns true.
func (v *view) forward(ctx context.Context, after uint64, visit func(*events.Event) bool) error {
	for entry, err := range v.stored(ctx, after, v.floor.seq, readBatch) {
		if err != nil || !visit(&entry.Event) {
			return err
		}
	}
	first := sort.Search(len(v.tail), func(i int) bool { return v.tail[i].Seq > after })
	for i := first; i < len(v.tail); i++ {
		if !visit(&v.tail[i]) {
			break
		}
	}
	return nil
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
		for entry, err := range v.stored(ctx, start.seq-1, rest.seq, int(min(spanned(start, rest), readBatch))) {
			if err != nil {
				return err
			}
			window = append(window, entry.Event)
		}
		rest = mark{start.seq - 1, start.ordinal - 1}
	}
}

// spanned counts the events from one to another, both included.
func spanned(from, to mark) uint64 { return to.ordinal - min(to.ordinal, from.ordinal) + 1 }

// windowStart finds the first of about size events that end at end, or zero if
// none is left. The stream reads only forwards, so this doubles a step back,
// telling by ordinals how many events it spans, and halves one that overshot.
func (v *view) windowStart(ctx context.Context, end mark, size uint64) (mark, error) {
	var best mark
	var short, long uint64 // Steps known to span too few, and too many.
	step := min(size, end.seq)
	for {
		var count uint64
		for first, err := range v.stored(ctx, end.seq-step, end.seq, 1) {
			if err != nil {
				return mark{}, err
			}
			best = markOf(&first.Event)
			count = spanned(best, end)
			break
		}
		switch {
		case count > 2*size:
			long = step
		case count*2 < size && best.ordinal != 1 && step < end.seq:
			short = step
		default:
			return best, nil
		}
		if long == 0 {
			step = min(short*2, end.seq)
			continue
		}
		step = (short + long) / 2
		if step == short {
			return best, nil
		}
	}
}
