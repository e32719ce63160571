package buffers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/streams"
)

// catchUp copies until it has all that the worker had at the last survey, and at least one batch if there is any.
func (c *copier) catchUp(ctx context.Context, surveyFirst bool) error {
	if surveyFirst || c.source.Ledger == nil {
		if _, err := c.survey(ctx); err != nil {
			return err
		}
	}
	for goal := c.source.LastSeq; ; {
		messages, upTo, err := c.fetch(ctx)
		if err != nil || upTo <= c.last.Load() {
			return err
		}
		// Only a survey after the fetch shows that the batch is from the same store, and explains its holes.
		reopened, err := c.survey(ctx)
		if err != nil {
			return err
		}
		if reopened {
			goal = c.source.LastSeq
			continue
		}
		if err := c.write(ctx, messages, upTo); err != nil {
			return err
		}
		if upTo >= goal {
			return nil
		}
	}
}

// fetch gives the worker's next events, and the sequence up to which it has no others that can be read.
func (c *copier) fetch(ctx context.Context) ([]streams.Message, uint64, error) {
	after := c.last.Load()
	batch, err := c.remote.Fetch(ctx, events.Stream, c.subject(), after, readBatch)
	if err != nil || len(batch.Messages) > 0 || c.source.LastSeq <= after {
		return batch.Messages, batch.LastSeq(), err
	}
	resume, found, err := c.remote.NextReadable(ctx, events.Stream, c.subject(), after)
	if err != nil || !found {
		return nil, c.source.LastSeq, err
	}
	batch, err = c.remote.Fetch(ctx, events.Stream, c.subject(), resume, readBatch)
	return batch.Messages, batch.LastSeq(), err
}

// survey looks at the worker's store. If that has been opened since the last look, it makes sure that the present copy goes with it.
func (c *copier) survey(ctx context.Context) (reopened bool, err error) {
	stores, err := c.remote.List(ctx)
	if err != nil {
		return false, err
	}
	if len(stores) == 0 || stores[0].IsCopy() || stores[0].Ledger == nil || !events.IsToken(stores[0].Epoch) {
		return false, errors.New("its store is not open")
	}
	source := stores[0]
	reopened = c.source.Ledger == nil || source.Ledger.Run != c.source.Ledger.Run
	if reopened {
		if err := c.match(ctx, source); err != nil {
			return false, err
		}
	}
	c.source = source
	return reopened, nil
}

// match goes on with the present copy if the store continues it, and otherwise begins a further one.
func (c *copier) match(ctx context.Context, source events.Store) error {
	if len(c.copies) == 0 || c.present().ledger().Origin != source.Epoch {
		return c.beginCopy(ctx, source, 0)
	}
	s := c.present()
	if err := s.skipTo(ctx, s.ledger().Start); err != nil {
		return err
	}
	newest, state, err := s.newest(ctx)
	if err != nil {
		return err
	}
	last := max(state.LastSeq, s.ledger().Start)
	c.last.Store(last)
	c.justMatched = true
	theirs, err := c.remote.Fetch(ctx, events.Stream, c.subject(), max(newest.Seq, 1)-1, 1)
	if err != nil {
		return err
	}
	differs := newest.Seq > 0 && theirs.LastSeq() == newest.Seq && !bytes.Equal(theirs.Messages[0].Data, newest.Data)
	if source.Reach() >= last && !differs {
		return nil
	}
	fork, err := c.findFork(ctx, min(last, source.LastSeq), state.FirstSeq)
	if err != nil {
		return err
	}
	return c.beginCopy(ctx, source, fork)
}

