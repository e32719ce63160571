package buffers

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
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

	mu     sync.Mutex
	outage bool
	unsure map[string]write // By subject, the latest of the writes that may not be stored yet.
}

type write struct {
	data     []byte
	lifetime time.Duration
}

// OpenState creates the stream if it is not there.
func OpenState(ctx context.Context, conn *nats.Conn, node string) (*State, error) {
	js, err := jetstream.New(conn, jetstream.WithPublishAsyncTimeout(storeTimeout))
	if err != nil {
		return nil, err
	}
	prefix := "cdp.state." + node + "."
	// A write rolls up the earlier ones. Those that a limit per subject removed would
	// be back after a kill, once the record that deleted them had expired.
	stream, err := js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name: stateStream, Subjects: []string{prefix + ">"}, AllowRollup: true, AllowDirect: true, AllowMsgTTL: true,
	})
	if err != nil {
		return nil, fmt.Errorf("opening the state stream: %w", err)
	}
	return &State{js: js, stream: stream, prefix: prefix, unsure: map[string]write{}}, nil
}

// subject hashes the key, which may be any text.
func (s *State) subject(table, key string) string {
	return fmt.Sprintf("%s%s.%x", s.prefix, table, sha256.Sum256([]byte(key)))
}

// Put stores a record, for good or for a lifetime, without waiting. Writes keep
// their order.
func (s *State) Put(table, key string, record any, lifetime time.Duration) {
	data, _ := jsonx.Marshal(record)
	subject, w := s.subject(table, key), write{data, lifetime}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.outage && s.js.PublishAsyncPending() == 0 {
		clear(s.unsure)
	}
	if s.unsure[subject] = w; !s.outage {
		s.send(subject, w)
	}
}

func (s *State) send(subject string, w write) {
	message := &nats.Msg{Subject: subject, Data: w.data, Header: nats.Header{jetstream.MsgRollup: {jetstream.MsgRollupSubject}}}
	_, _ = s.js.PublishMsgAsync(message, jetstream.WithMsgTTL(w.lifetime), jetstream.WithRetryAttempts(0))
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
func Records[T any](ctx context.Context, s *State, table string) (records []T, err error) {
	latest, err := s.table(ctx, table)
	for _, message := range latest {
		var record T
		if !deleted(message) {
			err = errors.Join(err, jsonx.Unmarshal(message.Data, &record))
			records = append(records, record)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading the %s records: %w", table, err)
	}
	return records, nil
}

// table gives the latest message of each subject. A kill may have come before a roll-up.
func (s *State) table(ctx context.Context, table string) (map[string]*jetstream.RawStreamMsg, error) {
	latest := map[string]*jetstream.RawStreamMsg{}
	for next := uint64(1); ctx.Err() == nil; {
		messages, err := jetstreamext.GetBatch(ctx, s.js, stateStream, readBatch,
			jetstreamext.GetBatchSeq(next), jetstreamext.GetBatchSubject(s.prefix+table+".*"))
		if err != nil {
			return nil, err
		}
		for message, err := range messages {
			if errors.Is(err, jetstreamext.ErrNoMessages) {
				return latest, nil
			}
			if err != nil {
				return nil, err
			}
			next, latest[message.Subject] = message.Sequence+1, message
		}
	}
	return nil, ctx.Err()
}
