package events

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/segmentio/encoding/json"
	"github.com/synadia-io/orbit.go/jetstreamext"
)

const (
	// maxBatchBytes keeps one read well under what a NATS client may have pending.
	maxBatchBytes = 4 << 20
	// readLimit allows for a scan of a full store that finds nothing.
	readLimit = 30 * time.Second
)

func kindOf(subject string) Kind { return Kind(subject[strings.LastIndexByte(subject, '.')+1:]) }

// Decode reads a stored event, given its subject and stream sequence.
func Decode(subject string, seq uint64, data []byte) (Event, error) {
	event := Event{Data: NewData(kindOf(subject))}
	if err := json.Unmarshal(data, &event); err != nil {
		return Event{}, fmt.Errorf("event %d: %w", seq, err)
	}
	event.Seq = seq
	return event, nil
}

// Read returns up to limit stored events after a cursor, oldest first. subject
// may have wildcards. It may return fewer than there are; none means the end.
func Read(ctx context.Context, js jetstream.JetStream, subject string, after uint64, limit int) ([]Event, error) {
	return ReadStream(ctx, js, Stream, subject, after, limit)
}

// ReadStream is Read for any of the streams that Stores lists.
func ReadStream(ctx context.Context, js jetstream.JetStream, stream, subject string, after uint64, limit int) ([]Event, error) {
	messages, err := fetch(ctx, js, stream, subject, after, limit)
	if err != nil {
		return nil, err
	}
	batch := make([]Event, len(messages))
	for i, message := range messages {
		if batch[i], err = Decode(message.Subject, message.Sequence, message.Data); err != nil {
			return nil, err
		}
	}
	return batch, nil
}

// fetch gives no messages only if the server said that there are none.
func fetch(ctx context.Context, js jetstream.JetStream, stream, subject string, after uint64, limit int) ([]*jetstream.RawStreamMsg, error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	messages, err := jetstreamext.GetBatch(ctx, js, stream, limit,
		jetstreamext.GetBatchSeq(after+1), jetstreamext.GetBatchSubject(subject), jetstreamext.GetBatchMaxBytes(maxBatchBytes))
	if err != nil {
		return nil, err
	}
	var batch []*jetstream.RawStreamMsg
	for message, err := range messages {
		if errors.Is(err, jetstreamext.ErrNoMessages) {
			return batch, nil
		}
		if err != nil {
			return nil, err
		}
		batch = append(batch, message)
	}
	if len(batch) == 0 {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("the stream %s did not answer", stream))
	}
	return batch, ctx.Err()
}
