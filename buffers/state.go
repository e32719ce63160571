package buffers

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/streams"
)

const stateStream = "STATE"

// State is the STATE stream: the latest record under each key of each table.
// Retention does not touch it.
type State struct {
	js     jetstream.JetStream
	prefix string

	mu          sync.Mutex
	outage      error
	damaged     map[string]string // The table of each subject that could not be read.
	unconfirmed map[string]*write // By subject, the latest write, until the store has acknowledged it.
}

// write is one attempt to store a record.
type write struct {
	subject  string
	data     []byte
	lifetime time.Duration
	done     chan struct{}
	err      error // Set before done closes.
}

func (w *write) end(err error) {
	w.err = err
	close(w.done)
}

func (w *write) failed() bool {
	select {
	case <-w.done:
		return w.err != nil
	default:
		return false
	}
}

// OpenState creates the stream if it is not there.
func OpenState(ctx context.Context, conn *nats.Conn, node string) (*State, error) {
	js, err := newJetStream(conn)
	if err != nil {
		return nil, err
	}
	prefix := "cdp.state." + node + "."
	// A write rolls up the earlier ones. Those that a limit per subject removed would
	// be back after a kill, once the record that deleted them had expired.
	config := jetstream.StreamConfig{Name: stateStream, Subjects: []string{prefix + ">"}, AllowRollup: true, AllowDirect: true, AllowMsgTTL: true}
	// Creating changes nothing if it is there already. An update rewrites the stream's description, which a kill could lose.
	_, err = js.CreateStream(ctx, config)
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		_, err = js.UpdateStream(ctx, config)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the state stream: %w", err)
	}
	return &State{js: js, prefix: prefix, damaged: map[string]string{}, unconfirmed: map[string]*write{}}, nil
}

// subject hashes the key, which may be any text.
func (s *State) subject(table, key string) string {
	return fmt.Sprintf("%s%s.%x", s.prefix, table, sha256.Sum256([]byte(key)))
}

// Store writes a record, for good or for a lifetime, and waits until it is stored. After an error
// the write is not tried again, though one that timed out may have landed.
func (s *State) Store(ctx context.Context, table, key string, record any, lifetime time.Duration) error {
	w := s.begin(table, key, record, lifetime)
	err := s.wait(ctx, w)
	if err != nil {
		s.forget(w)
	}
	return err
}

// Put writes a record, for good or for a lifetime, without waiting. Writes keep their order.
// One that fails is kept in memory, and is tried again by Flush and at the end of an outage.
func (s *State) Put(table, key string, record any, lifetime time.Duration) {
	s.begin(table, key, record, lifetime)
}

// Delete removes a record, as Put writes one.
func (s *State) Delete(table, key string) { s.Put(table, key, nil, time.Second) }

// Flush waits for the writes made so far, and fails unless all of them are stored.
func (s *State) Flush(ctx context.Context) error {
	s.mu.Lock()
	s.resendFailed()
	writes := slices.Collect(maps.Values(s.unconfirmed))
	s.mu.Unlock()
	for _, w := range writes {
		if err := s.wait(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

// SetOutage makes writes fail at once while the store does not answer them. Nil ends that, and stores those of Put.
func (s *State) SetOutage(failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outage = failure
	if failure != nil {
		time.AfterFunc(lastAcks, s.js.CleanupPublisher)
		return
	}
	s.resendFailed()
}

func (s *State) begin(table, key string, record any, lifetime time.Duration) *write {
	data, err := jsonx.Marshal(record)
	if err != nil {
		panic(fmt.Sprintf("a record of the table %s is not JSON: %v", table, err))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.send(s.subject(table, key), data, lifetime)
}

// send starts a write. The caller holds the lock, which keeps writes in order.
func (s *State) send(subject string, data []byte, lifetime time.Duration) *write {
	w := &write{subject: subject, data: data, lifetime: lifetime, done: make(chan struct{})}
	s.unconfirmed[subject] = w
	delete(s.damaged, subject)
	if s.outage != nil {
		w.end(s.outage)
		return w
	}
	message := &nats.Msg{Subject: subject, Data: data, Header: nats.Header{jetstream.MsgRollup: {jetstream.MsgRollupSubject}}}
	ack, err := s.js.PublishMsgAsync(message, jetstream.WithMsgTTL(lifetime), jetstream.WithRetryAttempts(0))
	if err != nil {
		w.end(err)
		return w
	}
	go func() { // The publisher's timeout bounds it.
		select {
		case <-ack.Ok():
			s.forget(w)
			w.end(nil)
		case err := <-ack.Err():
			w.end(err)
		}
	}()
	return w
}

// resendFailed needs the lock held.
func (s *State) resendFailed() {
	for _, w := range s.unconfirmed {
		if w.failed() {
			s.send(w.subject, w.data, w.lifetime)
		}
	}
}

func (s *State) forget(w *write) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unconfirmed[w.subject] == w {
		delete(s.unconfirmed, w.subject)
	}
}

func (s *State) wait(ctx context.Context, w *write) error {
	var err error
	select {
	case <-w.done:
		err = w.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("the store did not take a record: %w", err)
	}
	return nil
}

// Get reads one record, and reports whether there is one. One that cannot be decoded is left at its zero value, and counted.
func (s *State) Get(ctx context.Context, table, key string, record any) (bool, error) {
	message, err := streams.Of(s.js).Last(ctx, stateStream, s.subject(table, key))
	if err != nil || message.Seq == 0 || deleted(message) {
		return false, err
	}
	if err := jsonx.Unmarshal(message.Data, record); err != nil {
		reflect.ValueOf(record).Elem().SetZero()
		s.noteDamage(table, message.Subject, err)
	}
	return true, nil
}

func deleted(message streams.Message) bool { return string(message.Data) == "null" }

// Records reads a whole table. One that cannot be decoded is left out, and counted.
func Records[T any](ctx context.Context, s *State, table string) ([]T, error) {
	latest, err := s.table(ctx, table)
	if err != nil {
		return nil, fmt.Errorf("reading the %s records: %w", table, err)
	}
	var records []T
	for _, message := range latest {
		if deleted(message) {
			continue
		}
		var record T
		if err := jsonx.Unmarshal(message.Data, &record); err != nil {
			s.noteDamage(table, message.Subject, err)
			continue
		}
		records = append(records, record)
	}
	return records, nil
}

// table gives the latest message of each subject. A kill may have come before a roll-up.
func (s *State) table(ctx context.Context, table string) (map[string]streams.Message, error) {
	client, subject := streams.Of(s.js), s.prefix+table+".*"
	latest := map[string]streams.Message{}
	var after, remaining uint64
	for {
		batch, err := client.Fetch(ctx, stateStream, subject, after, readBatch)
		if err != nil {
			return nil, err
		}
		for _, message := range batch.Messages {
			latest[message.Subject] = message
		}
		if len(batch.Messages) > 0 {
			after, remaining = batch.LastSeq(), batch.Remaining()
			continue
		}
		resume, found, err := client.NextReadable(ctx, stateStream, subject, after)
		if err != nil {
			return nil, err
		}
		if remaining > 0 || resume > after {
			s.noteDamage(table, subject, errors.New("the store cannot load it"))
		}
		if !found {
			return latest, nil
		}
		after = resume
	}
}

func (s *State) noteDamage(table, subject string, err error) {
	slog.Error("a saved record is damaged, and was passed over", "table", table, "error", err)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.damaged[subject] = table
}

// Damaged names the tables that had a record which could not be read, and has not been written since.
func (s *State) Damaged() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Compact(slices.Sorted(maps.Values(s.damaged)))
}
