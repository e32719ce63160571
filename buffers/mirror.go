package buffers

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/streams"
)

// Origin is what a worker tells its hub of its store, with each hello.
type Origin struct {
	Run     string `json:"run"` // Changes each time the store is opened.
	LastSeq uint64 `json:"lastSeq"`
}

// Origin describes this log now.
func (l *Log) Origin() Origin { return Origin{Run: l.store.ledger().Run, LastSeq: l.lastSeq.Load()} }

// MirrorConfig says how a hub reaches its workers' stores.
type MirrorConfig struct {
	// Conn is linked to the workers.
	Conn *nats.Conn
	// Inbox gives the start of the reply subjects that a worker may publish to.
	Inbox func(node string) string
	// IsWorker reports whether a node may still have events for the hub.
	IsWorker func(node string) bool
	// Silence is how long a worker may go unheard before readers are told.
	Silence time.Duration
}

// Mirrors keeps a hub's copies of its workers' events, with the same sequences, under the hub's retention.
// Nothing but retention takes from a copy: when a worker comes back with another store, or with less, a further one begins.
//
// The hub pulls the events itself. A JetStream mirror takes up to 40 seconds to resume, and cannot tell one store from the next.
type Mirrors struct {
	log    *Log
	config MirrorConfig
	ctx    context.Context
	cancel context.CancelFunc
	loops  sync.WaitGroup

	mu      sync.Mutex
	copiers map[string]*copier
}

// OpenMirrors opens the copies that are there. Until a worker is heard, readers are told that its copy may be behind.
func (l *Log) OpenMirrors(ctx context.Context, config MirrorConfig) (*Mirrors, error) {
	m := &Mirrors{log: l, config: config, copiers: map[string]*copier{}}
	m.ctx, m.cancel = context.WithCancel(context.WithoutCancel(ctx))
	found, err := l.findCopies(ctx)
	if err != nil {
		return nil, err
	}
	for _, c := range found {
		worker, err := m.copierOf(c.ledger.Node)
		if err == nil {
			err = worker.openCopy(ctx, c.stream, c.ledger)
		}
		if err != nil {
			slog.Error("a copy of a worker's events did not open", "stream", c.stream, "error", err)
		}
	}
	for _, worker := range m.copiers {
		worker.showSilence(ctx)
		m.loops.Go(func() { worker.run(m.ctx) })
	}
	return m, nil
}

type foundCopy struct {
	stream string
	ledger ledgerFile // What a new ledger of it would say.
}

// findCopies lists the copies that have a stream or a ledger, the oldest generation first.
func (l *Log) findCopies(ctx context.Context) ([]foundCopy, error) {
	stores, err := events.Stores(ctx, l.js)
	if err != nil {
		return nil, err
	}
	byStream := map[string]ledgerFile{}
	files, _ := os.ReadDir(filepath.Join(l.config.Dir, ledgerFolder)) // A new home has no such folder.
	for _, file := range files {
		stream, isLedger := strings.CutSuffix(file.Name(), ".json")
		if !isLedger || !strings.HasPrefix(stream, events.Stream+"_") {
			continue
		}
		if saved := readLedger(ledgerPath(l.config.Dir, stream)); saved.Node != "" {
			byStream[stream] = ledgerFile{Node: saved.Node, Epoch: saved.Epoch, Origin: saved.Origin, Ledger: streams.Ledger{Start: saved.Start}}
		}
	}
	for _, store := range stores {
		if store.IsCopy() && byStream[store.Stream].Epoch != store.Epoch {
			byStream[store.Stream] = ledgerFile{Node: store.Node, Epoch: store.Epoch, Origin: store.Epoch}
		}
	}
	var found []foundCopy
	for stream, ledger := range byStream {
		ledger.Generation = generationOf(stream, ledger.Node)
		found = append(found, foundCopy{stream, ledger})
	}
	slices.SortFunc(found, func(a, b foundCopy) int { return a.ledger.Generation - b.ledger.Generation })
	return found, nil
}

