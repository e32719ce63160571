package buffers

import (
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/streams"
)

const (
	maxUnacked = 1024
	// floodWindow is how much may be on its way to the store when a tab that is behind gets a turn. Others wait for no more than that.
	floodWindow = 64 << 10
	// journalDelay is how long call events are batched, so that waking subscribers does not slow a call that is shorter than that.
	journalDelay = 50 * time.Millisecond
	// lastAcks is how long the acks of writes that did succeed get to arrive in an outage, before the rest are given up.
	lastAcks = 100 * time.Millisecond
)

// windowCost is an entry's part of floodWindow. A long event takes the store little more time than a short one.
func (e *entry) windowCost() int64 { return min(e.size(), floodWindow/16) }

// journal is the call events that the writer holds back.
type journal struct {
	entries []*entry
	due     <-chan time.Time
}

// writeLoop is the stream's only writer.
func (l *Log) writeLoop() {
	defer close(l.unacked)
	sweep := time.NewTicker(subjectIdle / 2)
	defer sweep.Stop()
	var held journal
	for {
		select {
		case <-l.queue.ready:
			entries := l.nextEntries()
			for _, e := range entries {
				l.admit(&held, e)
			}
			if len(entries) > 0 {
				l.queue.signal()
			}
		case <-held.due:
			l.flush(&held)
		case <-sweep.C:
			l.forgetIdleSubjects()
		case <-l.stop:
			return
		}
	}
}

func (l *Log) nextEntries() []*entry {
	if e := l.queue.popCommon(); e != nil {
		return []*entry{e}
	}
	if l.unackedBytes.Load() > floodWindow {
		return nil // The ack loop signals when there is room.
	}
	return l.queue.popBehind()
}

// admit holds back a call's event that nobody waits for. Any other entry sends those first, but for a reader of a page's events.
func (l *Log) admit(held *journal, e *entry) {
	if e.event.Kind == events.KindCall && e.done == nil {
		held.entries = append(held.entries, e)
		if held.due == nil {
			held.due = time.After(journalDelay)
		}
		return
	}
	if !e.isReader || !e.event.Kind.Droppable() {
		l.flush(held)
	}
	l.forward(e)
}

func (l *Log) flush(held *journal) {
	for _, e := range held.entries {
		l.forward(e)
	}
	*held = journal{}
}

func (l *Log) forward(e *entry) {
	e.subject, e.err = l.subjectOf(e.event)
	if e.isReader {
		l.unacked <- e
		return
	}
	l.publish(e)
}

// publish gives an event its ordinal even if it cannot be stored, so that readers see the loss.
func (l *Log) publish(e *entry) {
	if e.err == nil {
		e.subject.ordinal++
		e.event.Ordinal = e.subject.ordinal
	}
	if failure := l.outage.Load(); failure != nil {
		e.err = *failure
	}
	if e.err == nil {
		e.err = l.send(e)
	}
	l.unackedBytes.Add(e.windowCost())
	l.unacked <- e
}

func (l *Log) send(e *entry) (err error) {
	e.event.ID, e.event.Node = uuid.NewString(), l.config.Node
	data := e.appendJSON(make([]byte, 0, e.size()+64))
	highest := l.lastSeq.Load() + maxUnacked + 2 // No sequence above it can be this event's.
	if err := l.reserve(highest); err != nil {
		return err
	}
	checkRoom := l.store.willWrite(e.subject.public, data)
	atLimit := e.event.Ordinal > uint64(l.config.Retention.PerSubject)
	if checkRoom || atLimit || l.unskipped.Load() > 0 || l.unnoted.Load() > 0 {
		if err := l.prepareStore(highest, checkRoom, atLimit); err != nil {
			return err
		}
	}
	e.ack, err = l.js.PublishAsync(e.subject.private, data, jetstream.WithRetryAttempts(0))
	return err
}

// prepareStore does what must come before an event: the ledger has to explain a loss before a reader can meet it.
func (l *Log) prepareStore(highest uint64, checkRoom, atLimit bool) error {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	if l.unskipped.Load() > 0 {
		l.awaitAcks()
	}
	if err := l.finishSkip(ctx); err != nil {
		return err
	}
	if l.unnoted.Load() > 0 {
		if err := l.noteFailure(ctx); err != nil {
			return err
		}
	}
	if atLimit {
		if err := l.store.allowSubjectLimit(ctx, highest); err != nil {
			return err
		}
	}
	if !checkRoom {
		return nil
	}
	l.awaitAcks()
	if err := l.store.makeRoom(ctx); err != nil {
		slog.Error("the store was not trimmed, so its oldest events give way", "error", err)
	}
	return nil
}

func (l *Log) awaitAcks() {
	marker := newReader("", "")
	l.unacked <- marker
	<-marker.done
}

// noteFailure puts refused events in the ledger.
func (l *Log) noteFailure(ctx context.Context) error {
	l.awaitAcks()
	last := l.lastSeq.Load()
	// The store may hold events whose acks were given up. Readers may have had those, and only see a hole that lies after them.
	if info, err := l.store.stream.Info(ctx); err == nil {
		last = max(last, info.State.LastSeq)
	}
	hole := streams.Hole{After: last, UpTo: last, Cause: events.CauseStoreFailure}
	// The server counts a write that fails, and forgets it when it is started anew. A reader's cursor may name that sequence.
	if l.reopened.Load() {
		hole.UpTo += maxUnacked + 2
		if err := l.reserve(hole.UpTo + maxUnacked + 2); err != nil {
			return err
		}
		l.reopened.Store(false)
	}
	lost := l.unnoted.Swap(0)
	hole.Missed = uint64(lost)
	l.addFailureHole(ctx, hole)
	for range lost {
		l.progress.end(last)
	}
	if hole.UpTo == last {
		return nil
	}
	l.lastSeq.Store(hole.UpTo)
	l.unskipped.Store(hole.UpTo)
	return l.finishSkip(ctx)
}

