package buffers

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/streams"
)

// A power cut takes the newest events from the disk, though readers may have had them. So that their sequences are never
// given out again, a node reserves sequences in its synced ledger before it uses them. After any stop that was not orderly,
// it goes on beyond the reservation.
const (
	minReservation = 4096
	maxReservation = 65536
)

// reservation is the writer's knowledge of the sequences that it may use.
type reservation struct {
	upTo    uint64
	size    uint64
	renewed time.Time
	failure error // Of the last renewal.
}

// reserve returns once sequences up to seq may be used.
func (l *Log) reserve(seq uint64) error {
	r := &l.reserved
	if seq <= r.upTo {
		return nil
	}
	recent := time.Since(r.renewed) < time.Second
	if recent && r.failure != nil {
		return r.failure
	}
	// A flood reserves more at a time, so that it seldom waits for the disk.
	if recent {
		r.size = min(2*r.size, maxReservation)
	} else {
		r.size = minReservation
	}
	r.renewed = time.Now()
	err := l.store.keep(func(f *ledgerFile) { f.Reserved, f.Closed = seq+r.size, false })
	if err != nil {
		r.failure = fmt.Errorf("the store cannot be written: %w", err)
		return r.failure
	}
	r.upTo, r.failure = seq+r.size, nil
	return nil
}

// resume shows the ledger, and moves the stream past every sequence that may have been given out. It returns the last.
func (l *Log) resume(ctx context.Context, lastRun lastProgress) (uint64, error) {
	file := l.store.ledger()
	newest, state, err := l.store.newest(ctx)
	if err != nil {
		return 0, err
	}
	// The stream may remember a last sequence whose event is gone.
	hole := streams.Hole{After: state.LastSeq, UpTo: max(file.Reserved, state.LastSeq), Cause: events.CauseCrash}
	if newest.Seq > 0 {
		event, _ := events.Decode(newest.Subject, newest.Seq, newest.Data) // A bad record only leaves the time unknown.
		hole.After, hole.Time = newest.Seq, event.Time
	}
	orderly := file.Closed || file.Reserved == 0
	switch {
	case orderly && hole.After >= file.Reserved:
		return state.LastSeq, l.store.show(ctx, func(*ledgerFile) {})
	case orderly:
		hole.Cause = events.CauseDamage
		hole.Missed = hole.UpTo - hole.After - file.Explained(hole.After, hole.UpTo)
	case lastRun.lastSeq > hole.After:
		hole.Missed = lastRun.lastSeq - hole.After - file.Explained(hole.After, lastRun.lastSeq)
	default:
		hole.Unused = lastRun.idle && lastRun.lastSeq == hole.After
	}
	l.noteHole(ctx, hole)
	l.unskipped.Store(hole.UpTo)
	if err := l.finishSkip(ctx); err != nil {
		// The node still starts, as it must on a full disk. The writer tries again before its first event.
		slog.Error("the store did not step over a hole", "error", err)
	}
	return hole.UpTo, nil
}

func (l *Log) noteHole(ctx context.Context, hole streams.Hole) {
	if err := l.store.change(ctx, func(f *ledgerFile) { f.addHole(hole) }); err != nil {
		slog.Error("a hole in the record was not saved", "error", err)
	}
}

// finishSkip runs before the writer, or on it.
func (l *Log) finishSkip(ctx context.Context) error {
	upTo := l.unskipped.Load()
	if upTo == 0 {
		return nil
	}
	if err := l.store.skipTo(ctx, upTo); err != nil {
		return err
	}
	l.unskipped.Store(0)
	return nil
}

// markClosed records an orderly stop, after which no sequence needs to be skipped.
func (l *Log) markClosed(lastSeq uint64) {
	if err := l.store.keep(func(f *ledgerFile) { f.Reserved, f.Closed = lastSeq, true }); err != nil {
		slog.Error("the store's last sequence was not saved", "error", err)
	}
}
