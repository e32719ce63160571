package farm

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// queueLimit is how long a new lane waits for room in a full farm.
const queueLimit = 10 * time.Second

// placedCall is a call's hold on its lane's placement, which keeps that from being forgotten.
type placedCall struct {
	placement // As it was when the call took it.
	worker    *worker
	live      *placement
	isNew     bool
	// lost is what the lane had on a lost worker, if it was reopened for this call.
	lost *placement
}

// take finds or makes a lane's placement. A lane on a lost worker is placed
// anew only if reopen is set. The caller must release what it gets.
func (t *placements) take(ctx context.Context, want placement, reopen bool) (*placedCall, error) {
	limit := time.After(queueLimit)
	for ctx.Err() == nil {
		t.mu.Lock()
		placed, err := t.tryTake(want, reopen)
		changed := t.changed
		t.mu.Unlock()
		if err == nil && placed.isNew {
			// A restarted hub must know of the lane before it acts. With a full disk, calls go on all the same.
			if err := t.state.Flush(ctx); err != nil {
				slog.Warn("a lane's placement is not stored yet", "lane", want.Lane, "error", err)
			}
		}
		if !fault.Is(err, fault.Busy) {
			return placed, err
		}
		select {
		case <-changed:
		case <-limit:
			return nil, err
		case <-ctx.Done():
		}
	}
	return nil, context.Cause(ctx)
}

func (t *placements) tryTake(want placement, reopen bool) (*placedCall, error) {
	placed := &placedCall{live: t.lanes[want.Lane]}
	if old := placed.live; old != nil && reopen && t.workers[old.Node].lost() {
		placed = &placedCall{lost: old}
		want.Isolated = want.Isolated || old.Isolated
		if want.Labels == nil {
			want.Labels = old.Labels
		}
	}
	if placed.live == nil {
		chosen, err := t.choose(want)
		if err != nil {
			return nil, err
		}
		if placed.lost != nil {
			t.giveUp(placed.lost)
		}
		want.Node = chosen.name
		placed.live = &want
		placed.isNew = true
		t.lanes[want.Lane] = placed.live
		chosen.lanes[want.Lane] = placed.live
		t.state.Put(placementTable, want.Lane, placed.live, 0)
	}
	placed.live.calls++
	placed.placement = *placed.live
	placed.worker = t.workers[placed.Node]
	placed.worker.occupy(placed.Lane)
	return placed, nil
}

// choose picks the least loaded worker that has the labels and has room.
func (t *placements) choose(want placement) (*worker, error) {
	if want.Node != "" {
		return t.worker(want.Node), nil
	}
	members := t.roster.All()
	var best *worker
	anySuitable := false
	anyUnheard := false
	for _, w := range t.workers {
		member, isMember := members[w.name]
		switch {
		case w.lost() || !isMember && w.peer != nil:
		case !w.known():
			anyUnheard = true
		case w.hasLabels(want.Labels):
			anySuitable = true
			if !member.Draining && w.hasRoom() && w.isBetterThan(best) {
				best = w
			}
		}
	}
	switch {
	case best != nil:
		return best, nil
	case anySuitable:
		return nil, fault.New(fault.Busy, "every suitable worker is full or draining").
			Next("close a lane with browser_lane, add a worker, or try again later")
	case len(want.Labels) > 0 && !anyUnheard:
		return nil, fault.New(fault.NotFound, "no worker that is up has the labels %q", want.Labels).
			Next("cdp-node status lists the workers and their labels")
	}
	return nil, fault.New(fault.Busy, "the farm has no worker that is up").
		Next("start one with cdp-node serve --join; cdp-node status lists them")
}

func (w *worker) load() int { return len(w.occupants) }

// occupy counts a lane as one that has tabs and is in use.
func (w *worker) occupy(lane string) {
	w.occupants[lane] = true
	delete(w.evictable, lane)
}

func (w *worker) vacate(lane string) {
	delete(w.occupants, lane)
	delete(w.evictable, lane)
}

// hasRoom is false also for a worker that has yet to close the lanes that it lost.
func (w *worker) hasRoom() bool {
	return len(w.orphans) == 0 && w.load()-len(w.evictable) < w.hello.MaxLanes
}

func (w *worker) mustEvict() bool { return w.load() >= w.hello.MaxLanes }

func (w *worker) hasLabels(wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(label string) bool { return !slices.Contains(w.hello.Status.Labels, label) })
}

// isBetterThan prefers a worker that need evict no lane. Lanes without tabs decide between equal loads, since they may yet get some.
func (w *worker) isBetterThan(other *worker) bool {
	if other == nil {
		return true
	}
	if w.mustEvict() != other.mustEvict() {
		return other.mustEvict()
	}
	return cmp.Or(cmp.Compare(w.load(), other.load()), cmp.Compare(len(w.lanes), len(other.lanes)), cmp.Compare(w.name, other.name)) < 0
}

// outcome is what a call did to its lane.
type outcome struct {
	tab       string // The one that the result named, if any.
	isCurrent bool   // That is now the lane's tab.
	closed    bool   // The lane is no more.
}

// release ends a call's hold.
func (t *placements) release(placed *placedCall, did outcome) {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := placed.live
	p.calls--
	p.used = time.Now()
	if did.tab != "" {
		t.noteTab(did.tab, p.Node)
	}
	switch {
	case t.lanes[p.Lane] != p:
	case did.closed && placed.worker.lost():
		t.giveUp(p)
	case did.closed:
		t.remove(p)
	case did.isCurrent && did.tab != "" && did.tab != p.TargetID:
		p.TargetID = did.tab
		t.state.Put(placementTable, p.Lane, p, 0)
	}
}
