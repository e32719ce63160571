// Package buffers owns the node's JetStream streams: EVENTS, which holds all
// that happened, STATE, which holds what actors rebuild from, and large objects.
//
// Append never blocks. Events are stored in the order of Append. A read sees
// every event that was appended before it began, and shows only what the stream
// has acknowledged, so what a reader was shown survives a killed process.
package buffers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/mask"
)

const (
	maxUnacked   = 1024
	storeTimeout = 10 * time.Second
	// minPayloadBytes is about what the envelope adds, in memory and on the wire.
	minPayloadBytes = 256
	// journalDelay is how long a call's events wait for company. Sent at once, they
	// would wake every subscriber in the middle of a call that takes less than that.
	journalDelay = 50 * time.Millisecond
)

// Retention bounds the EVENTS stream. The oldest events go first.
type Retention struct {
	Bytes      int64
	Age        time.Duration
	PerSubject int
}

// Log is the EVENTS stream.
type Log struct {
	// Secrets are the node's. They are hidden in every event before it is stored.
	Secrets mask.Secrets

	node      string
	js        jetstream.JetStream
	stream    jetstream.Stream
	retention Retention
	origin    Origin

	queue      backlog
	unacked    chan *entry
	unreported atomic.Int64 // Lost events that no gap event counts yet.
	outage     atomic.Pointer[error]
	stop       chan struct{}
	loops      sync.WaitGroup

	mu       sync.Mutex // Guards the fields below, and each subject.
	subjects map[string]*subject
	ordinals map[cursor]uint64 // Of the cursors that were handed out lately.
	health   Health
}

// Health says how the store is doing.
type Health struct {
	LastSeq uint64                 `json:"lastSeq"`
	Stored  map[events.Kind]uint64 `json:"-"`                // Since the node started.
	Lost    int64                  `json:"lost,omitempty"`   // Since the node started.
	Gaps    uint64                 `json:"gaps,omitempty"`   // Gap events since the node started.
	Outran  uint64                 `json:"outran,omitempty"` // Events that tabs had no room for.
	Error   string                 `json:"error,omitempty"`
	Events  uint64                 `json:"events"`
	Bytes   uint64                 `json:"bytes"`
}

func (h *Health) count(event *events.Event) {
	if h.Stored[event.Kind]++; event.Type == events.TypeGap {
		h.Gaps++
		if tab, ok := event.Data.(*events.Target); ok {
			h.Outran += uint64(tab.Dropped)
		}
	}
}

// entry is an event on its way to the stream, or a reader waiting behind those.
type entry struct {
	event   events.Event
	payload jsonx.Raw
	packed  bool // The payload is many events, compressed.
	subject *subject
	ack     jetstream.PubAckFuture
	err     error
	reader  chan struct{}
}

// OpenLog creates the stream, or applies the retention to the one that is there.
func OpenLog(ctx context.Context, conn *nats.Conn, node string, retention Retention) (*Log, error) {
	js, err := jetstream.New(conn, jetstream.WithPublishAsyncTimeout(storeTimeout))
	if err != nil {
		return nil, err
	}
	// Events go in by a private subject: on the public one, a subscriber that
	// replied would spoil the acks, and one that stalled would slow the node.
	private, public := "cdp.in."+node+".>", "cdp.events."+node+".>"
	stream, err := js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name: events.Stream, Subjects: []string{private}, AllowDirect: true,
		SubjectTransform: &jetstream.SubjectTransformConfig{Source: private, Destination: public},
		RePublish:        &jetstream.RePublish{Source: public, Destination: public},
		MaxBytes:         retention.Bytes, MaxAge: retention.Age, MaxMsgsPerSubject: int64(retention.PerSubject),
		Duplicates: time.Second, Metadata: identify(ctx, js, node),
	})
	if err != nil {
		return nil, fmt.Errorf("opening the event stream: %w", err)
	}
	l := &Log{
		node: node, js: js, stream: stream, retention: retention,
		origin: Origin{stream.CachedInfo().Config.Metadata[events.MetaEpoch], stream.CachedInfo().State.LastSeq, time.Now().UnixMicro()},
		queue:  backlog{ready: make(chan struct{}, 1)}, unacked: make(chan *entry, maxUnacked), stop: make(chan struct{}),
		subjects: map[string]*subject{}, ordinals: map[cursor]uint64{},
		health: Health{LastSeq: stream.CachedInfo().State.LastSeq, Stored: map[events.Kind]uint64{}},
	}
	l.loops.Go(l.publishLoop)
	l.loops.Go(l.ackLoop)
	return l, nil
}

// Node is the name in this log's subjects.
func (l *Log) Node() string { return l.node }

// JetStream reads the log from within the node.
func (l *Log) JetStream() jetstream.JetStream { return l.js }

// Append stores an event, whose Data must not change afterwards. It returns the
// event as readers will see it, but for its id and place.
func (l *Log) Append(event events.Event) events.Event {
	e := l.prepare(event)
	event = e.event
	if !l.queue.push(e) {
		l.lose(errors.New("events came faster than the store took them"))
	}
	return event
}

// Preview gives an event as readers would see it, and stores nothing.
func (l *Log) Preview(event events.Event) events.Event { return l.prepare(event).event }

