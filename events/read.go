package events

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/segmentio/encoding/json"
	"github.com/synadia-io/orbit.go/jetstreamext"
)

// maxBatchBytes keeps one read well under what a NATS client may have pending.
const maxBatchBytes = 4 << 20

// Decode reads a stored event, given its subject and stream sequence.
func Decode(subject string, seq uint64, data []byte) (Event, error) {
	event := Event{Data: NewData(Kind(subject[strings.LastIndexByte(subject, '.')+1:]))}
	if err := json.Unmarshal(data, &event); err != nil {
		return Event{}, fmt.Errorf("event %d: %w", seq, err)
	}
	event.Seq = seq
	return event, nil
}

// Read returns up to limit stored events after a cursor, oldest first. subject
// may have wildcards. It may return fewer than there are; none means the end.
func Read(ctx context.Context, js jetstream.JetStream, subject string, after uint64, limit int) ([]Event, error) {
	messages, err := jetstreamext.GetBatch(ctx, js, Stream, limit,
		jetstreamext.GetBatchSeq(after+1), jetstreamext.GetBatchSubject(subject), jetstreamext.GetBatchMaxBytes(maxBatchBytes))
	if err != nil {
		return nil, err
	}
	var batch []Event
	for message, err := range messages {
		if errors.Is(err, jetstreamext.ErrNoMessages) {
			break
		}
		if err != nil {
			return nil, err
		}
		event, err := Decode(message.Subject, message.Sequence, message.Data)
		if err != nil {
			return nil, err
		}
		batch = append(batch, event)
	}
	return batch, ctx.Err()
}
