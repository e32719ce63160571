package buffers

import (
	"context"
	"math"

	"github.com/nats-io/nats.go/jetstream"
)

// filler takes up a sequence, and is removed at once. It reads as an event, for a consumer that sees it meanwhile.
var filler = []byte(`{"v":1,"kind":"node","type":"gap","data":{}}`)

// skipTo uses up the sequences to upTo, so that no event gets one. JetStream can do that only for an empty stream.
func (s *store) skipTo(ctx context.Context, upTo uint64) error {
	if err := s.removeFillers(ctx); err != nil {
		return err
	}
	info, err := s.stream.Info(ctx)
	if err != nil {
		return err
	}
	last := info.State.LastSeq
	if info.State.Msgs == 0 && last < upTo {
		return s.stream.Purge(ctx, jetstream.WithPurgeSequence(upTo+1))
	}
	for last < upTo {
		// These go in at any sequence, and the next look shows where: the server may find damage meanwhile, and go back.
		batch := &appender{store: s, last: last, unchecked: math.MaxInt}
		batch.fill(min(upTo, last+s.fillerBatch()))
		if err := batch.finish(ctx); err != nil {
			return err
		}
		if info, err = s.stream.Info(ctx); err != nil {
			return err
		}
		last = info.State.LastSeq
	}
	return nil
}

// fillerBatch is how many fillers may be in the stream at once, so that they push no event out of it.
func (s *store) fillerBatch() uint64 {
	const fillerBytes = 256
	return uint64(min(max(s.retention.headroom()/2/fillerBytes, 1), readBatch))
}

func (s *store) removeFillers(ctx context.Context) error {
	return s.stream.Purge(ctx, jetstream.WithPurgeSubject(s.fillerSubject()))
}

// appender stores messages at exact sequences. After one fails, the server refuses the rest.
type appender struct {
	store *store
	last  uint64
	acks  []jetstream.PubAckFuture
	// unchecked is how many go in without that check. After it has cut a damaged block, the server checks against a stale number.
	unchecked int
	fillers   uint64 // Added since the last finish.
	err       error
}

func (a *appender) add(subject string, data []byte) {
	expected := a.last
	a.last++
	if a.err != nil {
		return
	}
	options := []jetstream.PublishOpt{jetstream.WithRetryAttempts(0)}
	if a.unchecked > 0 {
		a.unchecked--
	} else {
		options = append(options, jetstream.WithExpectLastSequence(expected))
	}
	var ack jetstream.PubAckFuture
	ack, a.err = a.store.js.PublishAsync(subject, data, options...)
	if a.err == nil {
		a.acks = append(a.acks, ack)
	}
}

func (a *appender) fill(upTo uint64) {
	for a.last < upTo {
		a.add(a.store.fillerSubject(), filler)
		a.fillers++
	}
}

// finish waits until all is stored. The appender may then be used again.
func (a *appender) finish(ctx context.Context) error {
	acks, filled := a.acks, a.fillers > 0
	a.acks, a.fillers = nil, 0
	for _, ack := range acks {
		select {
		case <-ack.Ok():
		case err := <-ack.Err():
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if a.err == nil && filled {
		return a.store.removeFillers(ctx)
	}
	return a.err
}
