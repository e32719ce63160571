package buffers

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/events"
)

const (
	// The hot tail's bounds. It is longer than the longest read, so that one can tell whether there is more.
	maxTail      = 1100
	maxTailBytes = 1 << 20
	// subjectIdle is how long an unused subject stays in memory.
	subjectIdle = 2 * time.Minute
)

// subject is the read model of one subject. All of it can be loaded again.
type subject struct {
	public, private string
	ordinal         uint64    // The last one given out. The writer's own.
	used            time.Time // The writer's own.

	head      mark           // The newest stored event.
	floor     mark           // The newest stored event that is not in the tail.
	tail      []events.Event // Only appended to, so readers may keep a slice of it.
	tailSizes []int64
	tailBytes int64
	// droppedBytes is what has left the tail but is still held by the array under it.
	droppedBytes int64
	open         map[string]uint64 // For each unfinished request, its latest event.
	damagedAfter uint64            // As in view.
}

// mark is the position of an event.
type mark struct{ seq, ordinal uint64 }

func markOf(event *events.Event) mark { return mark{event.Seq, event.Ordinal} }

func (s *subject) add(e *entry, limit int) {
	s.head = markOf(&e.event)
	if request, ok := e.event.Data.(*events.Request); ok {
		if request.Pending {
			s.open[request.RequestID] = e.event.Seq
		} else {
			delete(s.open, request.RequestID)
		}
	}
	s.tail = append(s.tail, e.event)
	s.tailSizes = append(s.tailSizes, e.size())
	s.tailBytes += e.size()
	for len(s.tail) > limit || s.tailBytes > maxTailBytes {
		s.floor = markOf(&s.tail[0])
		s.tailBytes -= s.tailSizes[0]
		s.droppedBytes += s.tailSizes[0]
		s.tail, s.tailSizes = s.tail[1:], s.tailSizes[1:]
	}
	if s.droppedBytes > maxTailBytes {
		s.tail = slices.Clone(s.tail)
		s.droppedBytes = 0
	}
}

// subjectOf runs on the writer. The first use of a subject picks up where the stream left off.
func (l *Log) subjectOf(event events.Event) (*subject, error) {
	name := events.Subject(l.config.Node, event.TargetID, event.Kind)
	s := l.subjects[name]
	if s == nil {
		s = &subject{public: name, private: l.store.private(name), open: map[string]uint64{}}
		if err := l.load(s, l.ownView(event.TargetID, event.Kind)); err != nil {
			return nil, err
		}
		l.mu.Lock()
		l.subjects[name] = s
		l.mu.Unlock()
	}
	s.used = time.Now()
	return s, nil
}

func (l *Log) load(s *subject, v *view) error {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	open, err := v.load(ctx)
	if err != nil {
		return err
	}
	s.ordinal = v.head.ordinal
	s.head, s.floor = v.head, v.head
	s.damagedAfter = v.damagedAfter
	if s.damagedAfter > 0 {
		s.ordinal++ // That record had one.
	}
	l.endInterrupted(s, open)
	return nil
}

// endInterrupted ends the requests that were in flight when a node was killed.
func (l *Log) endInterrupted(s *subject, open []*events.Event) {
	for left, event := range slices.Backward(open) {
		request := event.Data.(*events.Request)
		request.Pending = false
		request.InFlight = left
		request.ErrorText = "canceled: the node stopped"
		e := l.prepare(events.Event{
			TargetID: event.TargetID, Lane: event.Lane, CallID: event.CallID, Kind: event.Kind, Type: events.TypeFailed, Data: request,
		})
		e.subject = s
		l.progress.begin()
		l.publish(e)
	}
}

// dropTails frees those of a tab that has closed. The caller holds the lock.
func (l *Log) dropTails(targetID string) {
	for _, kind := range events.Kinds() {
		s := l.subjects[events.Subject(l.config.Node, targetID, kind)]
		if s != nil && kind.Droppable() {
			s.floor = s.head
			s.tail, s.tailSizes, s.tailBytes = nil, nil, 0
		}
	}
}

func (l *Log) forgetIdleSubjects() {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.subjects, func(_ string, s *subject) bool {
		// One whose last events were refused stays, so that its next ordinal shows the loss.
		return len(s.open) == 0 && time.Since(s.used) > subjectIdle && (s.ordinal == s.head.ordinal || l.health.Error == "")
	})
}
