package browser

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	cdpbrowser "github.com/mafredri/cdp/protocol/browser"
	"github.com/mafredri/cdp/protocol/runtime"
	cdptarget "github.com/mafredri/cdp/protocol/target"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// glanceLimit is how long a tab gets to say whether it is in front. A sleeping one is not.
const glanceLimit = 300 * time.Millisecond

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
func (b *Browser) Known() (all []Listed) {
	_ = b.actor.Ask(func(s *state) {
		if s.link != nil {
			for _, e := range slices.SortedFunc(maps.Values(s.link.entries), func(a, b *entry) int { return a.order - b.order }) {
				if e.Type != "browser" && e.Type != "browser_ui" {
					all = append(all, Listed{e.Info, e.tab})
				}
			}
		}
	})
	return all
}

// Targets is Known with present titles. It asks only the browser, so no tab can hold it up.
func (b *Browser) Targets(ctx context.Context) ([]Listed, error) {
	var reply struct {
		Infos []target.Info `json:"targetInfos"`
	}
	l, err := b.connected(ctx)
	if err == nil {
		err = l.root.Call(ctx, "Target.getTargets", nil, &reply)
	}
	b.actor.Tell(func(*state) {
		for _, info := range reply.Infos {
			if e := l.entries[info.ID]; e != nil {
				e.Info = info
			}
		}
	})
	return b.Known(), err
}

// Workers lists the recorded service workers and shared workers of a tab's site.
func (b *Browser) Workers(tab *target.Tab) []Listed {
	return slices.DeleteFunc(b.Known(), func(other Listed) bool { return other.Tab == nil || !serves(other.Info, tab) })
}

// Recorded returns a target's actor if it has one now, without connecting.
func (b *Browser) Recorded(id string) (tab *target.Tab) {
	_ = b.actor.Ask(func(s *state) {
		if s.link != nil && !s.link.dead() && s.link.live.Load() && s.link.entries[id] != nil {
			tab = s.link.entries[id].tab
		}
	})
	return tab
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
			refusal = fault.New(fault.InvalidArgument, "target %s is a page's %s", id, e.Type).Next("give the page's targetId: its tools and logs cover its frames and workers")
		default:
			l.attach(e)
			tab, asked = e.tab, true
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

// closeAgainAfter is longer than the half second that Chrome gives a page's unload handlers.
const closeAgainAfter = 750 * time.Millisecond

// CloseTab closes a tab, whatever it shows, and waits until it is gone.
func (b *Browser) CloseTab(ctx context.Context, id string) error {
	if tab := b.Recorded(id); tab != nil && tab.Barred() != nil {
		return target.ErrHeld
	}
	if err := b.call(ctx, "Target.closeTarget", cdptarget.NewCloseTargetArgs(cdptarget.ID(id)), nil); fault.Is(err, fault.InvalidArgument) {
		return ErrNoTarget(id)
	} else if err != nil {
		return err
	}
	// Chrome forgets a close that meets a navigation as it commits, though it reports success.
	for {
		round, cancel := context.WithTimeout(ctx, closeAgainAfter)
		err := b.actor.Until(round, func(s *state) bool { return s.link == nil || s.link.entries[id] == nil })
		again := err != nil && round.Err() != nil && ctx.Err() == nil
		if cancel(); !again {
			return err
		}
		_ = b.call(ctx, "Target.closeTarget", cdptarget.NewCloseTargetArgs(cdptarget.ID(id)), nil) // It may have gone just now.
	}
}

// Show brings a tab and its window to the front.
func (b *Browser) Show(ctx context.Context, id string) error {
	return b.call(ctx, "Target.activateTarget", cdptarget.NewActivateTargetArgs(cdptarget.ID(id)), nil)
}

// NewContext makes a browser context, with cookies of its own, that outlives the connection.
func (b *Browser) NewContext(ctx context.Context) (string, error) {
	var reply cdptarget.CreateBrowserContextReply
	l, err := b.connected(ctx)
	if err == nil {
		err = l.root.Call(ctx, "Target.createBrowserContext", nil, &reply)
	}
	if err == nil {
		err = l.root.Call(ctx, "Browser.setDownloadBehavior", l.downloadBehavior(string(reply.BrowserContextID)), nil)
	}
	return string(reply.BrowserContextID), err
}

// CloseContext discards a context, with its tabs and cookies.
func (b *Browser) CloseContext(ctx context.Context, id string) error {
	return b.call(ctx, "Target.disposeBrowserContext", cdptarget.NewDisposeBrowserContextArgs(cdpbrowser.ContextID(id)), nil)
}

// Front finds the page that a person is looking at, among those that skip lets through. It may find none.
func (b *Browser) Front(ctx context.Context, skip func(id string) bool) (string, error) {
	l, err := b.connected(ctx)
	if err != nil {
		return "", err
	}
	pages := slices.DeleteFunc(b.Known(), func(t Listed) bool { return !t.IsPage() || strings.HasPrefix(t.URL, "devtools:") || skip(t.ID) })
	if len(pages) <= 1 {
		return append(pages, Listed{})[0].ID, nil
	}
	// Each page knows whether it shows and has the focus; a tie goes to the most recently used.
	recent := l.endpoint.RecentTargets(ctx)
	slices.SortStableFunc(pages, func(a, b Listed) int { return slices.Index(recent, a.ID) - slices.Index(recent, b.ID) })
	scores := make([]int, len(pages))
	var glances sync.WaitGroup
	for i, page := range pages {
		glances.Go(func() { scores[i] = l.glance(ctx, page.ID) })
	}
	glances.Wait()
	return pages[slices.Index(scores, slices.Max(scores))].ID, nil
}

// glance scores how much a page is in front, through a session that records nothing.
func (l *link) glance(ctx context.Context, id string) int {
	var attached cdptarget.AttachToTargetReply
	if l.root.Call(ctx, "Target.attachToTarget", cdptarget.NewAttachToTargetArgs(cdptarget.ID(id)).SetFlatten(true), &attached) != nil {
		return 0
	}
	defer l.root.Send("Target.detachFromTarget", cdptarget.NewDetachFromTargetArgs().SetSessionID(attached.SessionID))
	ctx, cancel := context.WithTimeout(ctx, glanceLimit)
	defer cancel()
	var reply struct{ Result struct{ Value int } }
	args := runtime.NewEvaluateArgs(`4 * !document.hidden + 2 * document.hasFocus() + (location.href != "about:blank")`)
	_ = l.conn.Session(string(attached.SessionID)).Call(ctx, "Runtime.evaluate", args, &reply)
	return reply.Result.Value
}
