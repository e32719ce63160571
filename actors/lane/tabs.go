package lane

import (
	"cmp"
	"context"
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
	if targetID != "" {
		return l.registry.tab(ctx, targetID, "")
	}
	if tab := l.registry.Browser.Recorded(l.Record().Current); tab != nil {
		return tab, nil
	}
	unlock, err := l.lockOpening(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	instance, launched, err := l.registry.Browser.Instance(ctx)
	if err != nil {
		return nil, err
	}
	record := l.Record()
	if record.Current != "" {
		tab, err := l.registry.tab(ctx, record.Current, cmp.Or(record.LastURL, "about:blank"))
		if !fault.Is(err, fault.TabClosed) {
			return tab, err
		}
		if gone := fault.From(err); intent != Visit && record.Instance != instance {
			return nil, fault.New(fault.TabClosed, "Chrome has restarted, and %s", gone.Message).Next("%s", gone.Hint)
		} else if intent != Visit {
			return nil, err
		}
	} else if !launched && !record.ownContext() && l.meansFront(intent) {
		if tab, err := l.adoptFront(ctx); tab != nil || err != nil {
			return tab, err
		}
	}
	return l.open(ctx)
}

// meansFront reports whether a first call means the page that a person has in front.
func (l *Lane) meansFront(intent Intent) bool {
	if intent == Script || l.scripts.Load() > 0 {
		return !l.registry.config.Settings.Get().RestoreTab
	}
	return intent == Use
}

func (l *Lane) lockOpening(ctx context.Context) (unlock func(), err error) {
	select {
	case l.opening <- struct{}{}:
		return func() { <-l.opening }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// tab tells a tab that has closed from an id that never was one. lastURL, if
// set, says that it was one, and is used where the log no longer has its URL.
func (r *Registry) tab(ctx context.Context, targetID, lastURL string) (*target.Tab, error) {
	tab, err := r.Browser.Tab(ctx, targetID)
	if !fault.Is(err, fault.NotFound) || !events.IsToken(targetID) {
		return tab, err
	}
	moves, _ := r.config.Log.Read(ctx, buffers.Query{TargetID: targetID, Kind: events.KindPage, Limit: 1, First: true,
		Match: func(event *events.Event) bool { return event.Data.(*events.Page).URL != "" }})
	if len(moves.Events) > 0 {
		lastURL = moves.Events[0].Data.(*events.Page).URL
	}
	if lastURL == "" {
		return nil, err
	}
	return nil, target.ErrClosed(lastURL)
}

// adoptFront makes the page that the person has in front the lane's, unless another lane has it.
func (l *Lane) adoptFront(ctx context.Context) (*target.Tab, error) {
	r := l.registry
	r.adopting.Lock()
	defer r.adopting.Unlock()
	front, err := r.Browser.Front(ctx, func(id string) bool { _, tie := r.holder(id); return tie.Opened && !tie.Shown })
	if err != nil || front == "" || r.Owner(front) != "" {
		return nil, err
	}
	return l.take(ctx, front, Tab{})
}

// NewTab opens a blank tab, and makes it the current one.
func (l *Lane) NewTab(ctx context.Context) (*target.Tab, error) {
	unlock, err := l.lockOpening(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return l.open(ctx)
}

func (l *Lane) open(ctx context.Context) (*target.Tab, error) {
	id, err := l.create(ctx, l.registry.Browser.Open)
	if err != nil {
		return nil, err
	}
	tab, err := l.take(ctx, id, Tab{Opened: true})
	if err == nil {
		tab.AwaitRenderer(ctx)
	}
	return tab, err
}

// Opener makes a tab in a browser context, which is empty for the profile's own.
type Opener func(ctx context.Context, contextID string) (targetID string, err error)

// Create adds a tab to the lane's own, and leaves the current one as it is.
func (l *Lane) Create(ctx context.Context, open Opener) (string, error) {
	unlock, err := l.lockOpening(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	id, err := l.create(ctx, open)
	if err != nil {
		return "", err
	}
	// Chrome also makes targets that the node does not list.
	if tab, err := l.registry.Browser.Tab(ctx, id); err == nil {
		_ = tab.Configure(ctx, l.Record().setup(id))
	}
	return id, nil
}

func (l *Lane) create(ctx context.Context, open Opener) (string, error) {
	if err := l.followInstance(ctx); err != nil {
		return "", err
	}
	// Once Chrome is asked, its answer is awaited even by a cancelled call, or what it made would be nobody's.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), createLimit)
	defer cancel()
	if record := l.Record(); record.ownContext() && record.ContextID == "" {
		contextID, err := l.newContext(ctx)
		if err = cmp.Or(err, l.update(ctx, func(r *Record) { r.ContextID = contextID })); err != nil {
			return "", err
		}
	}
	// A person's Chrome shows the new tab for a moment as nobody's; no other lane may take it then.
	l.registry.adopting.RLock()
	defer l.registry.adopting.RUnlock()
	id, err := open(ctx, l.Record().ContextID)
	if err != nil {
		return "", err
	}
	if err = l.update(ctx, func(r *Record) { r.Tabs[id] = Tab{Opened: true} }); err != nil {
		_ = l.registry.Browser.CloseTab(ctx, id) // The lane closed meanwhile.
	}
	return id, err
}

// followInstance forgets the tabs and the context of a Chrome that has since restarted.
func (l *Lane) followInstance(ctx context.Context) error {
	instance, _, err := l.registry.Browser.Instance(ctx)
	if err != nil || instance == l.Record().Instance {
		return err
	}
	return l.actor.Ask(func(s *state) {
		s.change(func(r *Record) { r.Instance, r.ContextID, r.Tabs = instance, "", map[string]Tab{} })
	})
}

// take makes a tab the current one. tie counts if the lane has none to it yet.
func (l *Lane) take(ctx context.Context, targetID string, tie Tab) (*target.Tab, error) {
	tab, err := l.registry.tab(ctx, targetID, "")
	if err == nil {
		err = l.followInstance(ctx)
	}
	if err != nil {
		return nil, err
	}
	err = l.update(ctx, func(r *Record) {
		if known, has := r.Tabs[targetID]; has {
			known.Borrowed = tie.Borrowed
			tie = known
		}
		r.Tabs[targetID], r.Current, r.LastURL = tie, targetID, ""
	})
	if !tie.Borrowed {
		_ = tab.Configure(ctx, l.Record().setup(targetID))
	}
	return tab, err
}

// Select makes a tab the current one. One that is another lane's stays that lane's.
func (l *Lane) Select(ctx context.Context, targetID string) (*target.Tab, error) {
	owner := l.registry.Owner(targetID)
	return l.take(ctx, targetID, Tab{Borrowed: owner != "" && owner != l.Name})
}

// editTie changes the tie of the lane that holds a tab; if none does, this one borrows it.
func (l *Lane) editTie(ctx context.Context, targetID string, edit func(*Tab)) error {
	holder, tie := l.registry.holder(targetID)
	if holder == nil {
		holder, tie = l, Tab{Borrowed: true}
		if err := l.followInstance(ctx); err != nil {
			return err
		}
	}
	edit(&tie)
	return holder.update(ctx, func(r *Record) { r.Tabs[targetID] = tie })
}

// Show raises a tab, and asks a person to look at it.
func (l *Lane) Show(ctx context.Context, tab *target.Tab) error {
	err := l.Raise(ctx, tab)
	if err == nil {
		tab.Person().Invite(l.Name)
	}
	return err
}

// Raise brings a tab to the front. From then on only a call that names it closes it.
func (l *Lane) Raise(ctx context.Context, tab *target.Tab) error {
	if err := l.editTie(ctx, tab.ID, func(tie *Tab) { tie.Shown = true }); err != nil {
		return err
	}
	return l.registry.Browser.Show(ctx, tab.ID)
}

// SaveBreakpoints stores a tab's breakpoints, to set them again after a reconnect or a restart.
func (l *Lane) SaveBreakpoints(ctx context.Context, tab *target.Tab) error {
	var asked []target.Breakpoint
	all, err := tab.Debugger().Breakpoints(ctx)
	if err != nil {
		return err
	}
	for _, b := range all {
		asked = append(asked, b.Asked)
	}
	return l.editTie(ctx, tab.ID, func(tie *Tab) { tie.Breakpoints = asked })
}

// ConfineFiles lets a tab, and the lane's later ones, load file: URLs only under roots.
func (l *Lane) ConfineFiles(ctx context.Context, tab *target.Tab, roots []string) error {
	err := l.update(ctx, func(r *Record) {
		r.FileRoots = append([]string{}, slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.FileRoots, roots))))...)
	})
	setup := l.Record().setup(tab.ID)
	setup.Lane = l.registry.Owner(tab.ID)
	_ = tab.Configure(ctx, setup)
	return err
}

// Keep marks a tab as one that a person is using, so that it outlives its lane.
func (r *Registry) Keep(ctx context.Context, targetID string) error {
	if l, _ := r.holder(targetID); l != nil {
		return l.editTie(ctx, targetID, func(tie *Tab) { tie.Shown = true })
	}
	return nil
}
