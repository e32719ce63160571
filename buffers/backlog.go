package buffers

import (
	"bytes"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

const (
	// Past these, events are packed. A page can log faster than a busy machine stores.
	maxLoose      = 2048
	maxLooseBytes = 4 << 20
	packBytes     = 256 << 10
	// Past this, a page's console and network events are counted and recorded as a gap.
	maxBacklogBytes = 64 << 20
)

// backlog is the entries that wait for the store, in order. Packed, a line of a flood takes some 20 bytes.
type backlog struct {
	ready chan struct{} // Holds a token while there may be something to pop.

	mu      sync.Mutex
	entries []*entry
	bytes   int64
	open    []byte // The newest events, as lines of JSON that are not yet a pack.
}

// push reports false if there was no room.
func (b *backlog) push(e *entry) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.signal()
	switch kind := e.event.Kind; {
	case e.reader != nil || b.open == nil && len(b.entries) < maxLoose && b.bytes < maxLooseBytes:
		b.seal()
		b.entries, b.bytes = append(b.entries, e), b.bytes+e.size()
	case b.bytes > maxBacklogBytes && (kind == events.KindConsole || kind == events.KindNetwork || kind == events.KindWebSocket):
		return false
	default:
		if b.open = append(e.appendJSON(b.open), '\n'); len(b.open) > packBytes {
			b.seal()
		}
	}
	return true
}

func (b *backlog) seal() {
	if b.open != nil {
		pack := &entry{payload: bytes.Clone(s2.Encode(nil, b.open)), packed: true}
		b.entries, b.bytes, b.open = append(b.entries, pack), b.bytes+pack.size(), nil
	}
}

func (b *backlog) signal() {
	select {
	case b.ready <- struct{}{}:
	default:
	}
}

// pop gives the oldest entry, or those of the oldest pack.
func (b *backlog) pop() []*entry {
	b.mu.Lock()
	if len(b.entries) == 0 {
		b.seal()
	}
	if len(b.entries) == 0 {
		b.mu.Unlock()
		return nil
	}
	first := b.entries[0]
	b.entries[0], b.entries, b.bytes = nil, b.entries[1:], b.bytes-first.size()
	if len(b.entries) > 0 || b.open != nil {
		b.signal()
	}
	b.mu.Unlock()
	if first.packed {
		return unpack(first.payload)
	}
	return []*entry{first}
}

func unpack(pack []byte) (entries []*entry) {
	lines, _ := s2.Decode(nil, pack) // Neither can fail on what push wrote.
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

// crowded reports whether push is close to refusing.
func (b *backlog) crowded() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.bytes > maxBacklogBytes/2
}
