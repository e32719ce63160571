package buffers

import (
	"context"
	"maps"
	"slices"
	"strings"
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
	ordinal         uint64    // The last one given out. The publish loop's own.
	used            time.Time // The publish loop's own.

	head      mark           // The newest stored event.
	floor     mark           // The newest stored event that is not in the tail.
	tail      []events.Event // Only appended to, so readers may keep a slice of it.
	tailSizes []int64
	tailBytes int64
	open      map[string]uint64 // For each unfinished request, its latest event.
}

// mark is the position of an event.
type mark struct{ seq, ordinal uint64 }

func markOf(event *events.Event) mark { return mark{event.Seq, event.Ordinal} }

func (s *subject) add(e *entry, limit int) {
	s.head = markOf(&e.event)
	if request, ok := e.event.Data.(*events.Request); ok && request.Pending {
		s.open[request.RequestID] = e.event.Seq
	} else if ok {
		delete(s.open, request.RequestID)
	}
	s.tail, s.tailSizes, s.tailBytes = append(s.tail, e.event), append(s.tailSizes, e.size()), s.tailBytes+e.size()
	for len(s.tail) > limit || s.tailBytes > maxTailBytes {
		s.floor, s.tailBytes = markOf(&s.tail[0]), s.tailBytes-s.tailSizes[0]
		s.tail, s.tailSizes = s.tail[1:], s.tailSizes[1:]
	}
}

// subjectOf runs on the publish loop. The first use of a subject picks up
// where the stream left off.
func (l *Log) subjectOf(event events.Event) (*subject, error) {
	name := events.Subject(l.node, event.TargetID, event.Kind)
	s := l.subjects[name]
	if s == nil {
		s = &subject{public: name, private: strings.Replace(name, "cdp.events.", "cdp.in.", 1), open: map[string]uint64{}}
		if err := l.load(s); err != nil {
			return nil, err
		}
		l.mu.Lock()
		l.subjects[name] = s
		l.mu.Unlock()
	}
	s.used = time.Now()
	return s, nil
}

func (l *Log) load(s *subject) error {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	last, err := lastOf(ctx, l.stream, s.public)
	if last == nil {
		return err
	}
	s.ordinal, s.head, s.floor = last.Ordinal, markOf(last), markOf(last)
	open, err := (&view{log: l, stream: events.Stream, subject: s.public, head: s.head, floor: s.floor}).unfinished(ctx, last)
	if err == nil {
		l.endInterrupted(s, open)
	}
	return err
}

// endInterrupted ends the requests that were in flight when a node was killed.
func (l *Log) endInterrupted(s *subject, open []events.Event) {
	for left, event := range slices.Backward(open) {
		request := event.Data.(*events.Request)
		request.Pending, request.InFlight, request.ErrorText = false, left, "canceled: the node stopped"
		event.Seq, event.Time, event.Type = 0, time.Time{}, events.TypeFailed
		e := l.prepare(event)
		e.subject = s
		l.publish(e)
	}
}

// dropTails frees those of a tab that has closed. The caller holds the lock.
func (l *Log) dropTails(targetID string) {
	for _, kind := range []events.Kind{events.KindConsole, events.KindNetwork, events.KindWebSocket} {
		if s := l.subjects[events.Subject(l.node, targetID, kind)]; s != nil {
			s.floor, s.tail, s.tailSizes, s.tailBytes = s.head, nil, nil, 0
		}
	}
}

func (l *Log) forgetIdleSubjects() {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.subjects, func(_ string, s *subject) bool { return len(s.open) == 0 && time.Since(s.used) > subjectIdle })
}
