package buffers

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/cdp-node/cdp-node/events"
)

// Health says how the store is doing.
type Health struct {
	LastSeq uint64                 `json:"lastSeq"`
	Stored  map[events.Kind]uint64 `json:"-"`                // Since the node started.
	Lost    int64                  `json:"lost,omitempty"`   // Events that the store refused since the node started.
	Gaps    uint64                 `json:"gaps,omitempty"`   // Gap events since the node started.
	Outran  uint64                 `json:"outran,omitempty"` // Events that tabs had no room for.
	Error   string                 `json:"error,omitempty"`
	Events  uint64                 `json:"events"`
	Bytes   uint64                 `json:"bytes"`
}

func (h *Health) count(event *events.Event) {
	h.Stored[event.Kind]++
	if event.Type != events.TypeGap {
		return
	}
	h.Gaps++
	if tab, ok := event.Data.(*events.Target); ok {
		h.Outran += uint64(tab.Dropped)
	}
}

// Health reports on the store.
func (l *Log) Health(ctx context.Context) Health {
	l.mu.Lock()
	health := l.health
	health.Stored = maps.Clone(health.Stored)
	l.mu.Unlock()
	health.LastSeq = l.lastSeq.Load()
	stream, err := l.js.Stream(ctx, events.Stream)
	if err != nil {
		health.Error = cmp.Or(health.Error, err.Error())
		return health
	}
	state := stream.CachedInfo().State
	health.Events, health.Bytes = state.Msgs, state.Bytes
	return health
}

// Failure says why events could not be stored, until a gap event has counted them.
func (l *Log) Failure() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.health.Error
}

// Unstored tells of the events that the store is refusing now. Its ledger can tell of them only once it works again.
func (l *Log) Unstored() []events.Gap {
	lost := l.unnoted.Load()
	if lost == 0 && l.outage.Load() == nil {
		return nil
	}
	return []events.Gap{{Node: l.config.Node, Cause: events.CauseStoreFailure, Missed: uint64(lost), After: l.lastSeq.Load()}}
}

// Audit is what a look through the stores found.
type Audit struct {
	Gaps events.Gaps
	// Partial is set if there was no time to read every event. One that is damaged in place shows only when it is read.
	Partial bool
}

// Audit looks for missing events in the node's store and its copies. It reads their events for up to about a limit of time.
func (l *Log) Audit(ctx context.Context, limit time.Duration) (*Audit, error) {
	stores, err := events.Stores(ctx, l.js)
	if err != nil {
		return nil, err
	}
	audit := &Audit{}
	deadline := time.Now().Add(limit)
	for _, store := range stores {
		span := events.Span{Store: store, OnGap: audit.Gaps.Add}
		whole, err := l.readUntil(ctx, span, deadline)
		if err == nil && !whole {
			audit.Partial = true
			// The ledger and the stream's counts still tell of the rest.
			span.Filter = events.Filter{Node: store.Node, TargetID: events.NoTarget, Kinds: []events.Kind{events.KindNode}}
			_, err = l.readUntil(ctx, span, time.Now().Add(storeTimeout))
		}
		if err != nil {
			return nil, err
		}
	}
	return audit, nil
}

// readUntil reports whether it read a whole span before the deadline.
func (l *Log) readUntil(ctx context.Context, span events.Span, deadline time.Time) (bool, error) {
	for _, err := range events.Scan(ctx, l.js, span) {
		if err != nil || time.Now().After(deadline) {
			return false, err
		}
	}
	return true, nil
}
