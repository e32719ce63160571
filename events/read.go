package events

import (
	"context"
	"fmt"
	"iter"
	"math"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/segmentio/encoding/json"

	"github.com/cdp-node/cdp-node/internal/streams"
)

// The keys of an event stream's metadata. A hub's copy carries those of its origin.
const (
	MetaNode  = streams.MetaNode
	MetaEpoch = streams.MetaEpoch // Made up when the store is created.
)

// Store describes one node's events as a stream holds them now, by its Stream, Node, Epoch, FirstSeq and LastSeq.
type Store = streams.Store

// Stores lists the event streams behind a connection: the node's own, and then its copies of each worker, the oldest epoch first.
func Stores(ctx context.Context, js jetstream.JetStream) ([]Store, error) {
	return streams.Of(js).List(ctx)
}

func kindOf(subject string) Kind { return Kind(subject[strings.LastIndexByte(subject, '.')+1:]) }

// Decode reads a stored event, given its subject and stream sequence.
func Decode(subject string, seq uint64, data []byte) (Event, error) {
	kind := kindOf(subject)
	payload := NewData(kind)
	event := Event{Data: payload}
	if err := json.Unmarshal(data, &event); err != nil {
		return Event{}, fmt.Errorf("event %d: %w", seq, err)
	}
	// A record cannot make its payload of another type than its subject promises, or leave it out.
	event.Seq, event.Kind, event.Data = seq, kind, payload
	return event, nil
}

// Span is a part of one store.
type Span struct {
	Store  Store
	Filter Filter
	// It holds the events after the sequence After, up to the store's LastSeq.
	After uint64
	// Batch, if set, is how many events to fetch at a time.
	Batch int
	// OnGap is as in Options.
	OnGap func(Gap)
}

// Scan yields the events of a span, oldest first. An error comes last.
func Scan(ctx context.Context, js jetstream.JetStream, span Span) iter.Seq2[*Entry, error] {
	return newScanner(streams.Of(js), span).all(ctx)
}

// Read returns up to limit stored events after a cursor, oldest first. subject may have wildcards.
// None means the end. Unlike a feed, it does not tell of missing events.
func Read(ctx context.Context, js jetstream.JetStream, subject string, after uint64, limit int) ([]Event, error) {
	return ReadStream(ctx, js, Stream, subject, after, limit)
}

// ReadStream is Read for any of the streams that Stores lists.
func ReadStream(ctx context.Context, js jetstream.JetStream, stream, subject string, after uint64, limit int) ([]Event, error) {
	s := newScanner(streams.Of(js), Span{Store: Store{Stream: stream, LastSeq: math.MaxInt64}, After: after, Batch: limit})
	s.subject = subject
	var batch []Event
	for entry, err := range s.all(ctx) {
		if err != nil {
			return nil, err
		}
		batch = append(batch, entry.Event)
		if len(batch) == limit {
			break
		}
	}
	return batch, nil
}