func (l *Log) prepare(event events.Event) *entry {
	if event.Time.IsZero() {
		event.Time = time.Now()
	}
	event.V, event.Node, event.Time = events.Version, l.node, event.Time.UTC()
	event.Data = l.Secrets.Value(event.Data)
	payload, _ := jsonx.Marshal(event.Data) // No payload type can fail.
	return &entry{event: event, payload: payload}
}

func (e *entry) size() int64 { return int64(len(e.payload)) + minPayloadBytes }

func (e *entry) appendJSON(data []byte) []byte {
	stored := e.event
	stored.Data = e.payload
	data, _ = jsonx.Append(data, &stored)
	return data
}

// Sync waits until all that was appended has been stored, or has failed to be.
func (l *Log) Sync(ctx context.Context) error {
	_, err := l.await(ctx, "", events.KindNode)
	return err
}

// await waits behind the queued events, and returns a subject with its past loaded.
func (l *Log) await(ctx context.Context, targetID string, kind events.Kind) (*subject, error) {
	e := &entry{event: events.Event{TargetID: targetID, Kind: kind}, reader: make(chan struct{})}
	l.queue.push(e)
	select {
	case <-e.reader:
		if e.err != nil {
			return nil, fault.New(fault.Internal, "the event store cannot be read: %v", e.err).Next("call again; cdp-node status says how the store is doing")
		}
		return e.subject, nil
	case <-l.stop:
		return nil, fault.New(fault.NodeLost, "the node is stopping").Next("call again")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Close stores what is queued, and stops.
func (l *Log) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	_ = l.Sync(ctx)
	close(l.stop)
	l.loops.Wait()
}

func (l *Log) publishLoop() {
	defer close(l.unacked)
	sweep := time.NewTicker(subjectIdle / 2)
	defer sweep.Stop()
	var journal []*entry
	var due <-chan time.Time
	flush := func() {
		for _, e := range journal {
			l.forward(e)
		}
		journal, due = nil, nil
	}
	for {
		select {
		case <-l.queue.ready:
			for _, e := range l.queue.pop() {
				switch kind := e.event.Kind; {
				case e.reader == nil && kind == events.KindCall:
					if journal = append(journal, e); due == nil {
						due = time.After(journalDelay)
					}
					continue
				case e.reader == nil || kind != events.KindConsole && kind != events.KindNetwork:
					flush()
				}
				l.forward(e)
			}
		case <-due:
			flush()
		case <-sweep.C:
			l.forgetIdleSubjects()
		case <-l.stop:
			return
		}
	}
}

func (l *Log) forward(e *entry) {
	if e.subject, e.err = l.subjectOf(e.event); e.reader != nil {
		l.unacked <- e
		return
	}
	l.publish(e)
}

func (l *Log) publish(e *entry) {
	if e.err == nil {
		e.subject.ordinal++
		e.event.Ordinal = e.subject.ordinal
	}
	if failure := l.outage.Load(); failure != nil {
		e.err = *failure
	}
	if e.err == nil {
		e.event.ID = uuid.NewString()
		e.ack, e.err = l.js.PublishAsync(e.subject.private, e.appendJSON(make([]byte, 0, e.size()+64)), jetstream.WithRetryAttempts(0))
	}
	l.unacked <- e
}

func (l *Log) ackLoop() {
	for e := range l.unacked {
		if e.reader != nil {
			close(e.reader)
			continue
		}
		if e.err == nil {
			select {
			case ack := <-e.ack.Ok():
				l.stored(e, ack.Sequence)
				continue
			case e.err = <-e.ack.Err():
			}
		}
		if gap, ok := e.event.Data.(*events.Node); ok {
			l.unreported.Add(int64(gap.Dropped))
		}
		l.lose(e.err)
	}
}

func (l *Log) stored(e *entry, seq uint64) {
	e.event.Seq = seq
	l.mu.Lock()
	e.subject.add(e, min(maxTail, l.retention.PerSubject))
	if l.health.LastSeq = seq; e.event.Kind == events.KindTarget && e.event.Type == events.TypeClosed {
		l.dropTails(e.event.TargetID)
	}
	if l.health.count(&e.event); e.event.Kind == events.KindNode && e.event.Type == events.TypeGap && l.unreported.Load() == 0 && l.outage.Load() == nil {
		l.health.Error = ""
	}
	l.mu.Unlock()
	if l.unreported.Load() > 0 && l.outage.Load() == nil && !l.queue.crowded() {
		l.recordGap()
	}
}

func (l *Log) lose(err error) {
	l.unreported.Add(1)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.health.Lost++
	l.health.Error = (*cmp.Or(l.outage.Load(), &err)).Error()
}

// Health reports on the store.
func (l *Log) Health(ctx context.Context) Health {
	l.mu.Lock()
	health := l.health
	health.Stored = maps.Clone(health.Stored)
	l.mu.Unlock()
	if stream, err := l.js.Stream(ctx, events.Stream); err != nil {
		health.Error = cmp.Or(health.Error, err.Error())
	} else {
		health.Events, health.Bytes = stream.CachedInfo().State.Msgs, stream.CachedInfo().State.Bytes
	}
	return health
}

// Failure says why events could not be stored, until a gap event has counted them.
func (l *Log) Failure() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.health.Error
}
