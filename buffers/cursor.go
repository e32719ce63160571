package buffers

import (
	"cmp"
	"context"
	"slices"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
)

const (
	// maxRemembered bounds the cursors whose ordinals are kept, to count losses exactly.
	maxRemembered = 4096
	// maxExplained bounds the holes of one read whose cause is looked for.
	maxExplained = 8
)

type cursor struct {
	stream, subject string
	seq             uint64
}

// Query asks for events of one kind from one tab, open or closed.
type Query struct {
	TargetID string
	Kind     events.Kind
	// MirrorOf, if set, reads the hub's copy of that node's events.
	MirrorOf string
	// Cursor starts the read after that event. Nil asks for the newest events.
	Cursor *uint64
	Limit  int
	// CurrentPage leaves out what belongs to earlier documents.
	CurrentPage bool
	// First ends the read at Limit, without looking for one more match.
	First bool
	// Match filters; nil takes all.
	Match func(*events.Event) bool
	// Fits, if set, is offered each match and ends the page by refusing one.
	// The first is taken regardless, so that a cursor always advances.
	Fits func(*events.Event) bool
}

// Result is a page of events, oldest first. A request appears once, as its latest event.
type Result struct {
	Events     []*events.Event
	NextCursor uint64
	More       bool   // There are matches after NextCursor.
	Earlier    bool   // A read of the newest left out older matches.
	Dropped    uint64 // Events after the cursor that are no longer, or never were, stored.
	// Missing says why events are missing from the part that was read.
	Missing events.Gaps
}

// Read answers a query.
func (l *Log) Read(ctx context.Context, q Query) (Result, error) {
	v, err := l.view(ctx, q)
	if err != nil {
		return Result{}, err
	}
	if q.Cursor != nil && *q.Cursor > v.store.LastSeq {
		return Result{}, ErrPastTheEnd(*q.Cursor, v.store.LastSeq)
	}
	r := reading{Query: q, log: l, view: v}
	if q.CurrentPage {
		if r.document, err = l.document(ctx, q.MirrorOf, q.TargetID); err != nil {
			return Result{}, err
		}
	}
	if q.Cursor == nil {
		err = r.newest(ctx)
	} else {
		err = r.after(ctx, *q.Cursor)
	}
	if err == nil {
		err = r.explainHoles(ctx)
	}
	if len(r.Events) > 0 {
		last := r.Events[len(r.Events)-1]
		r.NextCursor = last.Seq
		l.remember(v, markOf(last))
	} else if q.Cursor == nil {
		r.NextCursor = v.head.seq
		l.remember(v, v.head)
	}
	return r.Result, err
}

// LossesOf tells of the losses after a query's cursor that may have hit its tab, though the tab's own events need not show them:
// nothing of a subject shows that its last events are gone.
func (l *Log) LossesOf(ctx context.Context, q Query, onGap func(events.Gap)) error {
	node := cmp.Or(q.MirrorOf, l.config.Node)
	store, err := l.storeOfTab(ctx, node, q.TargetID)
	if err != nil {
		return err
	}
	span := events.Span{Store: store, Filter: subjectFilter(node, q.TargetID, events.KindTarget), OnGap: onGap}
	if q.Cursor != nil {
		span.After = *q.Cursor
	}
	for _, err := range events.Scan(ctx, l.js, span) {
		if err != nil {
			return err
		}
	}
	return nil
}

// ErrPastTheEnd refuses a cursor that the store has not reached.
func ErrPastTheEnd(cursor, end uint64) error {
	return fault.New(fault.InvalidArgument, "cursor %d is past the end of the log, %d; it is from another store", cursor, end).
		Next("leave cursor out for the newest entries, or give 0 to start at the beginning")
}

// Document returns a tab's latest navigation, or nil if none is stored.
func (l *Log) Document(ctx context.Context, targetID string) (*events.Event, error) {
	return l.document(ctx, "", targetID)
}

func (l *Log) document(ctx context.Context, mirrorOf, targetID string) (*events.Event, error) {
	result, err := l.Read(ctx, Query{MirrorOf: mirrorOf, TargetID: targetID, Kind: events.KindPage, Limit: 1, First: true,
		Match: func(event *events.Event) bool { return event.Type == events.TypeNavigation }})
	if len(result.Events) == 0 {
		return nil, err
	}
	return result.Events[0], err
}

type reading struct {
	Query
	Result
	log      *Log
	view     *view
	document *events.Event
	// holes are where ordinals jump in the part that was read.
	holes []hole
}