// copyName is EVENTS_NODE for a worker's first copy, and EVENTS_NODE~1 and so on for later ones.
func copyName(node string, generation int) string {
	if generation == 0 {
		return events.Stream + "_" + node
	}
	return fmt.Sprintf("%s_%s~%d", events.Stream, node, generation)
}

func generationOf(stream, node string) (generation int) {
	_, _ = fmt.Sscanf(strings.TrimPrefix(stream, copyName(node, 0)), "~%d", &generation)
	return generation
}

// copierOf needs the lock held, unless no loop has started.
func (m *Mirrors) copierOf(node string) (*copier, error) {
	if worker := m.copiers[node]; worker != nil {
		return worker, nil
	}
	worker, err := newCopier(m.log, m.config, node)
	if err == nil {
		m.copiers[node] = worker
	}
	return worker, err
}

// Heard takes a worker's hello. It does not block.
func (m *Mirrors) Heard(node string, origin Origin) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ctx.Err() != nil {
		return
	}
	isNew := m.copiers[node] == nil
	worker, err := m.copierOf(node)
	if err != nil {
		slog.Error("a worker's events are not copied", "worker", node, "error", err)
		return
	}
	worker.heard(origin)
	if isNew {
		m.loops.Go(func() { worker.run(m.ctx) })
	}
}

// Await reports whether a worker's copy got all that the worker had stored at the call, before ctx ended.
func (m *Mirrors) Await(ctx context.Context, node string) bool {
	m.mu.Lock()
	worker := m.copiers[node]
	m.mu.Unlock()
	if worker == nil {
		return false
	}
	select {
	case <-worker.requestRound():
		return true
	case <-ctx.Done():
		return false
	}
}

// Close stops the copying.
func (m *Mirrors) Close() {
	m.mu.Lock()
	m.cancel()
	m.mu.Unlock()
	m.loops.Wait()
}

// Whereabouts says where the events of a tab or a lane are.
type Whereabouts struct {
	// Node is this one, or a worker of which it has a copy. It is empty if none has them.
	Node string
	// HubOnly is set if that worker has lost some or all of them with an earlier store.
	HubOnly bool
}

// FindTab finds the node whose events include a tab's.
func (l *Log) FindTab(ctx context.Context, targetID string) Whereabouts {
	stores, _ := events.Stores(ctx, l.js)
	for i, store := range slices.Backward(stores) {
		if l.hasTab(ctx, store, targetID) {
			return Whereabouts{Node: store.Node, HubOnly: isSuperseded(stores, i)}
		}
	}
	return Whereabouts{}
}

func (l *Log) hasTab(ctx context.Context, store events.Store, targetID string) bool {
	found, _ := events.ReadStream(ctx, l.js, store.Stream, events.Subject(store.Node, targetID, "*"), 0, 1)
	return len(found) > 0
}

func isSuperseded(stores []events.Store, i int) bool {
	return i+1 < len(stores) && stores[i+1].Node == stores[i].Node
}

// FindLane finds the node that last had a lane of this name.
func (l *Log) FindLane(ctx context.Context, lane string) Whereabouts {
	stores, _ := events.Stores(ctx, l.js)
	var last events.Event
	hubOnly := map[string]bool{}
	for i, store := range stores {
		span := events.Span{Store: store, Filter: events.Filter{Lane: lane, Kinds: []events.Kind{events.KindLane}}}
		for entry, err := range events.Scan(ctx, l.js, span) {
			if err != nil {
				break
			}
			hubOnly[store.Node] = hubOnly[store.Node] || isSuperseded(stores, i)
			if entry.Time.After(last.Time) {
				last = entry.Event
			}
		}
	}
	return Whereabouts{Node: last.Node, HubOnly: hubOnly[last.Node]}
}

// HasEarlierEpochs reports whether the hub has more than one copy of a worker. It does not block.
func (m *Mirrors) HasEarlierEpochs(node string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.copiers[node] != nil && m.copiers[node].generations.Load() > 1
}
