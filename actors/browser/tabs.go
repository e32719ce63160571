package browser

import (
	"context"
	"maps"
	"slices"

	cdpbrowser "github.com/mafredri/cdp/protocol/browser"
	cdptarget "github.com/mafredri/cdp/protocol/target"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// Listed is a target, with its actor if it is recorded.
type Listed struct {
	target.Info
	Tab *target.Tab
}

// ErrNoTarget is the failure for an id that Chrome does not have.
func ErrNoTarget(id string) *fault.Error {
	return fault.New(fault.NotFound, "there is no target %q", id).Next("take a targetId from chrome_list_targets")
}

// Known lists the targets in the order of their appearance, without connecting or asking Chrome.
func (b *Browser) Known() []Listed { return fromLink(b, (*link).listed) }

func (l *link) listed() []Listed {
	var all []Listed
	for _, e := range slices.SortedFunc(maps.Values(l.entries), func(a, b *entry) int { return a.order - b.order }) {
		if e.Type != "browser" && e.Type != "browser_ui" {
			all = append(all, Listed{Info: e.Info, Tab: e.tab})
		}
	}
	return all
}

// Targets is Known with present titles. It asks only the browser, so no tab can hold it up.
func (b *Browser) Targets(ctx context.Context) ([]Listed, error) {
	l, err := b.connected(ctx)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Infos []target.Info `json:"targetInfos"`
	}
	if err := l.root.Call(ctx, "Target.getTargets", nil, &reply); err != nil {
		return nil, err
	}
	var all []Listed
	err = b.ask(ctx, func(*state) {
		for _, info := range reply.Infos {
			if e := l.entries[info.ID]; e != nil {
				e.Info = info
			}
		}
		all = l.listed()
	})
	return all, err
}

// Workers lists the recorded service workers and shared workers of a tab's site.
func (b *Browser) Workers(tab *target.Tab) []Listed {
	return slices.DeleteFunc(b.Known(), func(other Listed) bool { return other.Tab == nil || !serves(other.Info, tab) })
}

// Recorded returns a target's actor if it has one now, without connecting.
func (b *Browser) Recorded(id string) *target.Tab {
	return fromLink(b, func(l *link) *target.Tab {
		if e := l.entries[id]; e != nil && l.live.Load() && !l.dead() {
			return e.tab
		}
		return nil
	})
}

// Tab returns a target's actor, connecting and attaching as needed.
func (b *Browser) Tab(ctx context.Context, id string) (*target.Tab, error) {
	if tab := b.Recorded(id); tab != nil {
		return tab, nil
	}
	l, err := b.connected(ctx)
	if err != nil {
		return nil, err
	}
	var tab *target.Tab
	var refusal error
	asked := false
	err = b.actor.Until(ctx, func(s *state) bool {
		e := l.entries[id]
		switch {
		case s.link != l:
			refusal = cdpconn.ErrClosed
		case e == nil || asked && !e.attaching && e.tab == nil:
			refusal = ErrNoTarget(id)
		case e.Type == "iframe" || e.Type == "worker":
			refusal = fault.New(fault.InvalidArgument, "target %s is a page's %s", id, e.Type).
				Next("give the page's targetId: its tools and logs cover its frames and workers")
		default:
			l.attach(e)
			asked = true
			tab = e.tab
		}
		return tab != nil || refusal != nil
	})
	if err != nil {
		return nil, err
	}
	return tab, refusal
}

// Instance names this run of Chrome, and says whether the node launched it.
func (b *Browser) Instance(ctx context.Context) (id string, launched bool, err error) {
	l, err := b.connected(ctx)
	if err != nil {
		return "", false, err
	}
	return l.instance, l.launches, nil
}

func (b *Browser) call(ctx context.Context, method string, params, reply any) error {
	l, err := b.connected(ctx)
	if err != nil {
		return err
	}
	return l.root.Call(ctx, method, params, reply)
}

// Open makes a blank tab in a window of its own, behind the others. A tab that
// shared a window would be hidden, and draw nothing.
func (b *Browser) Open(ctx context.Context, contextID string) (string, error) {
	var reply cdptarget.CreateTargetReply
	args := cdptarget.NewCreateTargetArgs("about:blank").SetNewWindow(true).SetBackground(true)
	if contextID != "" {
		args.SetBrowserContextID(cdpbrowser.ContextID(contextID))
	}
	err := b.call(ctx, "Target.createTarget", args, &reply)
	return string(reply.TargetID), err
}

// Show brings a tab and its window to the front.
func (b *Browser) Show(ctx context.Context, id string) error {
	return b.call(ctx, "Target.activateTarget", cdptarget.NewActivateTargetArgs(cdptarget.ID(id)), nil)
}

// NewContext makes a browser context, with cookies of its own, that outlives the connection.
func (b *Browser) NewContext(ctx context.Context) (string, error) {
	l, err := b.connected(ctx)
	if err != nil {
		return "", err
	}
	var reply cdptarget.CreateBrowserContextReply
	if err := l.root.Call(ctx, "Target.createBrowserContext", nil, &reply); err != nil {
		return "", err
	}
	id := string(reply.BrowserContextID)
	return id, l.directDownloads(ctx, id)
}

// CloseContext discards a context, with its tabs and cookies.
func (b *Browser) CloseContext(ctx context.Context, id string) error {
	b.actor.Tell(func(s *state) {
		if s.link != nil {
			delete(s.link.contexts, id)
		}
	})
	return b.call(ctx, "Target.disposeBrowserContext", cdptarget.NewDisposeBrowserContextArgs(cdpbrowser.ContextID(id)), nil)
}
