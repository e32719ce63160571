package lane

import (
	"cmp"
	"context"
	"crypto/cipher"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/route"
)

const (
	replayBatch = 1024
	// checkpointEvery bounds how much of the log a start has to search after a kill.
	checkpointEvery = time.Minute
)

// replay is the lanes as their snapshots and later events leave them.
type replay struct {
	key        cipher.AEAD
	open       map[string]*Record
	changed    map[string]bool // The lanes that have changes since their snapshots.
	closed     []closedLane
	lastNumber uint64
}

// closedLane is a lane as it was when it closed.
type closedLane struct {
	record *Record
	reason string
}

func newReplay(key cipher.AEAD, snapshots []*Record) *replay {
	p := &replay{key: key, open: map[string]*Record{}, changed: map[string]bool{}}
	for _, record := range snapshots {
		p.open[record.Name] = record
		p.lastNumber = max(p.lastNumber, record.Number)
	}
	return p
}

// fold applies the events that the snapshots do not include. An event of the
// first release has no number, and its lane's snapshot always includes it.
func (p *replay) fold(history []events.Event) {
	number := func(event events.Event) uint64 { return event.Data.(*events.Lane).Number }
	// The log keeps the order of one subject, and a lane's events have one for each tab.
	slices.SortStableFunc(history, func(a, b events.Event) int { return cmp.Compare(number(a), number(b)) })
	for _, event := range history {
		p.lastNumber = max(p.lastNumber, number(event))
		before := p.open[event.Lane]
		if number(event) == 0 || before != nil && number(event) <= before.Number {
			continue
		}
		c, err := openChange(&event, p.key)
		if err != nil {
			slog.Warn("a change to a lane could not be replayed", "lane", event.Lane, "type", event.Type, "error", err)
			continue
		}
		if after := apply(before, c); after != nil {
			p.open[event.Lane] = after
			p.changed[event.Lane] = true
		} else if before != nil {
			delete(p.open, event.Lane)
			p.closed = append(p.closed, closedLane{before, c.Reason})
		}
	}
}

// rebuild reads the snapshots, and folds in the lane events since the checkpoint.
func (r *Registry) rebuild(ctx context.Context) (*replay, error) {
	snapshots, err := buffers.Records[*Record](ctx, r.config.State, snapshotTable)
	if err != nil {
		return nil, err
	}
	for _, record := range snapshots {
		if record.Routes, err = r.readRoutes(ctx, record); err != nil {
			slog.Warn("a lane's request rules could not be read, and are not in force", "lane", record.Name, "error", err)
		}
	}
	var checkpoint uint64
	if _, err := r.config.State.Get(ctx, checkpointTable, checkpointKey, &checkpoint); err != nil {
		return nil, err
	}
	history, err := readHistory(ctx, r.config.Log, checkpoint)
	if err != nil {
		// A damaged log must not keep the node from starting. The snapshots lack a second at most.
		slog.Warn("the latest changes to lanes could not be read", "error", err)
	}
	lanes := newReplay(r.journal.key, snapshots)
	lanes.fold(history)
	return lanes, nil
}

// readHistory gives the lane events after a sequence. With an error, it gives those that it could read.
func readHistory(ctx context.Context, log *buffers.Log, after uint64) ([]events.Event, error) {
	var history []events.Event
	for {
		batch, err := events.Read(ctx, log.JetStream(), events.Subject(log.Node(), "*", events.KindLane), after, replayBatch)
		if err != nil || len(batch) == 0 {
			return history, err
		}
		history = append(history, batch...)
		after = batch[len(batch)-1].Seq
	}
}

// readRoutes gives the rules of a snapshot.
func (r *Registry) readRoutes(ctx context.Context, record *Record) (route.Rules, error) {
	if record.RoutesMade == 0 {
		return nil, nil
	}
	if r.journal.keyErr != nil {
		return nil, r.journal.keyErr
	}
	var sealed []byte
	found, err := r.config.State.Get(ctx, routeTable, record.Name, &sealed)
	if err != nil || !found {
		return nil, err
	}
	var rules route.Rules
	if err := unseal(r.journal.key, sealed, record.Name, &rules); err != nil {
		return nil, err
	}
	for _, rule := range rules {
		if err := rule.Prepare(); err != nil {
			return nil, fmt.Errorf("rule %s: %w", rule.ID, err)
		}
	}
	return rules, nil
}

// saveSnapshots brings every snapshot up to date, and reports whether all are stored.
func (r *Registry) saveSnapshots(ctx context.Context) bool {
	for _, l := range r.All() {
		if l.unsaved.Load() == 0 {
			continue
		}
		// A lane that has just closed has no snapshot to write.
		if err := l.ask(ctx, (*state).snapshot); err != nil && !fault.Is(err, fault.Canceled) {
			return false
		}
	}
	return r.journal.flush(ctx)
}

// checkpoint saves the snapshots, and records how much of the log they include.
func (r *Registry) checkpoint(ctx context.Context) {
	// This is read first: a change is applied before it is logged, so the snapshots include all up to here.
	included := r.lastSeq(ctx)
	if r.saveSnapshots(ctx) {
		r.journal.state.Put(checkpointTable, checkpointKey, included, 0)
	}
}
