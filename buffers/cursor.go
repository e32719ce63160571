package buffers

import (
	"context"
	"slices"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// maxRemembered bounds the cursors whose ordinals are kept, to count losses exactly.
const maxRemembered = 4096

type cursor struct {
	subject string
	seq     uint64
}

// Query asks for events of one kind from one tab, open or closed.
type Query struct {
	TargetID string
	Kind     events.Kind
	// MirrorOf, if set, reads the mirror of that node.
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
}

// Read answers a query.
func (l *Log) Read(ctx context.Context, q Query) (Result, error) {
	v, err := l.view(ctx, q)
	if err != nil {
		return Result{}, err
	}
	if q.Cursor != nil && *q.Cursor > v.lastSeq {
		return Result{}, fault.New(fault.InvalidArgument, "cursor %d is past the end of the log, %d; it is from another store", *q.Cursor, v.lastSeq).
			Next("leave cursor out for the newest entries, or give 0 to start at the beginning")
	}
	r := reading{Query: q, view: v}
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
	if len(r.Events) > 0 {
		last := r.Events[len(r.Events)-1]
		r.NextCursor = last.Seq
		l.remember(v.subject, markOf(last))
	} else if q.Cursor == nil {
		r.NextCursor = v.head.seq
		l.remember(v.subject, v.head)
	}
	return r.Result, err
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
	view     *view
	document *events.Event
}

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
	return r.view.backward(ctx, func(event *events.Event) bool {
		if r.document != nil && event.Seq < r.document.Seq && event.Time.Before(*r.document.Data.(*events.Page).StartedAt) {
			return false
		}
		r.Earlier = !r.take(event)
		return !r.Earlier && !r.satisfied()
	})
}

func (r *reading) after(ctx context.Context, seq uint64) error {
	r.NextCursor = seq
	var previous mark
	err := r.view.forward(ctx, seq, func(event *events.Event) bool {
		if r.More = !r.take(event); r.More {
			return false
		}
		if previous.seq == 0 {
			r.Dropped = r.missedBefore(ctx, seq, markOf(event))
		} else if event.Ordinal > previous.ordinal {
			r.Dropped += event.Ordinal - previous.ordinal - 1
		}
		previous = markOf(event)
		return !r.satisfied()
	})
	if previous.seq == 0 && r.view.head.seq > seq {
		r.Dropped = r.missedBefore(ctx, seq, mark{r.view.head.seq + 1, r.view.head.ordinal + 1})
	}
	return err
}

// missedBefore counts the events between a cursor and the next stored one. If
// the cursor's own event is gone and forgotten too, that is an upper bound.
func (r *reading) missedBefore(ctx context.Context, seq uint64, next mark) uint64 {
	l := r.view.log
	l.mu.Lock()
	ordinal, known := l.ordinals[cursor{r.view.subject, seq}]
	l.mu.Unlock()
	if known || seq == 0 {
		return next.ordinal - min(next.ordinal, ordinal+1)
	}
	bound := min(next.ordinal-1, next.seq-seq-1)
	if bound == 0 || len(r.view.tail) > 0 && r.view.tail[0].Seq <= seq {
		return 0
	}
	// Retention takes the oldest first, so one survivor at or before the cursor means no loss after it.
	if oldest, _ := events.ReadStream(ctx, l.js, r.view.stream, r.view.subject, 0, 1); len(oldest) > 0 && oldest[0].Seq <= seq {
		return 0
	}
	return bound
}

func (l *Log) remember(subject string, at mark) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.ordinals) >= maxRemembered {
		clear(l.ordinals)
	}
	l.ordinals[cursor{subject, at.seq}] = at.ordinal
}
