package events

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// source is one node's events in a feed. A hub has a store for each epoch of a worker, and the feed reads those in turn.
type source struct {
	scan  *scanner
	later []Store // The epochs after the one being read.
	done  bool    // The last scan has ended.

	delivered uint64 // The cursor.
	queue     []*Entry
}

func (s *source) pop() *Entry {
	entry := s.queue[0]
	s.queue = s.queue[1:]
	if len(s.queue) == 0 {
		s.queue = nil
	}
	s.delivered = entry.Seq
	return entry
}

func nodesOf(stores []Store) []string {
	var nodes []string
	for _, store := range stores {
		nodes = append(nodes, store.Node)
	}
	return slices.Compact(nodes)
}

func storesOf(stores []Store, node string) []Store {
	return slices.DeleteFunc(slices.Clone(stores), func(store Store) bool { return store.Node != node })
}

// locate drops the epochs that end before a position, and refuses a position in none of them.
func locate(epochs []Store, p Position) ([]Store, error) {
	i := len(epochs) - 1 // A plain number is a place in the present epoch.
	if p.Epoch != "" {
		i = slices.IndexFunc(epochs, func(store Store) bool { return store.Epoch == p.Epoch })
	} else if p.Seq == 0 {
		i = 0
	}
	// A copy may have yet to get what its worker has already given to the reader.
	if i >= 0 && (p.Seq <= epochs[i].Reach() || epochs[i].IsCopy() && p.Epoch != "") {
		return epochs[i:], nil
	}
	newest := epochs[len(epochs)-1]
	end := Cursor{{Seq: newest.LastSeq, Epoch: newest.Epoch}}
	const refusal = "cursor %s is from another store, or one that was deleted: that of %s ends at %s"
	return nil, fault.New(fault.Conflict, refusal, Cursor{p}, newest.Node, end).
		Next("give cursor 0 to read this store from the beginning, or none for new events only")
}

func (f *Feed) addSource(ctx context.Context, epochs []Store, from Position) error {
	epochs, err := locate(epochs, from)
	if err != nil {
		return err
	}
	s := &source{}
	if err := f.open(ctx, s, epochs, from.Seq); err != nil {
		return err
	}
	f.sources = append(f.sources, s)
	return nil
}

// open starts a source on the first of some epochs.
func (f *Feed) open(ctx context.Context, s *source, epochs []Store, after uint64) error {
	scan := newScanner(f.client, Span{Store: epochs[0], Filter: f.options.Filter, After: after, OnGap: f.options.OnGap})
	scan.bounded = f.options.NoFollow || len(epochs) > 1
	if err := scan.losses.begin(ctx); err != nil {
		return err
	}
	s.scan, s.later = scan, epochs[1:]
	s.delivered = scan.read
	return nil
}

// advance queues a source's next events, and reports whether it got any further. Its queue must be empty.
func (f *Feed) advance(ctx context.Context, s *source) (bool, error) {
	s.delivered = s.scan.read
	if s.done {
		return false, nil
	}
	if s.scan.ended() {
		if err := s.scan.losses.finish(ctx); err != nil {
			return false, err
		}
		if len(s.later) == 0 {
			s.done = true
			return false, nil
		}
		return true, f.open(ctx, s, s.later, 0)
	}
	var err error
	s.queue, err = f.read(ctx, s.scan)
	return s.scan.read > s.delivered, err
}

// read takes a scan's next events from the hub if that has them, and else from the store.
func (f *Feed) read(ctx context.Context, scan *scanner) ([]*Entry, error) {
	if f.hub == nil {
		return scan.next(ctx)
	}
	if entries, upTo, held := f.hub.after(scan.store, scan.read); held && !scan.bounded {
		scan.previous = &fetched{}
		return scan.accept(ctx, entries, upTo)
	}
	select {
	case f.hub.readers <- struct{}{}:
		defer func() { <-f.hub.readers }()
		return scan.next(ctx)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

var errStarting = errors.New("the node is still opening its store")

// survey takes in new stores, notices one that was replaced, and tells of what each has lost.
func (f *Feed) survey(ctx context.Context) error {
	stores, err := f.client.List(ctx)
	if err != nil {
		return err
	}
	nodes := nodesOf(stores)
	for _, node := range nodes {
		epochs := storesOf(stores, node)
		i := slices.IndexFunc(f.sources, func(s *source) bool { return s.scan.store.Node == node })
		if i >= 0 {
			err = f.update(ctx, f.sources[i], epochs)
		} else if f.wants(node) {
			err = f.addSource(ctx, epochs, Position{})
		}
		if err != nil {
			return err
		}
	}
	// A copy that was removed has no more to give.
	first := f.sources[0]
	f.sources = slices.DeleteFunc(f.sources, func(s *source) bool { return s != first && !slices.Contains(nodes, s.scan.store.Node) })
	f.surveyed = time.Now()
	return nil
}

func (f *Feed) update(ctx context.Context, s *source, epochs []Store) error {
	scan := s.scan
	if epochs[0].Epoch == scan.store.Epoch && epochs[0].Ledger == nil && scan.store.Ledger != nil {
		return errStarting
	}
	epochs, err := locate(epochs, f.position(s))
	if err != nil {
		return err
	}
	scan.store, s.later = epochs[0], epochs[1:]
	scan.bounded, scan.end = len(s.later) > 0, scan.store.LastSeq
	if err := scan.losses.checkLedger(ctx, scan.read); err != nil {
		return err
	}
	return scan.losses.readOverruns(ctx)
}