// hole is the sequences between which events of the subject are missing.
type hole struct{ after, before uint64 }

// take adds event if it matches, and reports false if the page had no room for it.
func (r *reading) take(event *events.Event) bool {
	if request, ok := event.Data.(*events.Request); ok && request.Pending && r.view.open[request.RequestID] != event.Seq {
		return true // A later event supersedes it.
	}
	if !r.ofDocument(event) || r.Match != nil && !r.Match(event) {
		return true
	}
	if len(r.Events) == r.Limit || r.Fits != nil && !r.Fits(event) && len(r.Events) > 0 {
		return false
	}
	r.Events = append(r.Events, event)
	return true
}

func (r *reading) satisfied() bool { return r.First && len(r.Events) == r.Limit }

func (r *reading) ofDocument(event *events.Event) bool {
	if r.document == nil {
		return true
	}
	if request, ok := event.Data.(*events.Request); ok {
		page := r.document.Data.(*events.Page)
		return request.RequestID == page.LoaderID || !request.StartedAt.Before(*page.StartedAt) && event.Seq > r.document.Seq
	}
	return event.Seq > r.document.Seq
}

func (r *reading) newest(ctx context.Context) error {
	defer func() { slices.Reverse(r.Events) }()
	var later mark
	return r.view.backward(ctx, func(event *events.Event) bool {
		if r.document != nil && event.Seq < r.document.Seq && event.Time.Before(*r.document.Data.(*events.Page).StartedAt) {
			return false
		}
		r.Earlier = !r.take(event)
		if !r.Earlier {
			r.countBetween(markOf(event), later)
		}
		later = markOf(event)
		return !r.Earlier && !r.satisfied()
	})
}

func (r *reading) after(ctx context.Context, seq uint64) error {
	r.NextCursor = seq
	var first, previous mark
	err := r.view.forward(ctx, seq, func(event *events.Event) bool {
		r.More = !r.take(event)
		if r.More {
			return false
		}
		if first.seq == 0 {
			first = markOf(event)
		} else {
			r.Dropped += r.countBetween(previous, markOf(event))
		}
		previous = markOf(event)
		return !r.satisfied()
	})
	if head := r.view.head; first.seq == 0 && head.seq > seq {
		first = mark{head.seq + 1, head.ordinal + 1} // All are gone.
	}
	if err != nil || first.seq == 0 {
		return err
	}
	missed, err := r.countBefore(ctx, seq, first)
	r.Dropped += missed
	return err
}

// countBetween counts the events that are missing between two, and notes the hole.
func (r *reading) countBetween(earlier, later mark) uint64 {
	if later.ordinal <= earlier.ordinal+1 {
		return 0
	}
	r.holes = append(r.holes, hole{after: earlier.seq, before: later.seq})
	return later.ordinal - earlier.ordinal - 1
}

// countBefore counts the events between a cursor and the next stored one. If
// the cursor's own event is gone and forgotten too, that is an upper bound.
func (r *reading) countBefore(ctx context.Context, seq uint64, next mark) (uint64, error) {
	ordinal, known := r.log.recall(r.view, seq)
	if known || seq == 0 {
		return r.countBetween(mark{seq, ordinal}, next), nil
	}
	tail := r.view.tail
	if next.ordinal == 1 || next.seq == seq+1 || len(tail) > 0 && tail[0].Seq <= seq {
		return 0, nil
	}
	err := r.view.explain(ctx, seq, next.seq, r.Missing.Add)
	return min(next.ordinal-1, r.Missing.Missed()), err
}

// explainHoles reads again from the event before each hole, where there is one, so that the scan meets the jump.
func (r *reading) explainHoles(ctx context.Context) error {
	if r.First {
		return nil
	}
	if end := r.view.damagedAfter; end > 0 && end == r.view.head.seq && !r.More {
		r.holes = append(r.holes, hole{after: end, before: end + 1})
	}
	for _, h := range r.holes[:min(len(r.holes), maxExplained)] {
		if err := r.view.explain(ctx, max(h.after, 1)-1, h.before, r.Missing.Add); err != nil {
			return err
		}
	}
	return nil
}

func (l *Log) remember(v *view, at mark) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.ordinals) >= maxRemembered {
		clear(l.ordinals)
	}
	l.ordinals[cursor{v.store.Stream, v.filter.Subject(), at.seq}] = at.ordinal
}

func (l *Log) recall(v *view, seq uint64) (ordinal uint64, known bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ordinal, known = l.ordinals[cursor{v.store.Stream, v.filter.Subject(), seq}]
	return ordinal, known
}
