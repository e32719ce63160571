package lane

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// A node has max-lanes places, and a lane occupies one while it owns a tab that Chrome has.

const (
	// defaultEvictAfter is longer than a model takes between two calls.
	defaultEvictAfter = 2 * time.Minute
	// Past maxWithoutTabs lanes that occupy no place, the idlest close. Past maxExtraLanes, no more open.
	maxWithoutTabs = 1024
	maxExtraLanes  = 8 * maxWithoutTabs
	// evictionLimit bounds the closing of one lane's tabs.
	evictionLimit = 20 * time.Second
)

// Occupancy names the lanes that count against max-lanes.
type Occupancy struct {
	Occupants []string `json:"occupants,omitempty"`
	// Evictable are the occupants that would be asked to give up their tabs for a new lane.
	Evictable []string `json:"evictable,omitempty"`
}

// Occupancy says how full the node is.
func (r *Registry) Occupancy() Occupancy {
	var occupancy Occupancy
	open := r.openTabs()
	for _, l := range r.All() {
		if !l.ownsAny(open) {
			continue
		}
		occupancy.Occupants = append(occupancy.Occupants, l.Name)
		if l.evictable(open) {
			occupancy.Evictable = append(occupancy.Evictable, l.Name)
		}
	}
	return occupancy
}

// openTabs is the targets that Chrome has, by id.
type openTabs map[string]browser.Listed

func (r *Registry) openTabs() openTabs {
	open := openTabs{}
	for _, listed := range r.Browser.Known() {
		open[listed.ID] = listed
	}
	return open
}

// owned lists the lane's own tabs among the open ones, with the current one first.
func (l *Lane) owned(open openTabs) []browser.Listed {
	record := l.Record()
	var tabs []browser.Listed
	for _, id := range slices.Sorted(maps.Keys(record.Tabs)) {
		listed, isOpen := open[id]
		switch {
		case !isOpen || !record.owns(id):
		case id == record.Current:
			tabs = slices.Insert(tabs, 0, listed)
		default:
			tabs = append(tabs, listed)
		}
	}
	return tabs
}

func (l *Lane) ownsAny(open openTabs) bool { return len(l.owned(open)) > 0 }

// evictable reports whether nobody seems to need the lane's tabs. A page may still refuse to close.
func (l *Lane) evictable(open openTabs) bool {
	r, record := l.registry, l.Record()
	if l.idle() < r.config.EvictAfter || l.guarding.Load() || record.Isolated && r.Browser.HasTunnel(record.ContextID) {
		return false
	}
	return !slices.ContainsFunc(l.owned(open), func(listed browser.Listed) bool {
		return record.Tabs[listed.ID].Shown || listed.Tab != nil && (listed.Tab.Status().Hold != nil || listed.Tab.Status().Help != nil)
	})
}

// vacancy reports whether a place is free. If none is, it gives the evictable occupant that is idle longest, if any.
func (r *Registry) vacancy() (free bool, idlest *Lane) {
	// In this order, a lane that gets its tab meanwhile is seen in one or the other.
	r.mu.Lock()
	arriving := maps.Clone(r.arriving)
	r.mu.Unlock()
	open := r.openTabs()

	occupants := 0
	for _, l := range r.All() {
		if !arriving[l] && !l.ownsAny(open) {
			continue
		}
		occupants++
		if !arriving[l] && l.evictable(open) && (idlest == nil || l.idle() > idlest.idle()) {
			idlest = l
		}
	}
	return occupants < r.config.Settings.Get().MaxLanes, idlest
}

func (r *Registry) errFull() error {
	return fault.New(fault.Busy, "the node has %d lanes with tabs, which is its limit, and all are in use", r.config.Settings.Get().MaxLanes).
		Next("close one with browser_lane, or raise max-lanes; a lane gives way by itself once it is idle for %v", r.config.EvictAfter)
}

// checkRoom refuses a new lane at once if it could not get a tab.
func (r *Registry) checkRoom() error {
	limit := r.config.Settings.Get().MaxLanes
	r.mu.Lock()
	count := len(r.lanes)
	r.mu.Unlock()
	if count < limit {
		return nil
	}
	if count >= limit+maxExtraLanes {
		return fault.New(fault.Busy, "the node has %d lanes, which is its limit", count).Next("close those that are done with browser_lane")
	}
	// While another lane makes room, the one that gives way has its turn taken, and does not look evictable.
	if free, idlest := r.vacancy(); !free && idlest == nil && !r.makingRoom.inUse() {
		return r.errFull()
	}
	return nil
}

