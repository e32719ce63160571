package lane

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// createLimit bounds the making of a tab.
const createLimit = 15 * time.Second

// Intent is what a call wants with a tab.
type Intent int

const (
	// Use works with the page that is there. If the lane's tab is gone, that is an error.
	Use Intent = iota
	// Script is Use, but takes the page that a person has in front only if restore-tab is off.
	Script
	// Visit will navigate, so a lane whose tab is gone gets a new one.
	Visit
)

// Tab returns the tab that a call means: targetID if given, else the lane's current one.
func (l *Lane) Tab(ctx context.Context, targetID string, intent Intent) (*target.Tab, error) {
	r := l.registry
	if targetID != "" {
		return r.tab(ctx, targetID, "")
	}
	if record := l.Record(); !record.Evicted {
		if tab := r.Browser.Recorded(record.Current); tab != nil {
			return tab, nil
		}
	}
	if err := l.opening.enter(ctx); err != nil {
		return nil, err
	}
	defer l.opening.leave()
	instance, launched, err := r.Browser.Instance(ctx)
	if err != nil {
		return nil, err
	}
	if record := l.Record(); record.Current != "" {
		tab, err := r.currentTab(ctx, record, instance)
		if intent != Visit || !fault.Is(err, fault.TabClosed) {
			return tab, err
		}
	} else if !launched && !record.ownContext() && l.meansFront(intent) {
		if tab, err := l.adoptFront(ctx); tab != nil || err != nil {
			return tab, err
		}
	}
	return l.open(ctx)
}

// currentTab gives a lane's current tab, or says why it is gone.
func (r *Registry) currentTab(ctx context.Context, record *Record, instance string) (*target.Tab, error) {
	if record.Evicted {
		return nil, fault.New(fault.TabClosed, "%s", evictionNotice(record.whereabouts())).Next("open the page again with chrome_navigate")
	}
	tab, err := r.tab(ctx, record.Current, record.whereabouts())
	if fault.Is(err, fault.TabClosed) && record.Instance != instance {
		gone := fault.From(err)
		return nil, fault.New(fault.TabClosed, "Chrome has restarted, and %s", gone.Message).Next("%s", gone.Hint)
	}
	return tab, err
}

// tab tells a tab that has closed from an id that never was one. lastURL, if
// set, says that it was one, and is used where the log has lost its URL.
func (r *Registry) tab(ctx context.Context, targetID, lastURL string) (*target.Tab, error) {
	tab, err := r.Browser.Tab(ctx, targetID)
	if !fault.Is(err, fault.NotFound) || !events.IsToken(targetID) {
		return tab, err
	}
	hasURL := func(event *events.Event) bool { return event.Data.(*events.Page).URL != "" }
	moves, readErr := r.config.Log.Read(ctx, buffers.Query{TargetID: targetID, Kind: events.KindPage, Limit: 1, First: true, Match: hasURL})
	if readErr == nil && len(moves.Events) > 0 {
		lastURL = moves.Events[0].Data.(*events.Page).URL
	}
	if lastURL == "" {
		return nil, err
	}
	return nil, target.ErrClosed(lastURL)
}

// meansFront reports whether a first call means the page that a person has in front.
func (l *Lane) meansFront(intent Intent) bool {
	if intent == Script || l.scripts.Load() > 0 {
		return !l.registry.config.Settings.Get().RestoreTab
	}
	return intent == Use
}

// adoptFront makes the page that the person has in front the lane's. It gives nil if there is none, or another lane has it.
func (l *Lane) adoptFront(ctx context.Context) (*target.Tab, error) {
	r := l.registry
	openedByLane := func(targetID string) bool {
		_, tab := r.holder(targetID)
		return tab.disposable()
	}
	for {
		front, err := r.Browser.Front(ctx, openedByLane)
		if err != nil || front == "" {
			return nil, err
		}
		// A tab that another lane is opening is nobody's for a moment, and may have been taken for the person's.
		if err := r.awaitCreations(ctx); err != nil {
			return nil, err
		}
		if openedByLane(front) {
			continue
		}
		if !r.claim(front, l) {
			return nil, nil
		}
		return l.takeClaimed(ctx, front)
	}
}

