package buffers

import (
	"bytes"
	"runtime"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

const (
	// calmBytes is how much of one tab may wait in the common queue. Past it the tab falls behind the others.
	calmBytes = 256 << 10
	// Past maxLooseBytes, what has fallen behind is compressed, in packs of about packBytes.
	maxLooseBytes = 2 << 20
	packBytes     = 32 << 10
	// These bound what has fallen behind: in memory, and as it will be stored, which is the wait of a read.
	maxHeldBytes   = 24 << 20
	maxBehindBytes = 256 << 20
)

// backlog is the entries that wait for the store. They keep their order, except that a tab with
// more than its share waits in a queue of its own, which is served only when the common one is empty.
type backlog struct {
	ready chan struct{} // Holds a token while there may be something to pop.
	taken func()        // Called for each event that is taken.

	mu     sync.Mutex
	common []*entry
	tabs   map[string]*tabBacklog // Those of which anything waits.
	behind []*tabBacklog          // Those with a queue of their own, in the order in which they are served.
	load   load                   // Of all that are behind.
}

// load is the size of some entries.
type load struct{ held, stored int64 }

func (l *load) add(other load, sign int64) {
	l.held += sign * other.held
	l.stored += sign * other.stored
}

// exceeds reports whether a load is past a multiple of the bounds.
func (l load) exceeds(times float64) bool {
	return float64(l.held) > times*maxHeldBytes || float64(l.stored) > times*maxBehindBytes
}

type tabBacklog struct {
	id, lane    string
	commonBytes int64
	isBehind    bool
	queue       []pack
	open        []byte // The newest events, as lines of JSON that are not yet a pack.
	load        load
	dropped     int             // Events that no gap event counts yet.
	unstarted   map[string]bool // The requests in flight of which no event was taken.
}

// pack is one entry, or many events compressed.
type pack struct {
	entry      *entry
	compressed []byte
	load       load
}

func newBacklog(taken func()) *backlog {
	return &backlog{taken: taken, ready: make(chan struct{}, 1), tabs: map[string]*tabBacklog{}}
}

// tabOf names the tab behind whose events an entry waits. Calls and lanes wait for no page.
func tabOf(e *entry) string {
	if e.event.Kind == events.KindCall || e.event.Kind == events.KindLane {
		return ""
	}
	return e.event.TargetID
}

// push takes an entry, or counts it for a gap event of its tab.
func (b *backlog) push(e *entry) {
	b.mu.Lock()
	b.add(e)
	tab := b.tabs[tabOf(e)]
	crowds := tab != nil && tab.isBehind && len(b.behind) > 1
	b.mu.Unlock()
	b.signal()
	if crowds {
		// Several flooding tabs would keep every processor, and each step of a write would wait out their time slices.
		runtime.Gosched()
	}
}

func (b *backlog) add(e *entry) {
	id := tabOf(e)
	if id == "" {
		b.addCommon(e)
		return
	}
	tab := b.tabs[id]
	if tab == nil {
		tab = &tabBacklog{id: id}
		b.tabs[id] = tab
	}
	if !e.isReader {
		tab.lane = e.event.Lane
	}
	if !tab.isBehind && tab.commonBytes < calmBytes {
		tab.commonBytes += e.size()
		b.addCommon(e)
		return
	}
	if !tab.isBehind {
		tab.isBehind = true
		b.behind = append(b.behind, tab)
	}
	if b.refuses(tab, e) {
		tab.dropped++
		return
	}
	if e.isReader || e.event.Kind.Droppable() && !b.isOverrun(tab) || e.event.Kind == events.KindTarget {
		b.recordGap(tab)
	}
	b.enqueue(tab, e)
}

func (b *backlog) addCommon(e *entry) {
	b.count(e)
	b.common = append(b.common, e)
}

func (b *backlog) count(e *entry) {
	if !e.isReader {
		b.taken()
	}
}

// isOverrun reports whether a tab has to give way: the bounds are reached, and it has at least its share.
// One that has begun to give way goes on until it has room to spare, so that its gaps are few.
func (b *backlog) isOverrun(tab *tabBacklog) bool {
	level := 1.0
	if tab.dropped > 0 {
		level = 0.75
	}
	return b.load.exceeds(level) && tab.load.exceeds(level/float64(len(b.behind)))
}

func (b *backlog) refuses(tab *tabBacklog, e *entry) bool {
	if e.isReader || e.event.Kind == events.KindTarget {
		return false
	}
	if request, ok := e.event.Data.(*events.Request); ok {
		return b.refusesRequest(tab, e.event.Type, request)
	}
	// A page can make any kind in a loop, so even those that are not droppable have a bound.
	return b.isOverrun(tab) && (e.event.Kind.Droppable() || b.load.exceeds(2))
}

// refusesRequest never refuses the end of a request of which something was taken, which would leave it pending.
func (b *backlog) refusesRequest(tab *tabBacklog, eventType string, request *events.Request) bool {
	id := request.RequestID
	begins := eventType == events.TypeRequest && len(request.Redirects) == 0
	refused := b.isOverrun(tab) && (request.Pending || tab.unstarted[id])
	switch {
	case refused && begins:
		if tab.unstarted == nil {
			tab.unstarted = map[string]bool{}
		}
		tab.unstarted[id] = true
	case !refused || !request.Pending:
		delete(tab.unstarted, id)
	}
	return refused
}

func (b *backlog) recordGap(tab *tabBacklog) {
	if tab.dropped == 0 {
		return
	}
	gap := events.Event{Kind: events.KindTarget, Type: events.TypeGap, TargetID: tab.id, Lane: tab.lane, Data: &events.Target{Dropped: tab.dropped}}
	tab.dropped = 0
	b.enqueue(tab, newEntry(gap))
}

func (b *backlog) enqueue(tab *tabBacklog, e *entry) {
	b.count(e)
	if e.isReader || tab.open == nil && b.load.held < maxLooseBytes {
		b.seal(tab)
		b.addPack(tab, pack{entry: e, load: load{held: e.size(), stored: e.size()}})
		return
	}
	tab.open = append(e.appendJSON(tab.open), '\n')
	if len(tab.open) > packBytes {
		b.seal(tab)
	}
}

func (b *backlog) seal(tab *tabBacklog) {
	if tab.open == nil {
		return
	}
	compressed := bytes.Clone(s2.Encode(nil, tab.open))
	b.addPack(tab, pack{compressed: compressed, load: load{held: int64(len(compressed)), stored: int64(len(tab.open))}})
	tab.open = nil
}

func (b *backlog) addPack(tab *tabBacklog, p pack) {
	tab.queue = append(tab.queue, p)
	tab.load.add(p.load, 1)
	b.load.add(p.load, 1)
}

func (b *backlog) signal() {
	select {
	case b.ready <- struct{}{}:
	default:
	}
}

// popCommon gives the oldest entry of the common queue, or nil.
func (b *backlog) popCommon() *entry {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.common) == 0 {
		return nil
	}
	e := b.common[0]
	b.common[0] = nil
	b.common = b.common[1:]
	if tab := b.tabs[tabOf(e)]; tab != nil {
		tab.commonBytes -= e.size()
		b.forgetIfEmpty(tab)
	}
	return e
}