// addFailureHole joins a hole with the ledger's last, if no event was stored between the two failures.
func (l *Log) addFailureHole(ctx context.Context, hole streams.Hole) {
	note := l.store.change
	holes := l.store.ledger().Holes
	if count := len(holes); count > 0 && holes[count-1].Cause == hole.Cause && holes[count-1].After >= hole.After {
		previous := holes[count-1]
		holes = holes[:count-1]
		hole.Missed += previous.Missed
		if previous.After == hole.After && previous.UpTo == hole.UpTo {
			note = l.store.show // It is on the disk already, and need not wait for that again.
		}
		hole.UpTo = max(hole.UpTo, previous.UpTo)
	}
	err := note(ctx, func(f *ledgerFile) {
		f.Holes = f.Holes[:min(len(holes), len(f.Holes))]
		f.addHole(hole)
	})
	if err != nil {
		slog.Error("a hole in the record was not saved", "error", err)
	}
}

func (l *Log) ackLoop() {
	for e := range l.unacked {
		if !e.isReader {
			l.settle(e)
			left := l.unackedBytes.Add(-e.windowCost())
			if left <= floodWindow && left+e.windowCost() > floodWindow {
				l.queue.signal()
			}
		}
		if e.done != nil {
			close(e.done)
		}
	}
}

func (l *Log) settle(e *entry) {
	if e.err == nil {
		select {
		case ack := <-e.ack.Ok():
			l.stored(e, ack.Sequence)
			l.progress.end(ack.Sequence)
			return
		case e.err = <-e.ack.Err():
		}
	}
	l.lose(e) // It counts as waiting until the ledger has the loss.
}

func (l *Log) stored(e *entry, seq uint64) {
	e.event.Seq = seq
	l.mu.Lock()
	if last := l.lastSeq.Load(); seq > last {
		l.lastSeq.Store(seq)
	} else {
		// The server has cut a damaged block, and gone back. Readers find the sequences that it leaves empty.
		l.unskipped.Store(last)
	}
	e.subject.add(e, min(maxTail, l.config.Retention.PerSubject))
	if e.event.Kind == events.KindTarget && e.event.Type == events.TypeClosed {
		l.dropTails(e.event.TargetID)
	}
	l.health.count(&e.event)
	working := l.outage.Load() == nil
	if isStoreGap(&e.event) && working && l.unreported.Load() == 0 {
		l.health.Error = ""
	}
	l.mu.Unlock()
	if working && l.unreported.Load() > 0 {
		l.recordGap()
	}
}

func isStoreGap(event *events.Event) bool {
	return event.Kind == events.KindNode && event.Type == events.TypeGap
}

// lose counts an event that the store did not take.
func (l *Log) lose(e *entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unreported.Add(1)
	l.unnoted.Add(1)
	l.health.Lost++
	l.health.Error = e.err.Error()
	if failure := l.outage.Load(); failure != nil {
		l.health.Error = (*failure).Error()
	}
	switch data := e.event.Data.(type) {
	case *events.Node:
		l.unreported.Add(int64(data.Dropped))
	case *events.Request:
		// Without its end, a request that is stored as pending would stay so.
		if e.subject != nil && !data.Pending && e.subject.open[data.RequestID] != 0 {
			l.lostEnds = append(l.lostEnds, e.event)
		}
	}
}

// recordGap counts the refused events in an event, and appends again those that end a request.
func (l *Log) recordGap() {
	l.mu.Lock()
	ends := l.lostEnds
	l.lostEnds = nil
	l.mu.Unlock()
	gap := &events.Node{Dropped: int(l.unreported.Swap(0)), Cause: events.CauseStoreFailure}
	l.Append(events.Event{Kind: events.KindNode, Type: events.TypeGap, Data: gap})
	for _, end := range ends {
		l.Append(end)
	}
}

// SetOutage makes appends fail at once, and be counted, while the store does not answer them. Nil ends that, and records the gap.
func (l *Log) SetOutage(failure error) {
	if failure == nil {
		// Acks that are given up after this would be those of writes that work.
		if timer := l.givingUp.Swap(nil); timer != nil && timer.Stop() {
			l.js.CleanupPublisher()
		}
		l.showLedgers()
		l.reopened.Store(true)
		l.outage.Store(nil)
		l.recordGap()
		return
	}
	l.outage.Store(&failure)
	l.mu.Lock()
	l.health.Error = failure.Error()
	l.mu.Unlock()
	l.givingUp.Store(time.AfterFunc(lastAcks, l.js.CleanupPublisher))
}

// showLedgers is for when JetStream has been started anew, which empties its memory.
func (l *Log) showLedgers() {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	l.mu.Lock()
	stores := append([]*store{l.store}, l.copies...)
	l.mu.Unlock()
	for _, s := range stores {
		if err := s.show(ctx, func(*ledgerFile) {}); err != nil {
			slog.Error("a ledger is not shown", "stream", s.name, "error", err)
		}
	}
}
