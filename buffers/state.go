package buffers

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/cdp-node/cdp-node/internal/jsonx"
)

const stateStream = "STATE"

// State is the STATE stream: the latest record under each key of each table.
// Retention does not touch it.
type State struct {
	js     jetstream.JetStream
	stream jetstream.Stream
	prefix string
}

// OpenState creates the stream if it is not there.
func OpenState(ctx context.Context, conn *nats.Conn, node string) (*State, error) {
	js, err := jetstream.New(conn, jetstream.WithPublishAsyncTimeout(storeTimeout))
	if err != nil {
		return nil, err
	}
	prefix := "cdp.state." + node + "."
	stream, err := js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name: stateStream, Subjects: []string{prefix + ">"}, MaxMsgsPerSubject: 1, AllowDirect: true, AllowMsgTTL: true,
	})
	if err != nil {
		return nil, fmt.Errorf("opening the state stream: %w", err)
	}
	return &State{js: js, stream: stream, prefix: prefix}, nil
}

// subject hashes the key, which may be any text.
func (s *State) subject(table, key string) string {
	return fmt.Sprintf("%s%s.%x", s.prefix, table, sha256.Sum256([]byte(key)))
}

// Put stores a record, for good or for a lifetime, without waiting. Writes keep
// their order. If the store has failed the record is lost; Log.Health says so.
func (s *State) Put(table, key string, record any, lifetime time.Duration) {
	data, _ := jsonx.Marshal(record)
	_, _ = s.js.PublishAsync(s.subject(table, key), data, jetstream.WithMsgTTL(lifetime), jetstream.WithRetryAttempts(0))
}

// Delete removes a record, in order with Put.
func (s *State) Delete(table, key string) { s.Put(table, key, nil, time.Second) }

// Flush waits for the writes made so far.
func (s *State) Flush(ctx context.Context) {
	select {
	case <-s.js.PublishAsyncComplete():
	case <-ctx.Done():
	}
}

// Get reads one record, and reports whether there is one.
func (s *State) Get(ctx context.Context, table, key string, record any) (bool, error) {
	message, err := s.stream.GetLastMsgForSubject(ctx, s.subject(table, key))
	if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && deleted(message) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, jsonx.Unmarshal(message.Data, record)
}

func deleted(message *jetstream.RawStreamMsg) bool { return string(message.Data) == "null" }

// Records reads a whole table.
func Records[T any](ctx context.Context, s *State, table string) ([]T, error) {
	var records []T
	for next := uint64(1); ; {
		messages, err := jetstreamext.GetBatch(ctx, s.js, stateStream, readBatch,
			jetstreamext.GetBatchSeq(next), jetstreamext.GetBatchSubject(s.prefix+table+".*"))
		if err != nil {
			return nil, err
		}
		for message, err := range messages {
			if errors.Is(err, jetstreamext.ErrNoMessages) {
				return records, nil
			}
			var record T
			if err == nil {
				err = jsonx.Unmarshal(message.Data, &record)
			}
			if err != nil {
				return nil, fmt.Errorf("reading the %s records: %w", table, err)
			}
			if next = message.Sequence + 1; !deleted(message) {
				records = append(records, record)
			}
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
}
