package lane

import (
	"context"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/emulation"
)

// ownTabs lists the recorded tabs that are the lane's own.
func (l *Lane) ownTabs() (tabs []*target.Tab) {
	ties := l.Record().Tabs
	for _, listed := range l.registry.Browser.Known() {
		if tie, has := ties[listed.ID]; has && !tie.Borrowed && listed.Tab != nil {
			tabs = append(tabs, listed.Tab)
		}
	}
	return tabs
}

// reconfigure changes the record, and waits until Chrome has put that in force for the lane's tabs and their workers.
func (l *Lane) reconfigure(ctx context.Context, edit func(*Record)) error {
	if err := l.update(ctx, edit); err != nil {
		return err
	}
	tabs := l.ownTabs()
	for _, tab := range tabs {
		_ = tab.Configure(ctx, l.Record().setup(tab.ID))
	}
	return target.AwaitSetup(ctx, append(tabs, l.registry.Browser.GuideWorkers()...))
}

// Emulate replaces what the lane's pages are shown. If Chrome refuses, nothing changes.
func (l *Lane) Emulate(ctx context.Context, options emulation.Options) error {
	before := l.Record().Emulation
	err := l.reconfigure(ctx, func(r *Record) { r.Emulation = options })
	if err != nil {
		_ = l.reconfigure(ctx, func(r *Record) { r.Emulation = before })
	}
	return err
}
