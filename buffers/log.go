// Package buffers owns the node's JetStream streams: EVENTS, which holds all that happened,
// a hub's copies of its workers' events, STATE, which holds what actors rebuild from, and large objects.
//
// Append never blocks. Events are stored in the order of Append, except that a tab which floods falls
// behind all else; its own events keep their order. A read of a tab sees every event of it that was appended
// before the read began. It shows only what the stream has acknowledged, so what a reader was shown survives
// a killed process. No sequence is given out twice, even after a power cut.
package buffers

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/mask"
)

const (
	storeTimeout = 10 * time.Second
	// commitLimit bounds how long a store that hangs can hold up a call's answer.
	commitLimit = 2 * time.Second
	// envelopeBytes is about what the envelope adds to a payload, in memory and on the wire.
	envelopeBytes = 256
)

// Config describes a log.
type Config struct {
	// Node is the name in its subjects.
	Node string
	// Dir is the folder of the server's store. The log keeps its ledgers there.
	Dir       string
	Retention Retention
}

// Retention bounds an event stream. At Bytes the noisiest subjects give way first, and otherwise the oldest events.
type Retention struct {
	Bytes      int64
	Age        time.Duration
	PerSubject int
}

// Log is the EVENTS stream.
type Log struct {
	// Secrets are the node's. They are hidden in every event before it is stored.
	Secrets mask.Secrets

	config   Config
	js       jetstream.JetStream
	store    *store
	progress *progress

	queue        *backlog
	unacked      chan *entry
	unackedBytes atomic.Int64
	lastSeq      atomic.Uint64
	unreported   atomic.Int64  // Lost events that no gap event counts yet.
	unnoted      atomic.Int64  // Lost events that the ledger does not count yet.
	reopened     atomic.Bool   // JetStream has been started anew since the ledger last got a failure.
	unskipped    atomic.Uint64 // A sequence that the stream has yet to skip to, or zero.
	outage       atomic.Pointer[error]
	givingUp     atomic.Pointer[time.Timer] // In an outage, it fails the writes that still wait for their acks.
	stop         chan struct{}
	loops        sync.WaitGroup

	reserved reservation // The writer's own.

	mu       sync.Mutex // Guards the fields below, and each subject.
	subjects map[string]*subject
	ordinals map[cursor]uint64 // Of the cursors that were handed out lately.
	lostEnds []events.Event    // The ends of requests that the store refused, to be appended again.
	copies   []*store
	health   Health
}

// entry is an event on its way to the stream, or a reader waiting behind those.
type entry struct {
	event    events.Event
	payload  jsonx.Raw
	isReader bool
	done     chan struct{} // If set, it is closed once the entry has been stored or has failed.

	subject *subject
	ack     jetstream.PubAckFuture
	err     error
}

func newEntry(event events.Event) *entry {
	if event.Time.IsZero() {
		event.Time = time.Now()
	}
	event.V = events.Version
	event.Time = event.Time.UTC()
	payload, _ := jsonx.Marshal(event.Data) // No payload type can fail.
	return &entry{event: event, payload: payload}
}

func newReader(targetID string, kind events.Kind) *entry {
	return &entry{event: events.Event{TargetID: targetID, Kind: kind}, isReader: true, done: make(chan struct{})}
}

func (e *entry) size() int64 { return int64(len(e.payload)) + envelopeBytes }

func (e *entry) appendJSON(data []byte) []byte {
	stored := e.event
	stored.Data = e.payload
	data, _ = jsonx.Append(data, &stored)
	return data
}