// findFork finds the sequence up to which the present copy has, or had, the store's events. If in doubt it gives a lower one.
func (c *copier) findFork(ctx context.Context, high, firstKept uint64) (uint64, error) {
	var low uint64
	for low < high {
		middle := low + (high-low)/2
		theirs, err := c.remote.Fetch(ctx, events.Stream, c.subject(), middle, 1)
		if err != nil {
			return 0, err
		}
		seq := theirs.LastSeq()
		ours, err := streams.Of(c.js).Fetch(ctx, c.present().name, c.subject(), max(seq, 1)-1, 1)
		if err != nil {
			return 0, err
		}
		shared := seq > 0 && (seq < firstKept || ours.LastSeq() == seq && bytes.Equal(ours.Messages[0].Data, theirs.Messages[0].Data))
		if shared {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, nil
}

// beginCopy begins a further copy, of the store's events after a sequence.
func (c *copier) beginCopy(ctx context.Context, source events.Store, start uint64) error {
	fresh := ledgerFile{Node: c.node, Epoch: source.Epoch, Origin: source.Epoch, Ledger: streams.Ledger{Start: start}}
	if len(c.copies) > 0 {
		fresh.Generation = c.present().ledger().Generation + 1
	}
	// A cursor names one copy by its epoch, though the worker's store may have kept its own.
	if slices.ContainsFunc(c.copies, func(s *store) bool { return s.ledger().Epoch == source.Epoch }) {
		fresh.Epoch = fmt.Sprintf("%s-%d", source.Epoch, fresh.Generation)
	}
	if err := c.openCopy(ctx, copyName(c.node, fresh.Generation), fresh); err != nil {
		return err
	}
	c.last.Store(start)
	return c.present().skipTo(ctx, start)
}

// write stores messages at their sequences, and steps over the other sequences up to upTo.
func (c *copier) write(ctx context.Context, messages []streams.Message, upTo uint64) error {
	s := c.present()
	if err := c.explainHoles(ctx, messages, upTo); err != nil {
		return err
	}
	out := &appender{store: s, last: c.last.Load()}
	if c.justMatched {
		out.unchecked = 1
		c.justMatched = false
	}
	for _, message := range messages {
		if err := c.skip(ctx, out, message.Seq-1); err != nil {
			return err
		}
		// After a power cut a copy has some ordinals twice, so a subject may be at its limit sooner than they say.
		if gjson.GetBytes(message.Data, "ordinal").Uint() > uint64(s.retention.PerSubject/2) {
			if err := s.allowSubjectLimit(ctx, message.Seq); err != nil {
				return err
			}
		}
		if s.willWrite(message.Subject, message.Data) {
			if err := out.finish(ctx); err != nil {
				return err
			}
			if err := s.makeRoom(ctx); err != nil {
				slog.Error("a copy was not trimmed, so its oldest events give way", "stream", s.name, "error", err)
			}
		}
		out.add(s.private(message.Subject), message.Data)
	}
	if err := c.skip(ctx, out, upTo); err != nil {
		return err
	}
	if err := out.finish(ctx); err != nil {
		return err
	}
	c.last.Store(upTo)
	return nil
}

var errSkipped = errors.New("a further copy has begun")

// skip steps over the sequences up to upTo.
func (c *copier) skip(ctx context.Context, out *appender, upTo uint64) error {
	if upTo <= out.last {
		return nil
	}
	if upTo-out.last+out.fillers <= out.store.fillerBatch() {
		out.fill(upTo)
		return nil
	}
	if err := out.finish(ctx); err != nil {
		return err
	}
	if upTo-out.last > maxSkip && out.last > out.store.ledger().Start {
		if err := c.beginCopy(ctx, c.source, out.last); err != nil {
			return err
		}
		return errSkipped
	}
	out.last = upTo
	return out.store.skipTo(ctx, upTo)
}

// explainHoles takes into the copy's ledger what the worker's says of the sequences that a write steps over.
func (c *copier) explainHoles(ctx context.Context, messages []streams.Message, upTo uint64) error {
	s, last := c.present(), c.last.Load()
	var holes []streams.Hole
	gone := min(c.source.BeforeFirst(), upTo)
	if len(messages) > 0 {
		gone = min(gone, messages[0].Seq-1)
	}
	if gone > last && c.source.MayHaveExpired() {
		holes = append(holes, streams.Hole{After: last, UpTo: gone, Cause: events.CauseRetention, Missed: gone - last})
	}
	for _, hole := range c.source.Ledger.Holes {
		if hole.After <= upTo && (hole.UpTo > last || hole.After == last) {
			// The hub may have what a power cut took from the worker.
			hole.Missed -= min(hole.Missed, last-min(last, hole.After))
			hole.After = max(hole.After, last)
			holes = append(holes, hole)
		}
	}
	if len(holes) > 0 {
		err := s.change(ctx, func(f *ledgerFile) {
			for _, hole := range holes {
				f.addHole(hole)
			}
		})
		if err != nil {
			return err
		}
	}
	file := s.ledger()
	unexplained := upTo-last > uint64(len(messages))+file.Explained(last, upTo)
	if unexplained && c.source.Ledger.Thinned > last {
		return s.allowThinning(ctx, min(c.source.Ledger.Thinned, upTo))
	}
	return nil
}