// reservePlace makes sure that the lane may own a tab, and evicts another lane if it must.
// The caller is within the lane's opening gate, and calls done once the lane has the tab.
func (l *Lane) reservePlace(ctx context.Context) (done func(), err error) {
	r := l.registry
	done = func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.arriving, l)
	}
	r.mu.Lock()
	roomForAll := len(r.lanes) <= r.config.Settings.Get().MaxLanes
	if roomForAll {
		r.arriving[l] = true
	}
	r.mu.Unlock()
	if roomForAll {
		return done, nil
	}
	if !l.ownsAny(r.openTabs()) {
		if err := r.makingRoom.enter(ctx); err != nil {
			return nil, err
		}
		defer r.makingRoom.leave()
		if err := r.makeRoom(ctx); err != nil {
			return nil, err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.arriving[l] = true
	return done, nil
}

func (r *Registry) makeRoom(ctx context.Context) error {
	for ctx.Err() == nil {
		free, idlest := r.vacancy()
		if free {
			return nil
		}
		if idlest == nil {
			return r.errFull()
		}
		// A lane that has just closed has made room by itself.
		if err := idlest.evict(ctx); err != nil && !fault.Is(err, fault.Canceled) {
			return err
		}
	}
	return context.Cause(ctx)
}

// evict makes an idle lane give up its tabs. Afterwards it has none, or is not evictable.
// Its cookies, rules and emulation stay.
func (l *Lane) evict(ctx context.Context) error {
	// A lane must not lose tabs without a word because the call that needed the room gave up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), evictionLimit)
	defer cancel()
	turn, err := l.turnIfIdle(ctx, "eviction", l.registry.config.EvictAfter)
	if turn == nil {
		return err
	}
	defer turn.Release()

	given, refused, closeErr := l.closeWillingTabs(ctx)
	err = l.update(ctx, func(s *state) {
		l.guarding.Store(refused)
		for _, listed := range given {
			s.removeTab(listed.ID)
		}
		if len(given) > 0 {
			s.commit(change{Type: events.TypeEvicted})
			s.outlines = outlines{}
		}
	})
	for _, listed := range given {
		err = errors.Join(err, l.registry.disown(ctx, listed))
	}
	return errors.Join(closeErr, err)
}

// closeWillingTabs closes the lane's tabs until a page refuses, and lists those that it gives up. The current
// tab goes first, as the likeliest to hold work. One that a person opened, or that another lane uses, stays open.
func (l *Lane) closeWillingTabs(ctx context.Context) (given []browser.Listed, refused bool, err error) {
	r := l.registry
	var staying []browser.Listed
	for _, listed := range l.owned(r.openTabs()) {
		if !l.Record().Tabs[listed.ID].disposable() || r.isBorrowed(listed.ID) {
			staying = append(staying, listed)
			continue
		}
		closed, err := r.Browser.CloseIfWilling(ctx, listed.ID)
		if !closed {
			return given, err == nil, err
		}
		given = append(given, listed)
	}
	return append(given, staying...), false, nil
}

func (r *Registry) isBorrowed(targetID string) bool {
	return slices.ContainsFunc(r.All(), func(l *Lane) bool { return l.Record().Tabs[targetID].Borrowed })
}

func evictionNotice(url string) string {
	return "the node was full, so this lane gave up its tabs while it was idle; it was at " + url
}

// TakeNotice gives what the lane's next call must be told, once. It is empty unless the lane gave up its tabs.
func (l *Lane) TakeNotice(ctx context.Context) (string, error) {
	if l.Record().UntoldURL == "" {
		return "", nil
	}
	var notice string
	err := l.ask(ctx, func(s *state) {
		if url := l.Record().UntoldURL; url != "" {
			notice = evictionNotice(url)
			s.commit(change{Type: events.TypeNotified})
		}
	})
	return notice, err
}

// surplus lists the idlest of the lanes without tabs, as many as there are too many.
func (r *Registry) surplus() []*Lane {
	lanes := r.All()
	if len(lanes) <= maxWithoutTabs {
		return nil
	}
	open := r.openTabs()
	lanes = slices.DeleteFunc(lanes, func(l *Lane) bool { return l.ownsAny(open) })
	slices.SortFunc(lanes, func(a, b *Lane) int { return cmp.Compare(b.idle(), a.idle()) })
	return lanes[:max(0, len(lanes)-maxWithoutTabs)]
}