// OpenLog creates the stream, or applies the retention to the one that is there.
func OpenLog(ctx context.Context, conn *nats.Conn, config Config) (*Log, error) {
	js, err := newJetStream(conn)
	if err != nil {
		return nil, err
	}
	store, err := openStore(ctx, js, config, events.Stream, ledgerFile{Node: config.Node, Epoch: newEpoch()})
	if err != nil {
		return nil, err
	}
	progress, lastRun := openProgress(config.Dir)
	l := &Log{
		progress: progress,
		config:   config,
		js:       js,
		store:    store,
		queue:    newBacklog(progress.begin),
		unacked:  make(chan *entry, maxUnacked),
		stop:     make(chan struct{}),
		subjects: map[string]*subject{},
		ordinals: map[cursor]uint64{},
		health:   Health{Stored: map[events.Kind]uint64{}},
	}
	lastSeq, err := l.resume(ctx, lastRun)
	if err != nil {
		progress.close()
		return nil, err
	}
	l.lastSeq.Store(lastSeq)
	l.loops.Go(l.writeLoop)
	l.loops.Go(l.ackLoop)
	return l, nil
}

func newJetStream(conn *nats.Conn) (jetstream.JetStream, error) {
	return jetstream.New(conn, jetstream.WithPublishAsyncTimeout(storeTimeout))
}

// Node is the name in this log's subjects.
func (l *Log) Node() string { return l.config.Node }

// JetStream reads the log from within the node.
func (l *Log) JetStream() jetstream.JetStream { return l.js }

// Append stores an event, whose Data must not change afterwards. It returns the
// event as readers will see it, but for its id and place.
func (l *Log) Append(event events.Event) events.Event {
	e := l.prepare(event)
	prepared := e.event
	l.queue.push(e)
	return prepared
}

// Commit is Append, but returns only once the event would survive a kill, or has failed to be stored.
// It waits even if ctx has ended, since a call that was cancelled is recorded too.
func (l *Log) Commit(ctx context.Context, event events.Event) error {
	e := l.prepare(event)
	e.done = make(chan struct{})
	l.queue.push(e)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitLimit)
	defer cancel()
	return l.wait(ctx, e)
}

// Preview gives an event as readers would see it, and stores nothing.
func (l *Log) Preview(event events.Event) events.Event { return l.prepare(event).event }

func (l *Log) prepare(event events.Event) *entry {
	event.Node = l.config.Node
	event.Data = l.Secrets.Value(event.Data)
	return newEntry(event)
}

// Sync waits until all that was appended has been stored, or has failed to be.
func (l *Log) Sync(ctx context.Context) error { return l.SyncFor(ctx, events.Filter{}) }

// SyncLanes is Sync for the events of lanes and calls, which wait for no flooding tab.
func (l *Log) SyncLanes(ctx context.Context) error {
	return l.SyncFor(ctx, events.Filter{TargetID: events.NoTarget})
}

// SyncFor is Sync, except that it waits for no flooding tab outside the filter's lane or tab.
func (l *Log) SyncFor(ctx context.Context, filter events.Filter) error {
	readers := []*entry{newReader("", events.KindNode)}
	for _, targetID := range l.queue.tabsBehind(filter) {
		readers = append(readers, newReader(targetID, events.KindTarget))
	}
	for _, reader := range readers {
		l.queue.push(reader)
	}
	for _, reader := range readers {
		if err := l.wait(ctx, reader); err != nil {
			return err
		}
	}
	return nil
}

// await waits behind a tab's queued events, and returns one of its subjects with the past loaded.
func (l *Log) await(ctx context.Context, targetID string, kind events.Kind) (*subject, error) {
	reader := newReader(targetID, kind)
	l.queue.push(reader)
	if err := l.wait(ctx, reader); err != nil {
		return nil, err
	}
	return reader.subject, nil
}

func (l *Log) wait(ctx context.Context, e *entry) error {
	select {
	case <-e.done:
		if e.err != nil {
			return fault.New(fault.Internal, "the event store does not work: %v", e.err).
				Next("call again; cdp-node status says how the store is doing")
		}
		return nil
	case <-l.stop:
		return fault.New(fault.NodeLost, "the node is stopping").Next("call again")
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close stores what is queued, and stops. If that fails, the next start tells of it as of a kill.
func (l *Log) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	err := l.Sync(ctx)
	close(l.stop)
	l.loops.Wait()
	l.progress.close()
	if err == nil && l.unreported.Load() == 0 && l.unskipped.Load() == 0 {
		l.markClosed(l.lastSeq.Load())
	}
}
