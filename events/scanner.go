package events

import (
	"cmp"
	"context"
	"iter"

	"github.com/cdp-node/cdp-node/internal/streams"
)

const defaultBatch = 512

// scanner reads one store forwards. Every reader of the log is built on it.
type scanner struct {
	client  streams.Client
	store   Store // As last surveyed.
	filter  Filter
	subject string
	batch   int

	// bounded says that the scan ends at end.
	bounded bool
	end     uint64
	// read is the sequence up to which all that matches has been handed out.
	read uint64
	// previous is the last fetch that gave messages, or nil before the first.
	previous *fetched
	// losses is nil if nobody asked to be told of them.
	losses *losses
}

// fetched is what is kept of a batch, to check the next one against.
type fetched struct {
	after, count uint64
	remaining    uint64 // The server counted this many more.
}

func newScanner(client streams.Client, span Span) *scanner {
	s := &scanner{
		client:  client,
		store:   span.Store,
		filter:  span.Filter,
		subject: span.Filter.Subject(),
		batch:   cmp.Or(span.Batch, defaultBatch),
		bounded: true,
		end:     span.Store.LastSeq,
		read:    max(span.After, span.Store.Known().Start),
	}
	if span.OnGap != nil {
		s.losses = newLosses(s, span.OnGap)
	}
	return s
}

func (s *scanner) ended() bool { return s.bounded && s.read >= s.end }

// all yields the events of a bounded scan.
func (s *scanner) all(ctx context.Context) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		err := s.losses.begin(ctx)
		for err == nil && !s.ended() {
			var entries []*Entry
			entries, err = s.next(ctx)
			for _, entry := range entries {
				if !yield(entry, nil) {
					return
				}
			}
		}
		if err == nil {
			err = s.losses.finish(ctx)
		}
		if err != nil {
			yield(nil, err)
			return
		}
		s.losses.tellHeld()
	}
}

// next reads one batch from the store, and gives the events in it that match. After an error it may be called again.
func (s *scanner) next(ctx context.Context) ([]*Entry, error) {
	surveyedEnd := s.store.LastSeq
	batch, err := s.fetch(ctx)
	if err != nil {
		return nil, err
	}
	upTo := max(s.read, batch.LastSeq())
	if !batch.Full && batch.Remaining() == 0 {
		upTo = max(upTo, surveyedEnd)
	}
	if s.bounded {
		upTo = min(upTo, s.end)
	}

	entries := make([]*Entry, 0, len(batch.Messages))
	for _, message := range batch.Messages {
		kind := kindOf(message.Subject)
		if message.Seq > upTo || !s.filter.takes(kind) && !s.losses.needs(kind) {
			continue
		}
		event, err := Decode(message.Subject, message.Seq, message.Data)
		if err != nil || event.V == 0 {
			s.losses.badRecord(message.Seq)
			continue
		}
		entries = append(entries, &Entry{Event: event, stored: message.Data})
	}
	after := s.read
	s.losses.readsStore()
	matching, err := s.accept(ctx, entries, upTo)
	if err != nil {
		return nil, err
	}
	if len(batch.Messages) > 0 || s.previous == nil || s.previous.remaining > 0 {
		s.previous = &fetched{after: after, count: uint64(len(batch.Messages)), remaining: batch.Remaining()}
	}
	return matching, nil
}

// accept takes the store's next events, up to a sequence, and gives those that match.
func (s *scanner) accept(ctx context.Context, entries []*Entry, upTo uint64) ([]*Entry, error) {
	if err := s.losses.check(ctx, entries, upTo); err != nil {
		return nil, err
	}
	var matching []*Entry
	for _, entry := range entries {
		if entry.Seq <= upTo && entry.Node != "" && s.filter.Match(&entry.Event) {
			matching = append(matching, entry)
		}
	}
	s.read = upTo
	return matching, nil
}

// fetch gives the next batch. It is empty only at the end: what the server cannot load is stepped over, and told of.
func (s *scanner) fetch(ctx context.Context) (streams.Batch, error) {
	batch, err := s.client.Fetch(ctx, s.store.Stream, s.subject, s.read, s.batch)
	if err != nil {
		return batch, err
	}
	promised := s.previous != nil && s.previous.remaining > 0
	unchecked := s.previous == nil && s.read < s.store.LastSeq
	if len(batch.Messages) == 0 && (promised || unchecked) {
		resume, found, err := s.client.NextReadable(ctx, s.store.Stream, s.subject, s.read)
		if err != nil {
			return batch, err
		}
		if found {
			return s.resumeAt(ctx, resume)
		}
	}
	if promised && batch.Counted < s.previous.remaining {
		return batch, s.losses.recount(ctx, *s.previous, s.read)
	}
	// A scan that ends with this batch has no next one to compare it with.
	if s.bounded && !batch.Full && batch.Remaining() > 0 && batch.LastSeq() >= s.end {
		return batch, s.losses.recount(ctx, fetched{after: s.read, count: uint64(len(batch.Messages))}, batch.LastSeq())
	}
	return batch, nil
}

// resumeAt fetches from a sequence that NextReadable found. If that is where the scan stands, a message has just been added.
func (s *scanner) resumeAt(ctx context.Context, after uint64) (streams.Batch, error) {
	batch, err := s.client.Fetch(ctx, s.store.Stream, s.subject, after, s.batch)
	if err != nil {
		return batch, err
	}
	if after == s.read {
		return batch, s.losses.audit(ctx)
	}
	s.losses.unloadable(after - s.read - s.store.Known().Explained(s.read, after))
	s.read, s.previous = after, &fetched{after: after}
	return batch, nil
}

// probe scans a part of the same store, with no account of losses.
func (s *scanner) probe(ctx context.Context, filter Filter, after, upTo uint64, batch int) iter.Seq2[*Entry, error] {
	store := s.store
	store.LastSeq = upTo
	filter.lanePrefix = s.filter.lanePrefix
	return newScanner(s.client, Span{Store: store, Filter: filter, After: after, Batch: batch}).all(ctx)
}

// refresh surveys the store again.
func (s *scanner) refresh(ctx context.Context) error {
	stores, err := s.client.List(ctx)
	for _, store := range stores {
		if store.Stream == s.store.Stream && store.Epoch == s.store.Epoch {
			s.store = store
		}
	}
	return err
}
