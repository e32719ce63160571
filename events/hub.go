package events

import (
	"context"
	"sort"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// windowBytes bounds the newest events of one store that a hub keeps.
	windowBytes = 2 << 20
	// hubReaders is how many of a hub's feeds may read the store at once.
	hubReaders = 4
	// pacePerFeed spaces a hub's rounds by the number of its feeds, so that all
	// together cost about as much as one. A lone feed is never kept waiting.
	pacePerFeed = time.Millisecond
	maxPace     = 100 * time.Millisecond
)

// Hub lets the many feeds of one server share one read of each new event. A
// feed that falls behind reads the store by itself. An idle hub costs nothing.
type Hub struct {
	conn    *nats.Conn
	readers chan struct{}

	joining sync.Mutex // Held while the pump starts or stops.
	stop    func()

	mu      sync.Mutex
	feeds   int
	windows map[string]*window // By stream.
	changed chan struct{}
}

// window is all the events of a store in (after, upTo].
type window struct {
	epoch       string
	after, upTo uint64
	entries     []*Entry // Only appended to, so feeds may keep a slice of it.
	bytes       int
}

// NewHub makes a hub, which runs only while it has feeds.
func NewHub(conn *nats.Conn) *Hub {
	return &Hub{conn: conn, readers: make(chan struct{}, hubReaders), windows: map[string]*window{}, changed: make(chan struct{})}
}

// Follow is the package's Follow. The feed must be closed.
func (h *Hub) Follow(ctx context.Context, options Options) (*Feed, error) {
	feed, err := Follow(ctx, h.conn, options)
	if err != nil {
		return nil, err
	}
	h.joining.Lock()
	defer h.joining.Unlock()
	if h.count(1) == 1 {
		ctx, cancel := context.WithCancel(context.Background())
		var pump sync.WaitGroup
		pump.Go(func() { h.pump(ctx) })
		h.stop = func() {
			cancel()
			pump.Wait()
		}
	}
	feed.hub = h
	return feed, nil
}

// Feeds counts the open feeds.
func (h *Hub) Feeds() int { return h.count(0) }

func (h *Hub) count(change int) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.feeds += change
	return h.feeds
}

func (h *Hub) leave() {
	h.joining.Lock()
	defer h.joining.Unlock()
	if h.count(-1) == 0 {
		h.stop()
	}
}

// pump keeps the windows full. While it cannot, there are none, and each feed finds out why for itself.
func (h *Hub) pump(ctx context.Context) {
	for ; ctx.Err() == nil; sleep(ctx, surveyEvery) {
		if feed, err := Follow(ctx, h.conn, Options{}); err == nil {
			h.relay(ctx, feed)
			feed.Close()
		}
		h.change(func() { clear(h.windows) })
	}
}

func (h *Hub) relay(ctx context.Context, feed *Feed) {
	h.change(func() {
		for _, s := range feed.sources {
			h.windows[s.scan.store.Stream] = &window{epoch: s.scan.store.Epoch, after: s.scan.read, upTo: s.scan.read}
		}
	})
	for feed.await(ctx) == nil {
		drained := true
		h.change(func() {
			for _, s := range feed.sources {
				drained = drained && (s.scan.previous == nil || s.scan.previous.remaining == 0)
				h.extend(s)
			}
		})
		if drained {
			sleep(ctx, min(time.Duration(h.Feeds()-1)*pacePerFeed, maxPace))
		}
	}
}

// extend moves a source's queue into its window.
func (h *Hub) extend(s *source) {
	store := s.scan.store
	w := h.windows[store.Stream]
	for _, entry := range s.queue {
		if w == nil || entry.Seq != w.upTo+1 {
			w = &window{epoch: store.Epoch, after: entry.Seq - 1}
			h.windows[store.Stream] = w
		}
		w.add(entry)
	}
	s.queue = nil
}

func (w *window) add(entry *Entry) {
	w.entries = append(w.entries, entry)
	w.upTo = entry.Seq
	w.bytes += len(entry.stored)
	for w.bytes > windowBytes {
		oldest := w.entries[0]
		w.entries = w.entries[1:]
		w.after = oldest.Seq
		w.bytes -= len(oldest.stored)
	}
}

func (h *Hub) change(apply func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	apply()
	close(h.changed)
	h.changed = make(chan struct{})
}

func (h *Hub) nextChange() <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.changed
}

// after gives a store's events after seq, if the hub holds them all.
func (h *Hub) after(store Store, seq uint64) (entries []*Entry, upTo uint64, held bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	w := h.windows[store.Stream]
	if w == nil || w.epoch != store.Epoch || seq < w.after {
		return nil, 0, false
	}
	first := sort.Search(len(w.entries), func(i int) bool { return w.entries[i].Seq > seq })
	return w.entries[first:], max(seq, w.upTo), true
}

func sleep(ctx context.Context, d time.Duration) {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
}