// awaitCreations waits until each tab that a lane has asked Chrome for so far is in that lane's record.
func (r *Registry) awaitCreations(ctx context.Context) error {
	r.mu.Lock()
	creations := slices.Collect(maps.Values(r.creating))
	r.mu.Unlock()
	for _, created := range creations {
		select {
		case <-created:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// beginCreation makes awaitCreations wait until end is called.
func (r *Registry) beginCreation(l *Lane) (end func()) {
	created := make(chan struct{})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.creating[l] = created
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.creating, l)
		close(created)
	}
}

// NewTab opens a blank tab, and makes it the current one.
func (l *Lane) NewTab(ctx context.Context) (*target.Tab, error) {
	if err := l.opening.enter(ctx); err != nil {
		return nil, err
	}
	defer l.opening.leave()
	return l.open(ctx)
}

func (l *Lane) open(ctx context.Context) (*target.Tab, error) {
	id, err := l.create(ctx, l.registry.Browser.Open)
	if err != nil {
		return nil, err
	}
	tab, err := l.makeCurrent(ctx, id, OwnedTab{Opened: true})
	if err != nil {
		return nil, err
	}
	tab.AwaitRenderer(ctx)
	return tab, nil
}

// Opener makes a tab in a browser context, which is empty for the profile's own.
type Opener func(ctx context.Context, contextID string) (targetID string, err error)

// Create adds a tab to the lane's own, and leaves the current one as it is.
func (l *Lane) Create(ctx context.Context, open Opener) (string, error) {
	if err := l.opening.enter(ctx); err != nil {
		return "", err
	}
	defer l.opening.leave()
	id, err := l.create(ctx, open)
	if err != nil {
		return "", err
	}
	l.registry.journal.await(ctx)
	tab, err := l.registry.Browser.Tab(ctx, id)
	if err != nil {
		return id, nil // Chrome also makes targets that the node does not list.
	}
	return id, l.configure(ctx, tab)
}

// create does not wait for the store.
func (l *Lane) create(ctx context.Context, open Opener) (string, error) {
	r := l.registry
	if err := l.followInstance(ctx); err != nil {
		return "", err
	}
	arrived, err := l.reservePlace(ctx)
	if err != nil {
		return "", err
	}
	defer arrived()
	// Once Chrome is asked, its answer is awaited even by a cancelled call, or what it made would be nobody's.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), createLimit)
	defer cancel()
	if err := l.ensureContext(ctx); err != nil {
		return "", err
	}
	created := r.beginCreation(l)
	defer created()
	id, err := open(ctx, l.Record().ContextID)
	if err != nil {
		return "", err
	}
	if err := l.ask(ctx, func(s *state) { s.addTab(id, OwnedTab{Opened: true}) }); err != nil {
		_ = r.Browser.CloseTab(ctx, id) // The lane closed meanwhile, which is what its caller must hear.
		return "", err
	}
	return id, nil
}

// followInstance forgets the tabs and the context of a Chrome that has since restarted.
func (l *Lane) followInstance(ctx context.Context) error {
	instance, _, err := l.registry.Browser.Instance(ctx)
	if err != nil || instance == l.Record().Instance {
		return err
	}
	return l.ask(ctx, func(s *state) {
		if instance != l.Record().Instance {
			s.commit(change{Type: events.TypeInstance, Lane: events.Lane{Instance: instance}})
		}
	})
}

// Select makes a tab the current one. One that is another lane's stays that lane's.
func (l *Lane) Select(ctx context.Context, targetID string) (*target.Tab, error) {
	if err := l.opening.enter(ctx); err != nil {
		return nil, err
	}
	defer l.opening.leave()
	// An id that is no tab's must not cost another lane its place.
	if _, err := l.registry.tab(ctx, targetID, ""); err != nil {
		return nil, err
	}
	if l.registry.claim(targetID, l) {
		return l.takeClaimed(ctx, targetID)
	}
	return l.makeCurrent(ctx, targetID, OwnedTab{Borrowed: true})
}

// takeClaimed makes a tab that the lane has claimed its own, and its current one.
func (l *Lane) takeClaimed(ctx context.Context, targetID string) (*target.Tab, error) {
	defer l.registry.releaseClaim(targetID)
	arrived, err := l.reservePlace(ctx)
	if err != nil {
		return nil, err
	}
	defer arrived()
	return l.makeCurrent(ctx, targetID, OwnedTab{})
}

// makeCurrent adds a tab to the lane as addTab does, and makes it the current one.
func (l *Lane) makeCurrent(ctx context.Context, targetID string, as OwnedTab) (*target.Tab, error) {
	tab, err := l.registry.tab(ctx, targetID, "")
	if err != nil {
		return nil, err
	}
	if err := l.followInstance(ctx); err != nil {
		return nil, err
	}
	err = l.update(ctx, func(s *state) {
		s.addTab(targetID, as)
		if l.Record().Current != targetID {
			s.commit(change{Type: events.TypeTab, TargetID: targetID})
		}
	})
	if err != nil || as.Borrowed {
		return tab, err
	}
	return tab, l.configure(ctx, tab)
}

// MayDiscard reports whether the lane may leave a tab's page although that asks to stay:
// whether the lane opened the tab, and no person has been shown it or has taken it over.
func (l *Lane) MayDiscard(targetID string) bool { return l.Record().Tabs[targetID].disposable() }