// popBehind gives the oldest entries of the next tab that is behind. It gives none while the common queue has any.
func (b *backlog) popBehind() []*entry {
	p, found := b.nextPack()
	switch {
	case !found:
		return nil
	case p.entry != nil:
		return []*entry{p.entry}
	}
	return unpack(p.compressed)
}

func (b *backlog) nextPack() (pack, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.common) > 0 || len(b.behind) == 0 {
		return pack{}, false
	}
	tab := b.behind[0]
	b.behind = b.behind[1:]
	if len(tab.queue) == 0 {
		b.recordGap(tab)
		b.seal(tab)
	}
	p := tab.queue[0]
	tab.queue[0] = pack{}
	tab.queue = tab.queue[1:]
	tab.load.add(p.load, -1)
	b.load.add(p.load, -1)
	tab.isBehind = len(tab.queue) > 0 || tab.open != nil || tab.dropped > 0
	if tab.isBehind {
		b.behind = append(b.behind, tab)
	}
	b.forgetIfEmpty(tab)
	return p, true
}

func (b *backlog) forgetIfEmpty(tab *tabBacklog) {
	if tab.commonBytes == 0 && !tab.isBehind {
		delete(b.tabs, tab.id)
	}
}

// tabsBehind lists the tabs that have fallen behind and that a filter may pick.
func (b *backlog) tabsBehind(filter events.Filter) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	var ids []string
	for _, tab := range b.behind {
		if (filter.Lane == "" || filter.Lane == tab.lane) && (filter.TargetID == "" || filter.TargetID == tab.id) {
			ids = append(ids, tab.id)
		}
	}
	return ids
}

// unpack cannot fail on what enqueue wrote.
func unpack(compressed []byte) []*entry {
	var entries []*entry
	lines, _ := s2.Decode(nil, compressed)
	for line := range bytes.Lines(lines) {
		e := &entry{}
		e.event.Data = &e.payload
		_ = jsonx.Unmarshal(line, &e.event)
		e.event.Data = events.NewData(e.event.Kind)
		_ = jsonx.Unmarshal(e.payload, e.event.Data)
		entries = append(entries, e)
	}
	return entries
}
