package lane

import (
	"context"
	"slices"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/emulation"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// configure puts the lane's setup in force in one tab. It repeats that if the record has changed
// meanwhile, or this call could overwrite what a later one has set.
func (l *Lane) configure(ctx context.Context, tab *target.Tab) error {
	for ctx.Err() == nil {
		record := l.Record()
		err := tab.Configure(ctx, record.setup(tab.ID))
		switch {
		case fault.Is(err, fault.TabClosed): // It needs no setup, and a call that uses it will hear why.
			return nil
		case err != nil || l.Record() == record:
			return err
		}
	}
	return context.Cause(ctx)
}

// reconfigure commits a change, and waits until Chrome has put it in force for the lane's tabs and their workers.
func (l *Lane) reconfigure(ctx context.Context, c change) error {
	if err := l.update(ctx, func(s *state) { s.commit(c) }); err != nil {
		return err
	}
	var tabs []*target.Tab
	for _, listed := range l.owned(l.registry.openTabs()) {
		if listed.Tab == nil {
			continue
		}
		// The record has the change, so every tab gets it even if the call has given up.
		if err := l.configure(context.WithoutCancel(ctx), listed.Tab); err != nil {
			return err
		}
		tabs = append(tabs, listed.Tab)
	}
	return target.AwaitSetup(ctx, append(tabs, l.registry.Browser.RefreshWorkers()...))
}

// Emulate replaces what the lane's pages are shown. If Chrome refuses, nothing changes.
func (l *Lane) Emulate(ctx context.Context, options emulation.Options) error {
	before := l.Record().Emulation
	refusal := l.reconfigure(ctx, change{Type: events.TypeEmulation, Private: private{Emulation: options}})
	if refusal == nil {
		return nil
	}
	// The record goes back even where Chrome does not confirm it, and the refusal is what the caller needs.
	_ = l.reconfigure(ctx, change{Type: events.TypeEmulation, Private: private{Emulation: before}})
	return refusal
}

// changeTab commits a change to the lane that holds its tab, and returns that lane. If none does, this one borrows the tab.
func (l *Lane) changeTab(ctx context.Context, c change) (*Lane, error) {
	holder, _ := l.registry.holder(c.TargetID)
	if holder != nil {
		return holder, holder.update(ctx, func(s *state) { s.changeTab(c) })
	}
	if err := l.followInstance(ctx); err != nil {
		return nil, err
	}
	return l, l.update(ctx, func(s *state) {
		if _, has := l.Record().Tabs[c.TargetID]; !has {
			s.addTab(c.TargetID, OwnedTab{Borrowed: true})
		}
		s.changeTab(c)
	})
}

// changeTab commits a change to a tab, unless the tab has closed or is that way already.
func (s *state) changeTab(c change) {
	tab, has := s.lane.Record().Tabs[c.TargetID]
	switch {
	case !has:
	case c.Type == events.TypeTabShown && tab.Shown:
	case c.Type == events.TypeBreakpoints && slices.Equal(tab.Breakpoints, c.Private.Breakpoints):
	case c.Type == events.TypeFileRoots && hasRoots(tab.FileRoots, c.Private.FileRoots):
	default:
		s.commit(c)
	}
}

func hasRoots(present, wanted []string) bool {
	return present != nil && slices.Equal(present, joinRoots(present, wanted))
}

// Show raises a tab, and asks a person to look at it.
func (l *Lane) Show(ctx context.Context, tab *target.Tab) error {
	if err := l.Raise(ctx, tab); err != nil {
		return err
	}
	tab.Person().Invite(l.Name)
	return nil
}

// Raise brings a tab to the front. From then on only a call that names it closes it.
func (l *Lane) Raise(ctx context.Context, tab *target.Tab) error {
	if _, err := l.changeTab(ctx, change{Type: events.TypeTabShown, TargetID: tab.ID}); err != nil {
		return err
	}
	return l.registry.Browser.Show(ctx, tab.ID)
}

// Keep marks a tab as one that a person is using, so that it outlives its lane.
func (r *Registry) Keep(ctx context.Context, targetID string) error {
	l, _ := r.holder(targetID)
	if l == nil {
		return nil
	}
	return l.update(ctx, func(s *state) { s.changeTab(change{Type: events.TypeTabShown, TargetID: targetID}) })
}

// SaveBreakpoints stores a tab's breakpoints, to set them again after a reconnect or a restart.
func (l *Lane) SaveBreakpoints(ctx context.Context, tab *target.Tab) error {
	breakpoints, err := tab.Debugger().Breakpoints(ctx)
	if err != nil {
		return err
	}
	var asked []target.Breakpoint
	for _, b := range breakpoints {
		asked = append(asked, b.Asked)
	}
	_, err = l.changeTab(ctx, change{Type: events.TypeBreakpoints, TargetID: tab.ID, Private: private{Breakpoints: asked}})
	return err
}

// ConfineFiles lets a tab load file: URLs only under roots. In one of the lane's own tabs, that
// also holds for its later ones. Any other tab keeps the rest of its setup.
func (l *Lane) ConfineFiles(ctx context.Context, tab *target.Tab, roots []string) error {
	c := change{Type: events.TypeFileRoots, Private: private{FileRoots: roots}}
	if !l.Record().owns(tab.ID) {
		c.TargetID = tab.ID
		holder, err := l.changeTab(ctx, c)
		if err != nil {
			return err
		}
		return holder.configure(ctx, tab)
	}
	err := l.update(ctx, func(s *state) {
		if !hasRoots(l.Record().FileRoots, roots) {
			s.commit(c)
		}
	})
	if err != nil {
		return err
	}
	return l.configure(ctx, tab)
}
